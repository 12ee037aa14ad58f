/* Kernels and launches that are wrong. The C++ and CUDA tests include this file. */
#include "common.h"

FERRY_KERNEL void copy_floats(ferry_view dst, ferry_view src) {
    FERRY_FOR_EACH(dst, i, j) FERRY_AT(float, dst, i, j) = FERRY_AT(const float, src, i, j);
}

FERRY_KERNEL void read_plane(ferry_view dst, ferry_texture t) {
    FERRY_FOR_EACH(dst, i, j) FERRY_AT(float, dst, i, j) = ferry_tex2(t, i, j);
}

static ferry_view table(ferry_dtype dtype, ferry_place place) {
    return zeros(dtype, FERRY_SHAPE(9, 5), FERRY_ROW_MAJOR, place);
}

static ferry_status read_nothing(ferry_view box, const int64_t *origin, void *user) {
    return FERRY_IO_FAILED;
}

static void a_launch_checks_its_arguments(void **state) {
    ferry_place place = site(state);
    ferry_view a = table(FERRY_F32, place), gone = table(FERRY_F32, place), stale = gone;
    ferry_free(&gone);
    assert_refused(FERRY_LAUNCH(copy_floats, a, NULL, a, ferry_index(a, 0, 9)), FERRY_OUT_OF_RANGE,
                   "ferry_index");
    assert_refused(FERRY_LAUNCH(copy_floats, a, NULL, a, stale), FERRY_BAD_ARGUMENT,
                   "FERRY_LAUNCH(copy_floats): argument 2 is a view of memory that has been freed");
    assert_refused(FERRY_LAUNCH(copy_floats, gone, NULL, a, a), FERRY_BAD_ARGUMENT,
                   "the view to cover is a zeroed or freed view");
    ferry_view odd =
        ferry_wrap((char *)a.data + 2, FERRY_F32, FERRY_SHAPE(8, 5), FERRY_ROW_MAJOR, place);
    assert_refused(FERRY_LAUNCH(copy_floats, a, NULL, odd, a), FERRY_BAD_ARGUMENT, "misaligned");
    ferry_view huge = ferry_broadcast(a, FERRY_SHAPE(1 << 14, 1 << 14, 1 << 14, 9, 5));
    assert_refused(FERRY_LAUNCH(copy_floats, huge, NULL, a, a), FERRY_UNSUPPORTED, "2^31 - 1");
    ferry_store store;
    memset(&store, 0, sizeof store);
    store.dtype = a.dtype;
    store.shape = a.shape;
    store.read = read_nothing;
    ferry_view stored = ferry_wrap_store(&store);
    assert_refused(FERRY_LAUNCH(copy_floats, a, NULL, a, stored), FERRY_UNSUPPORTED,
                   "argument 2 is in a store");
    assert_refused(FERRY_LAUNCH(copy_floats, stored, NULL, a, a), FERRY_UNSUPPORTED,
                   "cover is in a store");
    ferry_free(&stored);
    ferry_texture t;
    assert_int_not_equal(ferry_texture_create(&t, gone, NULL), FERRY_OK);
    assert_refused(FERRY_LAUNCH(read_plane, a, NULL, a, t), FERRY_BAD_ARGUMENT,
                   "ferry_texture_create: src is a zeroed or freed view");
    ferry_free(&a);
}

static void places_must_agree(void **state) {
    ferry_view d = table(FERRY_F32, site(state)), h = table(FERRY_F32, FERRY_HOST);
    assert_refused(FERRY_LAUNCH(copy_floats, d, NULL, d, h), FERRY_BAD_ARGUMENT,
                   "argument 2 is a view in ordinary host memory, but the kernel runs on GPU 0");
    assert_refused(FERRY_LAUNCH(copy_floats, h, NULL, h, d), FERRY_BAD_ARGUMENT,
                   "argument 2 is a view in GPU 0, but the kernel runs on the CPU");
    ferry_texture t;
    assert_ok(ferry_texture_create(&t, d, NULL));
    assert_refused(FERRY_LAUNCH(read_plane, h, NULL, h, t), FERRY_BAD_ARGUMENT, "a texture in GPU");
#ifndef __CUDACC__
    assert_refused(FERRY_LAUNCH(copy_floats, d, NULL, d, d), FERRY_UNSUPPORTED, "nvcc");
#endif
    ferry_texture_free(&t);
    const ferry_texture_options cubic = {FERRY_CUBIC, FERRY_CONSTANT, 0, FERRY_AUTO, {0}};
    assert_ok(ferry_texture_create(&t, d, &cubic));
    assert_refused(FERRY_LAUNCH(read_plane, d, NULL, d, t), FERRY_UNSUPPORTED, "a cubic texture");
    ferry_texture_free(&t);
    ferry_free(&d);
    ferry_free(&h);
}

FERRY_KERNEL void set_volume(ferry_view a) {
    FERRY_FOR_EACH(a, i, j, k) FERRY_AT(float, a, i, j, k) = 1;
}

static void a_wrong_type_is_named(void **state) {
    ferry_view a = table(FERRY_F32, site(state)), b = table(FERRY_I32, a.place);
    assert_ok(ferry_fill(a, 1, NULL));
    assert_refused(FERRY_LAUNCH(copy_floats, b, NULL, b, a), FERRY_TYPE_MISMATCH,
                   "wrong element type: the array holds int32, but is accessed as float32");
    assert_non_null(strstr(ferry_error(), "mistake_test.c:5: FERRY_AT(float, dst, i, j)"));
    assert_true(sum_of(b) == 0);
    assert_ok(FERRY_LAUNCH(copy_floats, a, NULL, a, a));
    ferry_free(&a);
    ferry_free(&b);
}

static void a_wrong_rank_is_named(void **state) {
    ferry_view a = table(FERRY_F32, site(state)), row = ferry_index(a, 0, 0);
    assert_refused(
        FERRY_LAUNCH(set_volume, a, NULL, a), FERRY_SHAPE_MISMATCH,
        FERRY_IS_CHECKED_
            ? "FERRY_FOR_EACH(a, i, j, k): shape (9, 5) has rank 2, but it is indexed with 3"
            : "FERRY_FOR_EACH(a, i, j, k): the array has rank 2, but it is indexed with 3");
    assert_refused(FERRY_LAUNCH(copy_floats, a, NULL, a, row), FERRY_SHAPE_MISMATCH, "rank 1");
    const ferry_texture_options here = {FERRY_LINEAR, FERRY_CONSTANT, 0, a.place, {0}};
    ferry_texture t;
    assert_ok(ferry_texture_create(&t, row, &here));
    assert_refused(FERRY_LAUNCH(read_plane, a, NULL, a, t), FERRY_SHAPE_MISMATCH, "ferry_tex2(t");
    assert_true(sum_of(a) == 0);
    ferry_texture_free(&t);
    ferry_free(&a);
}

typedef struct {
    ferry_view dst, src;
} view_pair;

FERRY_KERNEL void copy_pair(view_pair pair) { copy_floats(pair.dst, pair.src); }

static void a_wrong_type_inside_a_struct_is_named(void **state) {
    view_pair pair = {table(FERRY_F32, site(state)), table(FERRY_I16, site(state))};
    assert_refused(FERRY_LAUNCH(copy_pair, pair.dst, NULL, pair), FERRY_TYPE_MISMATCH,
                   "holds int16");
    ferry_free(&pair.dst);
    ferry_free(&pair.src);
}

static ferry_status copy_floats_stage(ferry_view dst, ferry_view src, ferry_stream stream,
                                      void *user) {
    return FERRY_LAUNCH(copy_floats, dst, stream, dst, src);
}

static void a_wrong_type_on_a_stream_is_named(void **state) {
    ferry_view a = table(FERRY_F32, site(state)), b = table(FERRY_F64, a.place);
    ferry_stream stream = is_gpu(a.place) ? device_open_stream(a.place) : NULL;
    const ferry_status launched = FERRY_LAUNCH(copy_floats, a, stream, a, b);
    assert_refused(launched ? launched : ferry_wait(stream), FERRY_TYPE_MISMATCH, "holds float64");
    /* The mistake may have been found while threads that repeat it were still running. */
    if (stream && launched) assert_int_not_equal(ferry_wait(stream), FERRY_DEVICE_FAILED);
    assert_ok(FERRY_LAUNCH(copy_floats, a, NULL, a, a));
    if (stream) device_close_stream(stream);

    const ferry_pipeline_options options = {0, {a.place}, {0}};
    ferry_pipeline *pipeline = NULL;
    assert_ok(ferry_pipeline_create(&pipeline, copy_floats_stage, NULL, &options));
    for (int i = 0; i < 4; i++) {
        assert_ok(ferry_pipeline_push(pipeline, a, i == 2 ? b : a));
        assert_int_equal(ferry_pipeline_pop(pipeline, NULL),
                         i == 2 ? FERRY_TYPE_MISMATCH : FERRY_OK);
    }
    ferry_pipeline_free(pipeline);
    ferry_free(&a);
    ferry_free(&b);
}

static void a_wrong_type_outside_a_launch_is_kept(void **state) {
    ferry_view a = table(FERRY_F32, site(state));
    FERRY_AT(int32_t, a, 0, 0) = 0;
    assert_refused(ferry_check_kernels(), FERRY_TYPE_MISMATCH, "holds float32");
    assert_ok(ferry_check_kernels());
    ferry_free(&a);
}

TEST_LIST(launch_tests, WHERE_IT_RUNS(a_launch_checks_its_arguments), ON_GPU(places_must_agree),
          WHERE_IT_RUNS(a_wrong_type_is_named), WHERE_IT_RUNS(a_wrong_rank_is_named),
          WHERE_IT_RUNS(a_wrong_type_inside_a_struct_is_named),
          WHERE_IT_RUNS(a_wrong_type_on_a_stream_is_named),
          ON_HOST(a_wrong_type_outside_a_launch_is_kept));

#ifdef FERRY_CHECKED
FERRY_KERNEL void set_swapped(ferry_view a) {
    FERRY_FOR_EACH(a, i, j) FERRY_AT(float, a, j, i) = 1;
}

FERRY_KERNEL void set_next(ferry_view a) {
    FERRY_FOR_EACH(a, i, j) FERRY_AT(float, a, i + 1, j) = 1;
}

FERRY_KERNEL void leave_early(ferry_view a) {
    FERRY_FOR_EACH(a, i, j)
        if (i == j) return;
}

static void swapped_axes_are_named(void **state) {
    ferry_view a = table(FERRY_F32, site(state));
    assert_refused(FERRY_LAUNCH(set_swapped, a, NULL, a), FERRY_OUT_OF_RANGE,
                   "of shape (9, 5)); are the axes swapped?");
    ferry_free(&a);
}

static void an_index_out_of_range_is_named_and_not_used(void **state) {
    ferry_view whole = table(FERRY_F32, site(state)), a = ferry_select(whole, ":8");
    assert_refused(FERRY_LAUNCH(set_next, a, NULL, a), FERRY_OUT_OF_RANGE,
                   "index 8 is out of range on axis 0, which has length 8");
    assert_null(strstr(ferry_error(), "swapped"));
    assert_true(sum_of(whole) == 7 * 5);
    ferry_free(&whole);
}

static void a_return_from_the_loop_is_named(void **state) {
    ferry_view a = table(FERRY_F32, site(state));
    assert_refused(FERRY_LAUNCH(leave_early, a, NULL, a), FERRY_BAD_ARGUMENT, "use `continue`");
    assert_ok(FERRY_LAUNCH(copy_floats, a, NULL, a, a));
    ferry_free(&a);
}

static void a_mistake_outside_a_launch_is_kept(void **state) {
    ferry_view a = table(FERRY_F32, site(state));
    FERRY_AT(float, a, 0, is_gpu(a.place) ? 0 : -1) = 1;
    if (is_gpu(a.place))
        assert_refused(ferry_check_kernels(), FERRY_BAD_ARGUMENT, "this code runs on the CPU");
    else
        assert_refused(ferry_check_kernels(), FERRY_OUT_OF_RANGE, "index -1");
    assert_ok(ferry_check_kernels());
    ferry_free(&a);
}

static void a_write_to_a_read_only_view_is_undone(void **state) {
    ferry_view a = table(FERRY_F32, site(state)), b = table(FERRY_F32, a.place);
    assert_ok(ferry_fill(ferry_select(b, "8, 4"), 1, NULL));
    assert_refused(FERRY_LAUNCH(copy_floats, a, NULL, ferry_read_only(a), b), FERRY_READ_ONLY,
                   "argument 1 is read-only, but was written");
    assert_true(sum_of(a) == 0);
    assert_ok(FERRY_LAUNCH(copy_floats, a, NULL, a, ferry_read_only(b)));
    assert_ok(FERRY_LAUNCH(copy_floats, a, NULL, a, ferry_read_only(a)));
    assert_true(sum_of(a) == 1);
    ferry_free(&a);
    ferry_free(&b);
}

enum { SUM, SUM_OUTSIDE_THE_LOOP, SHIFT_IN_PLACE, SET_A_FLAG, SUM_ATOMICALLY, DOUBLE_IN_PLACE };

FERRY_KERNEL void share(ferry_view a, ferry_view sum, int how) {
    if (how == SUM_OUTSIDE_THE_LOOP) FERRY_AT(int, sum, 0) += 1;
    FERRY_FOR_EACH(a, i) {
        if (how == SUM) FERRY_AT(int, sum, 0) += FERRY_AT(int, a, i) + 1;
        if (how == SHIFT_IN_PLACE && i > 0) FERRY_AT(int, a, i) = FERRY_AT(int, a, i - 1) + 1;
        if (how == SET_A_FLAG) FERRY_AT(int, sum, 0) = 1;
        if (how == DOUBLE_IN_PLACE)
            FERRY_AT(int, a, i) += FERRY_AT(const int, a, i) + FERRY_AT(int, sum, 0);
#ifdef __CUDA_ARCH__
        if (how == SUM_ATOMICALLY) atomicAdd(&FERRY_AT(int, sum, 0), 1);
#else
        if (how == SUM_ATOMICALLY) __atomic_fetch_add(&FERRY_AT(int, sum, 0), 1, __ATOMIC_RELAXED);
#endif
    }
}

static void races_are_named(void **state) {
    const int64_t count = is_gpu(site(state)) ? 1000000 : 50000;
    ferry_view a = zeros(FERRY_I32, FERRY_SHAPE(count), FERRY_ROW_MAJOR, site(state));
    ferry_view sum = zeros(FERRY_I32, FERRY_SHAPE(1), FERRY_ROW_MAJOR, a.place);
    assert_refused(FERRY_LAUNCH(share, a, NULL, a, sum, SUM), FERRY_BAD_ARGUMENT,
                   "FERRY_AT(int, sum, 0): a race");
    assert_refused(FERRY_LAUNCH(share, a, NULL, a, sum, SUM_OUTSIDE_THE_LOOP), FERRY_BAD_ARGUMENT,
                   "a race");
    assert_refused(FERRY_LAUNCH(share, a, NULL, a, sum, SHIFT_IN_PLACE), FERRY_BAD_ARGUMENT,
                   "FERRY_AT(int, a, i - 1)");
    assert_ok(FERRY_LAUNCH(share, a, NULL, a, sum, SET_A_FLAG));
    assert_ok(FERRY_LAUNCH(share, a, NULL, a, sum, SUM_ATOMICALLY));
    assert_ok(FERRY_LAUNCH(share, a, NULL, a, sum, DOUBLE_IN_PLACE));
    assert_true(sum_of(sum) == (double)count + 1);
    ferry_free(&a);
    ferry_free(&sum);
}

TEST_LIST(checked_tests, WHERE_IT_RUNS(a_write_to_a_read_only_view_is_undone),
          WHERE_IT_RUNS(races_are_named), WHERE_IT_RUNS(swapped_axes_are_named),
          WHERE_IT_RUNS(an_index_out_of_range_is_named_and_not_used),
          WHERE_IT_RUNS(a_return_from_the_loop_is_named),
          EVERYWHERE(a_mistake_outside_a_launch_is_kept));
#endif
