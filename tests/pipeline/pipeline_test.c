/* Pipelines: order, ownership of frames, failures and teardown. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "support/arrays.h"
#include "support/device.h"

typedef struct {
    int calls, failing_call;
    ferry_place places[8];
} stage_log;

/* Pads the frame. The failing call does its work first, as a stage that fails halfway would. */
static ferry_status pad_stage(ferry_view dst, ferry_view src, ferry_stream stream, void *user) {
    stage_log *log = user;
    log->places[log->calls++ % 8] = dst.place;
    if (ferry_reshape(src, FERRY_SHAPE(element_count(src.shape)), FERRY_ROW_MAJOR).status ||
        src.place != dst.place || is_gpu(dst.place) != (stream != NULL))
        return FERRY_BAD_ARGUMENT;
    ferry_status status = ferry_pad(dst, src, NULL, stream);
    if (log->calls == log->failing_call) return FERRY_UNSUPPORTED;
    return log->calls == -log->failing_call ? ferry_index(src, 9, 0).status : status;
}

static ferry_pipeline *create(ferry_place place, int depth, stage_log *log) {
    ferry_pipeline_options options = {.depth = depth, .places = {place}};
    if (is_gpu(place) && ferry_gpu_count() > 1) options.places[1] = FERRY_GPU(1);
    ferry_pipeline *pipeline = NULL;
    assert_ok(ferry_pipeline_create(&pipeline, pad_stage, log, &options));
    return pipeline;
}

/* The source is spoilt and freed as soon as the push returns. */
static array push_random_frame(ferry_pipeline *pipeline, ferry_place place) {
    ferry_shape shape = random_shape(20000);
    ferry_dtype from = random_type();
    array src = array_create(random_place(place), random_layout(from, shape, true));
    if (shape.rank > 0) shape.dim[0] += random_below(3);
    array dst = array_create(random_place(place), random_layout(from, shape, false));
    reference_pad(&dst.mirror, &src.mirror, NULL);
    assert_ok(ferry_pipeline_push(pipeline, dst.view, src.view));
    memset(src.memory.expected, 0, (size_t)src.memory.bytes);
    arena_reset(&src.memory);
    arena_free(&src.memory);
    return dst;
}

static void frames_come_back_in_order(void **state) {
    ferry_place place = site(state);
    for (int round = 0; round < case_count(8); round++) {
        stage_log log = {0};
        ferry_pipeline *pipeline = create(place, round % 4, &log);
        array frames[30];
        for (int pushed = 0, popped = 0; popped < 30;) {
            if (pushed < 30 && (pushed == popped || !one_in(3))) {
                frames[pushed++] = push_random_frame(pipeline, place);
                continue;
            }
            ferry_view dst;
            assert_ok(ferry_pipeline_pop(pipeline, &dst));
            assert_ptr_equal(dst.data, frames[popped].view.data);
            arena_check(&frames[popped].memory, NULL, "a frame");
            arena_free(&frames[popped++].memory);
        }
        assert_refused(ferry_pipeline_pop(pipeline, NULL), FERRY_OUT_OF_RANGE, "no frame");
        assert_int_equal(log.places[0], place);
        assert_int_equal(log.places[1],
                         is_gpu(place) && ferry_gpu_count() > 1 ? FERRY_GPU(1) : place);
        ferry_pipeline_free(pipeline);
    }
}

static ferry_view scalar(int32_t *value) {
    return ferry_wrap(value, FERRY_I32, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST);
}

static void a_failing_stage_fails_one_frame(void **state) {
    ferry_place place = site(state);
    for (int failing = -3; failing <= 3; failing += 6) {
        stage_log log = {.failing_call = failing};
        ferry_pipeline *pipeline = create(place, 2, &log);
        int32_t out[6] = {0};
        for (int32_t i = 1; i <= 6; i++)
            assert_ok(ferry_pipeline_push(pipeline, scalar(&out[i - 1]), scalar(&i)));
        for (int i = 1; i <= 6; i++) {
            ferry_status status = ferry_pipeline_pop(pipeline, NULL);
            if (i != 3)
                assert_ok(status);
            else if (failing > 0)
                assert_refused(status, FERRY_UNSUPPORTED, "the stage returned status 9");
            else
                assert_refused(status, FERRY_OUT_OF_RANGE, "ferry_index: axis 9");
        }
        assert_memory_equal(out, ((int32_t[]){1, 2, 0, 4, 5, 6}), sizeof out);
        ferry_pipeline_free(pipeline);
    }
}

static void free_delivers_frames_in_flight(void **state) {
    ferry_place place = site(state);
    ferry_pipeline *pipeline = create(place, 0, &(stage_log){0});
    array frames[5];
    for (int i = 0; i < 5; i++) frames[i] = push_random_frame(pipeline, place);
    ferry_pipeline_free(pipeline);
    ferry_pipeline_free(NULL);
    for (int i = 0; i < 5; i++) {
        arena_check(&frames[i].memory, NULL, "a frame that was never popped");
        arena_free(&frames[i].memory);
    }
}

enum { STREAMED_FRAMES = 500 };

static void *pop_in_order(void *pipeline) {
    for (int32_t expected = 0; expected < STREAMED_FRAMES;) {
        ferry_view dst;
        ferry_status status = ferry_pipeline_pop(pipeline, &dst);
        if (status == FERRY_OUT_OF_RANGE)
            sched_yield();
        else if (status != FERRY_OK || *(int32_t *)dst.data != expected++)
            return NULL;
    }
    return pipeline;
}

static void one_thread_pops_while_another_pushes(void **state) {
    ferry_pipeline *pipeline = create(site(state), 0, &(stage_log){0});
    int32_t out[STREAMED_FRAMES];
    pthread_t popper;
    pthread_create(&popper, NULL, pop_in_order, pipeline);
    for (int32_t i = 0; i < STREAMED_FRAMES; i++)
        assert_ok(ferry_pipeline_push(pipeline, scalar(&out[i]), scalar(&i)));
    void *result = NULL;
    pthread_join(popper, &result);
    assert_non_null(result);
    ferry_pipeline_free(pipeline);
}

static void run_takes_a_stack(void **state) {
    ferry_place place = site(state);
    stage_log log = {0};
    ferry_pipeline *pipeline = create(place, 0, &log);
    for (int i = 0; i < case_count(30); i++) {
        ferry_shape shape = FERRY_SHAPE(1 + random_below(20), 11, random_below(20));
        array src = array_create(random_place(place), random_layout(FERRY_I16, shape, true));
        shape.dim[1] = 13;
        array dst = array_create(random_place(place), random_layout(FERRY_F32, shape, false));
        reference_pad(&dst.mirror, &src.mirror, NULL);
        assert_ok(ferry_pipeline_run(pipeline, dst.view, src.view, i % 2 ? 0 : -1));
        arena_check(&dst.memory, NULL, describe_case(i, dst.view, src.view));
        arena_free(&src.memory);
        arena_free(&dst.memory);
    }
    int32_t in[] = {1, 2, 3, 4}, out[4] = {0};
    ferry_view src = ferry_wrap(in, FERRY_I32, FERRY_SHAPE(4), FERRY_ROW_MAJOR, FERRY_HOST);
    ferry_view dst = ferry_wrap(out, FERRY_I32, FERRY_SHAPE(4), FERRY_ROW_MAJOR, FERRY_HOST);
    log.failing_call = log.calls + 2;
    assert_refused(ferry_pipeline_run(pipeline, dst, src, 0), FERRY_UNSUPPORTED, "frame 1");
    assert_memory_equal(out, ((int32_t[]){1, 0, 3, 4}), sizeof out);
    assert_ok(ferry_pipeline_run(pipeline, src, src, 0));
    ferry_pipeline_free(pipeline);
}

static void freeing_a_destination_waits_for_its_frame(void **state) {
    ferry_place place = site(state);
    ferry_pipeline *pipeline = create(place, 0, &(stage_log){0});
    const ferry_shape shape = FERRY_SHAPE(large_count());
    for (int i = 0; i < 6; i++) {
        ferry_view dst = ferry_alloc(FERRY_I32, shape, FERRY_ROW_MAJOR, random_place(place));
        assert_ok(ferry_pipeline_push(pipeline, dst, ferry_broadcast(scalar(&i), shape)));
        ferry_free(&dst);
        assert_ok(ferry_pipeline_pop(pipeline, NULL));
    }
    ferry_pipeline_free(pipeline);
}

typedef struct {
    ferry_pipeline *pipeline;
    ferry_view pushed, kept[6][2];
    int calls;
} own_pipeline;

static ferry_status misuse_own_pipeline(ferry_view dst, ferry_view src, ferry_stream stream,
                                        void *user) {
    own_pipeline *own = user;
    switch (own->calls++) {
    case 0: return ferry_pipeline_push(own->pipeline, own->pushed, src);
    case 1: ferry_pipeline_free(own->pipeline); break;
    case 2: return ferry_pipeline_keep(own->pipeline, own->pushed).status;
    default: ferry_free(&own->pushed);
    }
    return ferry_copy(dst, src, stream);
}

static void a_stage_cannot_hang_or_crash_its_pipeline(void **state) {
    own_pipeline own = {.pushed =
                            ferry_alloc(FERRY_I32, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST)};
    assert_ok(ferry_pipeline_create(&own.pipeline, misuse_own_pipeline, &own,
                                    &(ferry_pipeline_options){.places = {site(state)}}));
    const char *const words[] = {"cannot push", "cannot free", "its own dst or src", "was freed"};
    for (int i = 0; i < 4; i++) {
        assert_ok(ferry_pipeline_push(own.pipeline, own.pushed, scalar(&i)));
        assert_refused(ferry_pipeline_pop(own.pipeline, NULL), FERRY_BAD_ARGUMENT, words[i]);
    }
    ferry_pipeline_free(own.pipeline);
}

static ferry_status keep_both(ferry_view dst, ferry_view src, ferry_stream stream, void *user) {
    own_pipeline *own = user;
    ferry_view *kept = own->kept[own->calls++];
    kept[0] = ferry_pipeline_keep(own->pipeline, dst);
    kept[1] = ferry_pipeline_keep(own->pipeline, src);
    return ferry_copy(kept[0], kept[1], stream);
}

static void kept_arrays_outlive_their_pipeline(void **state) {
    own_pipeline own = {0};
    assert_ok(ferry_pipeline_create(&own.pipeline, keep_both, &own,
                                    &(ferry_pipeline_options){1, {site(state)}, {0}}));
    int32_t found = -1;
    for (int32_t i = 0; i < 6; i++) {
        assert_ok(ferry_pipeline_push(own.pipeline, scalar(&found), scalar(&i)));
        assert_ok(ferry_pipeline_pop(own.pipeline, NULL));
        assert_int_equal(found, i);
    }
    ferry_pipeline_free(own.pipeline);
    for (int i = 0; i < 12; i++) {
        assert_ok(ferry_copy(scalar(&found), own.kept[i / 2][i % 2], NULL));
        assert_int_equal(found, i / 2);
        ferry_free(&own.kept[i / 2][i % 2]);
    }
}

static void bad_pipelines(void **state) {
    ferry_pipeline *pipeline = NULL;
    const ferry_status bad = FERRY_BAD_ARGUMENT;
#define CREATE(...)                                                                                \
    ferry_pipeline_create(&pipeline, pad_stage, NULL, &(ferry_pipeline_options){__VA_ARGS__})
    assert_refused(ferry_pipeline_create(NULL, pad_stage, NULL, NULL), bad, "pipeline is null");
    assert_refused(ferry_pipeline_create(&pipeline, NULL, NULL, NULL), bad, "stage is null");
    assert_refused(CREATE(.depth = 65), FERRY_OUT_OF_RANGE, "depth is 65");
    assert_refused(CREATE(.places = {FERRY_HOST, 7}), bad, "not a place");
    assert_refused(CREATE(.places = {FERRY_GPU(63)}), FERRY_NO_DEVICE, "no GPU");
    assert_refused(CREATE(.reserved = {1}), bad, "reserved");
    assert_refused(ferry_pipeline_pop(NULL, NULL), bad, "pipeline is null");

    pipeline = create(FERRY_HOST, 0, &(stage_log){0});
    int32_t data[4] = {0};
    ferry_view v = ferry_wrap(data, FERRY_I32, FERRY_SHAPE(4), FERRY_ROW_MAJOR, FERRY_HOST);
    assert_refused(ferry_pipeline_push(pipeline, ferry_read_only(v), v), FERRY_READ_ONLY,
                   "read-only");
    assert_refused(ferry_pipeline_run(pipeline, v, v, 1), FERRY_OUT_OF_RANGE, "frame_axis 1");
    assert_refused(ferry_pipeline_run(pipeline, v, ferry_select(v, "1:"), 0), FERRY_SHAPE_MISMATCH,
                   "4 frames");
    assert_refused(ferry_pipeline_run(pipeline, v, ferry_flip(v, 0), 0), FERRY_UNSUPPORTED,
                   "overlap");
    assert_ok(ferry_pipeline_push(pipeline, v, v));
    assert_refused(ferry_pipeline_run(pipeline, v, v, 0), bad, "pending");
    ferry_pipeline_free(pipeline);
}

TEST_LIST(pipeline_tests, EVERYWHERE(frames_come_back_in_order),
          EVERYWHERE(a_failing_stage_fails_one_frame), EVERYWHERE(free_delivers_frames_in_flight),
          EVERYWHERE(one_thread_pops_while_another_pushes), EVERYWHERE(run_takes_a_stack),
          EVERYWHERE(freeing_a_destination_waits_for_its_frame),
          EVERYWHERE(a_stage_cannot_hang_or_crash_its_pipeline),
          EVERYWHERE(kept_arrays_outlive_their_pipeline), ON_HOST(bad_pipelines));
