/* The stream rules: order, waiting, capture, and failures in mid-flight. */
#include <stdatomic.h>
#include <unistd.h>

#include "support/arrays.h"
#include "support/gate.h"

static array square(ferry_place place, ferry_dtype dtype, bool is_transposed) {
    layout l = dense_layout(dtype, FERRY_SHAPE(70, 70));
    if (is_transposed) {
        l.stride[1] = l.stride[0];
        l.stride[0] = (int64_t)ferry_dtype_size(dtype);
    }
    return array_create(place, l);
}

static void write_late(void *memory) {
    const arena *a = memory;
    usleep(20000);
    memcpy(a->buffer.data, a->expected, (size_t)a->bytes);
}

static void verbs_follow_earlier_work(void **state) {
    ferry_place gpu = site(state);
    ferry_stream opened = device_open_stream(gpu);
    for (int i = 0; i < 12; i++) {
        ferry_stream stream = i % 2 ? opened : NULL;
        ferry_place from = i / 4 == 0 ? FERRY_HOST : FERRY_PINNED,
                    to = i / 4 == 2 ? FERRY_HOST : gpu;
        array src = square(from, FERRY_I32, i & 2), dst = square(to, FERRY_I32, false);
        memset(src.memory.buffer.data, 0, (size_t)src.memory.bytes);
        device_queue_call(stream, write_late, &src.memory);
        assert_ok(ferry_copy(dst.view, src.view, stream));
        finish_stream(stream);
        reference_pad(&dst.mirror, &src.mirror, NULL);
        arena_check(&dst.memory, NULL, describe_case(i, dst.view, src.view));
        arena_free(&src.memory);
        arena_free(&dst.memory);
    }
    device_close_stream(opened);
}

static void waiting_for_a_place_covers_every_stream(void **state) {
    ferry_place gpu = site(state);
    ferry_stream stream = device_open_stream(gpu);
    for (int i = 0; i < 2; i++) {
        array late = square(FERRY_PINNED, FERRY_I32, false);
        memset(late.memory.buffer.data, 0, (size_t)late.memory.bytes);
        device_queue_call(stream, write_late, &late.memory);
        assert_ok(ferry_wait_place(i ? gpu : FERRY_PINNED));
        assert_memory_equal(late.memory.buffer.data, late.memory.expected, late.memory.bytes);
        arena_free(&late.memory);
    }
    assert_ok(ferry_wait_place(FERRY_HOST));
    assert_refused(ferry_wait_place(FERRY_F32), FERRY_BAD_ARGUMENT, "place");
    device_close_stream(stream);
}

static void pageable_memory_is_finished_with(void **state) {
    ferry_place gpu = site(state);
    ferry_stream stream = device_open_stream(gpu);
    for (int64_t n = 100; n < 1000000; n *= 90) {
        layout l = dense_layout(FERRY_U8, FERRY_SHAPE(n));
        array in = array_create(FERRY_HOST, l), d = array_create(gpu, l),
              out = array_create(FERRY_HOST, l);
        assert_ok(ferry_copy(d.view, in.view, stream));
        memset(in.view.data, 0, (size_t)n);
        assert_ok(ferry_copy(out.view, d.view, stream));
        assert_memory_equal(out.view.data, in.memory.expected, (size_t)n);
        arena_free(&in.memory);
        arena_free(&d.memory);
        arena_free(&out.memory);
    }
    device_close_stream(stream);
}

/* From pinned memory to a GPU and back, by every route that must not wait. */
typedef struct {
    array in, work, out;
} trip;

static trip trip_create(ferry_place gpu) {
    return (trip){square(FERRY_PINNED, FERRY_I16, true), square(gpu, FERRY_F32, false),
                  array_create(FERRY_PINNED, dense_layout(FERRY_F32, FERRY_SHAPE(73, 70)))};
}

static const ferry_pad_options mirrored = {.mode = FERRY_REFLECT, .before = {2}};

static void trip_queue(const trip *t, ferry_stream stream) {
    assert_ok(ferry_fill(t->work.view, 1, stream));
    assert_ok(ferry_copy(t->work.view, t->in.view, stream));
    assert_ok(ferry_copy(t->work.view, ferry_permute(t->work.view, NULL), stream));
    assert_ok(ferry_pad(t->out.view, t->work.view, &mirrored, stream));
}

static void trip_check(trip *t) {
    ferry_view transposed = ferry_permute(t->in.mirror, NULL);
    reference_pad(&t->out.mirror, &transposed, &mirrored);
    arena_check(&t->out.memory, NULL, "a trip to the GPU and back");
    arena_free(&t->in.memory);
    arena_free(&t->work.memory);
    arena_free(&t->out.memory);
}

static void gpu_and_pinned_memory_never_wait(void **state) {
    ferry_place gpu = site(state);
    ferry_stream stream = device_open_stream(gpu);
    trip t = trip_create(gpu);
    close_gate(stream);
    trip_queue(&t, stream);
    open_gate();
    finish_stream(stream);
    trip_check(&t);
    device_close_stream(stream);
}

static void a_graph_replays_with_new_data(void **state) {
    ferry_place gpu = site(state);
    ferry_stream stream = device_open_stream(gpu);
    trip t = trip_create(gpu);
    device_begin_capture(stream);
    trip_queue(&t, stream);
    assert_true(device_end_capture(stream) > 0);
    device_replay(stream);
    t.in.memory.expected[5] ^= 1;
    arena_reset(&t.in.memory);
    device_replay(stream);
    trip_check(&t);
    device_close_stream(stream);
}

static void a_graph_replays_an_fft(void **state) {
    ferry_place gpu = site(state);
    ferry_stream stream = device_open_stream(gpu);
    ferry_view in = ferry_alloc(FERRY_I16, FERRY_SHAPE(21, 31), FERRY_ROW_MAJOR, gpu);
    ferry_view out = ferry_alloc(FERRY_C64, FERRY_SHAPE(35, 29), FERRY_ROW_MAJOR, FERRY_PINNED);
    const ferry_fft_options real = {.kind = FERRY_FFT_REAL_FORWARD};
    assert_ok(ferry_fill(in, 0, NULL));
    assert_ok(ferry_fft(out, in, &real, NULL));
    device_begin_capture(stream);
    assert_ok(ferry_fft(out, in, &real, stream));
    device_end_capture(stream);
    for (int value = 1; value < 3; value++) {
        assert_ok(ferry_fill(in, value, NULL));
        device_replay(stream);
        assert_float_equal(((ferry_c64 *)out.data)->re, 21 * 31 * value, 1e-2);
    }
    ferry_free(&in);
    ferry_free(&out);
    device_close_stream(stream);
}

static void capture_refuses_the_cpus_work(void **state) {
    ferry_place gpu = site(state);
    ferry_stream stream = device_open_stream(gpu);
    array h = square(FERRY_HOST, FERRY_C64, false), d = square(gpu, FERRY_C64, true);
    array pinned = square(FERRY_PINNED, FERRY_C64, false);
    device_begin_capture(stream);
    assert_refused(ferry_copy(d.view, h.view, stream), FERRY_UNSUPPORTED, "capturing");
    assert_refused(ferry_copy(ferry_select(h.view, "0, :2"), ferry_select(d.view, ":2, 0"), stream),
                   FERRY_UNSUPPORTED, "capturing");
    assert_refused(ferry_pad(d.view, ferry_select(h.view, "1:"), NULL, stream), FERRY_UNSUPPORTED,
                   "capturing");
    assert_refused(ferry_fft(h.view, d.view, NULL, stream), FERRY_UNSUPPORTED, "capturing");
    assert_refused(ferry_fft(d.view, h.view, NULL, stream), FERRY_UNSUPPORTED, "capturing");
    assert_refused(ferry_fill(pinned.view, 0, stream), FERRY_UNSUPPORTED, "capturing");
    assert_refused(ferry_wait(stream), FERRY_UNSUPPORTED, "capturing");
    assert_int_equal(device_end_capture(stream), 0);
    arena_free(&h.memory);
    arena_free(&d.memory);
    arena_free(&pinned.memory);
    device_close_stream(stream);
}

static void sleep_a_little(void *unused) { usleep(20000); }

static void free_waits_for_queued_work(void **state) {
    ferry_place gpu = site(state);
    ferry_stream stream = device_open_stream(gpu);
    for (int i = 0; i < 2; i++) {
        ferry_place from = i ? FERRY_PINNED : FERRY_GPU(ferry_gpu_count() - 1);
        array src = square(from, FERRY_I32, false), dst = square(gpu, FERRY_I32, true);
        reference_pad(&dst.mirror, &src.mirror, NULL);
        device_queue_call(stream, sleep_a_little, NULL);
        assert_ok(ferry_copy(dst.view, src.view, stream));
        arena_free(&src.memory);
        finish_stream(stream);
        arena_check(&dst.memory, NULL, "a copy whose source was freed");
        arena_free(&dst.memory);
    }
    device_close_stream(stream);
}

TEST_LIST(stream_tests, ON_GPU(verbs_follow_earlier_work), ON_GPU(pageable_memory_is_finished_with),
          ON_GPU(gpu_and_pinned_memory_never_wait), ON_GPU(a_graph_replays_with_new_data),
          ON_GPU(a_graph_replays_an_fft), ON_GPU(capture_refuses_the_cpus_work),
          ON_GPU(waiting_for_a_place_covers_every_stream), ON_GPU(free_waits_for_queued_work));
