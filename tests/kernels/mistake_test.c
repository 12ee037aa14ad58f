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
    ferry_free(&d);
    ferry_free(&h);
}

TEST_LIST(launch_tests, WHERE_IT_RUNS(a_launch_checks_its_arguments), ON_GPU(places_must_agree));

#ifdef FERRY_CHECKED
FERRY_KERNEL void set_swapped(ferry_view a) {
    FERRY_FOR_EACH(a, i, j) FERRY_AT(float, a, j, i) = 1;
}

FERRY_KERNEL void set_next(ferry_view a) {
    FERRY_FOR_EACH(a, i, j) FERRY_AT(float, a, i + 1, j) = 1;
}

FERRY_KERNEL void set_volume(ferry_view a) {
    FERRY_FOR_EACH(a, i, j, k) FERRY_AT(float, a, i, j, k) = 1;
}

FERRY_KERNEL void leave_early(ferry_view a) {
    FERRY_FOR_EACH(a, i, j)
        if (i == j) return;
}

static void a_wrong_type_is_named(void **state) {
    ferry_view a = table(FERRY_F32, site(state)), b = table(FERRY_I32, a.place);
    assert_ok(ferry_fill(a, 1, NULL));
    assert_refused(FERRY_LAUNCH(copy_floats, b, NULL, b, a), FERRY_TYPE_MISMATCH,
                   "mistake_test.c:5: FERRY_AT(float, dst, i, j): wrong element type: "
                   "the array holds int32, but is accessed as float32");
    assert_true(sum_of(b) == 0);
    assert_ok(FERRY_LAUNCH(copy_floats, a, NULL, a, a));
    ferry_free(&a);
    ferry_free(&b);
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

static void a_wrong_rank_is_named(void **state) {
    ferry_view a = table(FERRY_F32, site(state)), row = ferry_index(a, 0, 0);
    assert_refused(FERRY_LAUNCH(set_volume, a, NULL, a), FERRY_SHAPE_MISMATCH,
                   "FERRY_FOR_EACH(a, i, j, k): shape (9, 5) has rank 2, but it is indexed with 3");
    assert_refused(FERRY_LAUNCH(copy_floats, a, NULL, a, row), FERRY_SHAPE_MISMATCH, "rank 1");
    const ferry_texture_options here = {FERRY_LINEAR, FERRY_CONSTANT, 0, a.place, {0}};
    ferry_texture t;
    assert_ok(ferry_texture_create(&t, row, &here));
    assert_refused(FERRY_LAUNCH(read_plane, a, NULL, a, t), FERRY_SHAPE_MISMATCH, "ferry_tex2(t");
    ferry_texture_free(&t);
    ferry_free(&a);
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

TEST_LIST(checked_tests, WHERE_IT_RUNS(a_wrong_type_is_named),
          WHERE_IT_RUNS(swapped_axes_are_named),
          WHERE_IT_RUNS(an_index_out_of_range_is_named_and_not_used),
          WHERE_IT_RUNS(a_wrong_rank_is_named), WHERE_IT_RUNS(a_return_from_the_loop_is_named),
          EVERYWHERE(a_mistake_outside_a_launch_is_kept));
#endif
