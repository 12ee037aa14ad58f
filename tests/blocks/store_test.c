/* Stored views: what Ferry reads and writes of them, their lives, and the verbs that take them. */
#include <pthread.h>
#include <stdlib.h>

#include "support/device.h"
#include "support/stores.h"

static ferry_view on_host(ferry_dtype dtype, ferry_shape shape) {
    return ferry_alloc(dtype, shape, FERRY_ROW_MAJOR, FERRY_HOST);
}

static void random_stored_copies(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < case_count(600); i++) {
        const ferry_shape shape = random_shape(20000);
        ferry_shape given = shape;
        for (int a = 0; a < shape.rank; a++) given.dim[a] = one_in(12) ? 1 : given.dim[a];
        const ferry_dtype from = random_type();
        array src = array_anywhere(place, from, given, true);
        array dst = array_anywhere(place, random_target(from), shape, false);
        const ferry_view values = ferry_broadcast(src.mirror, shape), written = in_arena(&dst);
        reference_pad(&dst.mirror, &values, NULL);
        const ferry_stream stream = random_stream(place);
        assert_ok_in_blocks(&dst.memory, element_count(shape),
                            ferry_copy(dst.view, ferry_broadcast(src.view, shape), stream));
        if (!dst.memory.store && !src.memory.store) finish_stream(stream);
        const char *what = describe_case(i, dst.view, src.view);
        arena_check(&dst.memory, dst.view.dtype == from ? NULL : &written, what);
        arena_check(&src.memory, NULL, what);
        arena_free(&src.memory);
        arena_free(&dst.memory);
    }
}

static void only_the_chunks_of_a_view_are_touched(void **state) {
    site(state);
    for (int i = 0; i < case_count(300); i++) {
        array a = random_stored_array(FERRY_U8, random_shape(5000));
        test_store *s = a.memory.store;
        const ferry_shape shape = s->store.shape;
        s->touched = calloc((size_t)a.memory.bytes, 1);
        assert_ok_in_blocks(&a.memory, a.memory.bytes, ferry_fill(a.view, 7, NULL));
        /* On each axis, the chunks that hold one of the view's elements. */
        static bool is_used[FERRY_MAX_RANK][16000];
        memset(is_used, 0, sizeof is_used);
        FOR_EACH_POSITION(p, a.mirror.shape) {
            char *element = address_of(&a.mirror, &p);
            *element = 7;
            for (int axis = 0; axis < shape.rank; axis++) {
                const int64_t at =
                    (element - a.memory.expected) / s->backing.stride[axis] % shape.dim[axis];
                is_used[axis][s->store.chunk[axis] ? at / s->store.chunk[axis] : 0] = true;
            }
        }
        FOR_EACH_POSITION(p, shape) {
            const bool was_touched =
                s->touched[address_of(&s->backing, &p) - (char *)s->backing.data];
            for (int axis = 0; axis < shape.rank && was_touched; axis++)
                assert_true(
                    is_used[axis][s->store.chunk[axis] ? p.at[axis] / s->store.chunk[axis] : 0]);
        }
        arena_check(&a.memory, NULL, "a fill");
        free(s->touched);
        arena_free(&a.memory);
    }
}

static void a_permute_reads_each_chunk_once(void **state) {
    site(state);
    const ferry_store form = {FERRY_I32, FERRY_SHAPE(64, 64, 64), .chunk = {8, 8, 16}};
    array src = stored_array(form), dst = stored_array(form);
    const ferry_view turned = ferry_permute(src.mirror, NULL);
    reference_pad(&dst.mirror, &turned, NULL);
    assert_ok(ferry_set_memory_limit(100 << 10));
    const ferry_status status = ferry_copy(dst.view, ferry_permute(src.view, NULL), NULL);
    assert_ok(ferry_set_memory_limit(0));
    assert_ok(status);
    arena_check(&dst.memory, NULL, "a permute");
    assert_true(src.memory.store->reads > 10);
    assert_int_equal(src.memory.store->elements_read, 64 * 64 * 64);
    assert_int_equal(dst.memory.store->elements_written, 64 * 64 * 64);
    assert_int_equal(dst.memory.store->reads, 0);
    arena_free(&src.memory);
    arena_free(&dst.memory);
}

static void a_store_may_overlap_itself(void **state) {
    site(state);
    const char *pairs[][2] = {{"1:", ":-1"},  {":-1", "1:"}, {":", "::-1"},
                              {":20", "20:"}, {":", ":"},    {"::2", "1::2"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        array a = random_stored_array(FERRY_I16, FERRY_SHAPE(40, 30));
        assert_ok(ferry_copy(ferry_select(a.mirror, pairs[i][0]),
                             ferry_select(a.mirror, pairs[i][1]), NULL));
        assert_ok_in_blocks(
            &a.memory, 10,
            ferry_copy(ferry_select(a.view, pairs[i][0]), ferry_select(a.view, pairs[i][1]), NULL));
        arena_check(&a.memory, NULL, pairs[i][0]);
        arena_free(&a.memory);
    }
}

static void *count_up(void *view) {
    for (int i = 1; i <= 200; i++)
        if (ferry_fill(*(ferry_view *)view, i, NULL) != FERRY_OK) return view;
    return NULL;
}

static void threads_write_the_parts_of_one_store(void **state) {
    site(state);
    array a = stored_array((ferry_store){FERRY_C64, FERRY_SHAPE(9, 50), .is_thread_safe = true});
    ferry_view parts[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        parts[i] = ferry_index(ferry_parts(a.view), -1, i);
        assert_int_equal(pthread_create(&threads[i], NULL, count_up, &parts[i]), 0);
    }
    for (int i = 0; i < 2; i++) {
        void *failed = NULL;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
    FOR_EACH_POSITION(p, a.mirror.shape)
        write_value(FERRY_C64, address_of(&a.mirror, &p), 200 + 200 * I);
    arena_check(&a.memory, NULL, "both parts");
    arena_free(&a.memory);
}

static ferry_status read_on_thread(ferry_view box, const int64_t *origin, void *thread) {
    return pthread_equal(pthread_self(), *(pthread_t *)thread) ? ferry_fill(box, 1, NULL)
                                                               : FERRY_IO_FAILED;
}

static void stores_can_be_kept_on_the_callers_thread(void **state) {
    const ferry_compute_options options = {.place = site(state)};
    pthread_t self = pthread_self();
    ferry_view x = ferry_wrap_store(
        &(ferry_store){FERRY_U8, FERRY_SHAPE(900, 900), .read = read_on_thread, .user = &self});
    int64_t sum = 0;
    const ferry_view dst = ferry_wrap(&sum, FERRY_I64, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST);
    assert_ok(ferry_set_memory_limit(100000));
    for (int keeps = 0; keeps < 2; keeps++) {
        assert_int_equal(ferry_keep_stores_on_thread(keeps), 0);
        const ferry_status status =
            ferry_compute(dst, "sum(x)", &(ferry_operand){"x", x}, 1, &options, NULL);
        assert_int_equal(status, keeps ? FERRY_OK : FERRY_IO_FAILED);
    }
    assert_ok(ferry_set_memory_limit(0));
    assert_int_equal(ferry_keep_stores_on_thread(0), 1);
    assert_int_equal(sum, 900 * 900);
    ferry_free(&x);
}

static void a_reshape_of_a_store_must_be_a_box(void **state) {
    site(state);
    array a = stored_array((ferry_store){FERRY_U8, FERRY_SHAPE(6, 1, 4), .order = FERRY_ROW_MAJOR});
    const ferry_shape refused[] = {FERRY_SHAPE(24), FERRY_SHAPE(4, 6), FERRY_SHAPE(2, 3, 4),
                                   FERRY_SHAPE(6, 2, 2)};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        assert_refused(ferry_reshape(a.view, refused[i], FERRY_ROW_MAJOR).status, FERRY_UNSUPPORTED,
                       "not a box");
    ferry_view copy = on_host(FERRY_U8, FERRY_SHAPE(1, 6, 4, 1));
    assert_ok(ferry_copy(copy, ferry_reshape(a.view, copy.shape, FERRY_ROW_MAJOR), NULL));
    assert_memory_equal(copy.data, a.memory.expected, 24);
    assert_int_equal(a.memory.store->reads, 1);
    ferry_free(&copy);
    arena_free(&a.memory);
}

static void a_commit_frees_the_view_whatever_happens(void **state) {
    site(state);
    for (int fails = 0; fails < 2; fails++) {
        array a = stored_array((ferry_store){FERRY_U8, FERRY_SHAPE(3), .chunk = {2}});
        test_store *s = a.memory.store;
        ferry_view twin = s->whole;
        assert_refused(ferry_commit(&a.view), FERRY_BAD_ARGUMENT, "does not own");
        assert_refused(ferry_commit(&a.memory.buffer), FERRY_BAD_ARGUMENT, "not in a store");
        s->calls_until_failure = fails;
        if (fails)
            assert_refused(ferry_commit(&s->whole), FERRY_IO_FAILED, "commit returned status 10");
        else
            assert_ok(ferry_commit(&s->whole));
        assert_true(s->commits == 1 && s->closes == 1 && s->whole.dtype == 0);
        assert_refused(ferry_commit(&twin), FERRY_BAD_ARGUMENT, "freed");
        assert_refused(ferry_fill(a.view, 0, NULL), FERRY_BAD_ARGUMENT, "freed");
        arena_free(&a.memory);
    }
    array a = stored_array((ferry_store){FERRY_U8, FERRY_SHAPE(3), .chunk = {2}});
    ferry_free_async(&a.memory.store->whole, NULL);
    assert_true(a.memory.store->commits == 0 && a.memory.store->closes == 1);
    arena_free(&a.memory);
}

static void bad_stores_are_refused(void **state) {
    site(state);
    array a = stored_array((ferry_store){FERRY_U8, FERRY_SHAPE(3), .chunk = {2}});
    const char *words[] = {"read is null",    "chunk[0]", "reserved",
                           "negative length", "layout",   "dtype"};
    for (int i = 0; i < 6; i++) {
        ferry_store bad = a.memory.store->store;
        bad.read = i == 0 ? NULL : bad.read;
        bad.chunk[0] = i == 1 ? -1 : 0;
        bad.reserved[3] = i == 2;
        bad.shape.dim[0] = i == 3 ? -3 : 3;
        bad.order = i == 4 ? FERRY_HOST : 0;
        bad.dtype = i == 5 ? 0 : FERRY_U8;
        assert_refused(ferry_wrap_store(&bad).status, FERRY_BAD_ARGUMENT, words[i]);
    }
    assert_refused(ferry_wrap_store(NULL).status, FERRY_BAD_ARGUMENT, "store is null");
    ferry_store form = a.memory.store->store;
    form.write = NULL;
    form.close = NULL;
    ferry_view read_only = ferry_wrap_store(&form), forged = a.memory.buffer;
    assert_refused(ferry_fill(read_only, 1, NULL), FERRY_READ_ONLY, "read-only");
    ferry_free(&read_only);
    forged.place = FERRY_STORED;
    assert_refused(ferry_check_view(forged), FERRY_BAD_ARGUMENT, "no store");
    assert_refused(ferry_alloc(FERRY_U8, form.shape, FERRY_ROW_MAJOR, FERRY_STORED).status,
                   FERRY_BAD_ARGUMENT, "only ferry_wrap_store");
    arena_free(&a.memory);
}

static ferry_status copy_frame(ferry_view dst, ferry_view src, ferry_stream stream, void *user) {
    return ferry_copy(dst, src, stream);
}

static void pipelines_and_textures_take_stores(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < case_count(20); i++) {
        const ferry_shape shape = FERRY_SHAPE(7, 20, 9);
        array src = random_stored_array(FERRY_I16, shape),
              dst = random_stored_array(FERRY_F32, shape);
        reference_pad(&dst.mirror, &src.mirror, NULL);
        if (i % 2) {
            ferry_pipeline *pipeline = NULL;
            assert_ok(ferry_pipeline_create(&pipeline, copy_frame, NULL,
                                            &(ferry_pipeline_options){.places = {place}}));
            assert_ok(ferry_pipeline_run(pipeline, dst.view, src.view, i % 3));
            ferry_pipeline_free(pipeline);
        } else {
            array points = random_stored_array(FERRY_U8, FERRY_SHAPE(3, 7, 20, 9));
            FOR_EACH_POSITION(p, points.mirror.shape)
                *address_of(&points.mirror, &p) = (char)p.at[1 + p.at[0]];
            arena_reset(&points.memory);
            ferry_texture texture;
            assert_ok(ferry_texture_create(
                &texture, src.view, &(ferry_texture_options){FERRY_NEAREST, .place = place}));
            assert_ok_in_blocks(&dst.memory, 1000,
                                ferry_sample(dst.view, texture, points.view, NULL));
            ferry_texture_free(&texture);
            arena_free(&points.memory);
        }
        arena_check(&dst.memory, NULL, i % 2 ? "a pipeline" : "a texture");
        arena_free(&src.memory);
        arena_free(&dst.memory);
    }
}

static void a_graph_cannot_capture_a_store(void **state) {
    const ferry_place place = site(state);
    array src = stored_array((ferry_store){FERRY_U8, FERRY_SHAPE(9), .chunk = {2}});
    ferry_view dst = ferry_alloc(FERRY_U8, src.view.shape, FERRY_ROW_MAJOR, place);
    const ferry_stream stream = device_open_stream(place);
    device_begin_capture(stream);
    assert_refused(ferry_copy(dst, src.view, stream), FERRY_UNSUPPORTED, "capturing");
    assert_int_equal(device_end_capture(stream), 0);
    device_close_stream(stream);
    ferry_free(&dst);
    arena_free(&src.memory);
}

TEST_LIST(store_tests, EVERYWHERE(random_stored_copies),
          ON_HOST(only_the_chunks_of_a_view_are_touched), ON_HOST(a_permute_reads_each_chunk_once),
          ON_HOST(a_store_may_overlap_itself), ON_HOST(threads_write_the_parts_of_one_store),
          EVERYWHERE(stores_can_be_kept_on_the_callers_thread),
          ON_HOST(a_reshape_of_a_store_must_be_a_box),
          ON_HOST(a_commit_frees_the_view_whatever_happens), ON_HOST(bad_stores_are_refused),
          EVERYWHERE(pipelines_and_textures_take_stores), ON_GPU(a_graph_cannot_capture_a_store));
