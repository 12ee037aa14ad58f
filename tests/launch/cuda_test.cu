// The C++ tests under nvcc, and Ferry among plain CUDA code.
#include <ferry/pitched.h>

#include "span_test.cpp"

static __global__ void plain_lookup(ferry_view a, ferry_texture t) {
    FERRY_AT(int64_t, a, blockIdx.x, threadIdx.x) = (int64_t)ferry_tex2(t, blockIdx.x, threadIdx.x);
}

static __global__ void plain_number(ferry_view a) { number_2(a); }

static __global__ void plain_add_terms(ferry_view sums, ferry_view terms) {
    add_terms(sums, terms);
}

static void plain_global_functions_work(void **state) {
    ferry_view a = zeros(FERRY_I64, FERRY_SHAPE(30, 50), FERRY_COL_MAJOR, site(state));
    plain_number<<<dim3(2, 2), dim3(16, 4)>>>(a);
    assert_counts_up(a);
    const ferry_view sums = ferry_select(a, ":, 0"), terms = ferry_select(a, "0, 1:4");
    const double before = sum_of(sums);
    plain_add_terms<<<2, 32>>>(sums, terms);
    assert_true(sum_of(sums) == before + 30 * (2 + 3 + 4));
    assert_ok(ferry_fill(a, 0, nullptr));
    plain_number<<<1, 64>>>(a);
    ferry_texture t;
    assert_ok(ferry_texture_create(&t, a, nullptr));
    assert_ok(ferry_fill(a, 0, nullptr));
    plain_lookup<<<30, 50>>>(a, t);
    assert_ok(ferry_check_kernels());
    assert_counts_up(a);
#ifdef FERRY_CHECKED
    plain_lookup<<<31, 50>>>(a, t);
    assert_refused(ferry_check_kernels(), FERRY_OUT_OF_RANGE, "index 30 is out of range on axis 0");
#endif
    ferry_texture_free(&t);
    ferry_free(&a);
}

static void a_graph_replays_a_launch(void **state) {
    ferry_view a = zeros(FERRY_I64, FERRY_SHAPE(30, 50), FERRY_ROW_MAJOR, site(state));
    ferry_stream stream = device_open_stream(a.place);
    device_begin_capture(stream);
    const ferry_status status = FERRY_LAUNCH(number_2, a, stream, a);
    assert_int_equal(device_end_capture(stream), !FERRY_IS_CHECKED_);
    assert_int_equal(status, FERRY_IS_CHECKED_ ? FERRY_UNSUPPORTED : FERRY_OK);
    device_replay(stream);
    if (status == FERRY_OK) assert_counts_up(a);
    device_close_stream(stream);
    ferry_free(&a);
}

static void pitched_pointers_go_both_ways(void **state) {
    site(state);
    cudaPitchedPtr theirs;
    assert_int_equal(cudaMalloc3D(&theirs, make_cudaExtent(9 * sizeof(int64_t), 7, 6)), 0);
    ferry_view d =
        ferry_from_pitched(theirs, FERRY_I64, FERRY_SHAPE(9, 5, 6), FERRY_COL_MAJOR, FERRY_AUTO);
    assert_ok(ferry_fill(d, 0, nullptr));
    assert_ok(FERRY_LAUNCH(number_3, d, nullptr, d));

    ferry_view h = zeros(FERRY_I64, FERRY_SHAPE(11, 8, 6), FERRY_COL_MAJOR, FERRY_HOST);
    ferry_view corner = ferry_select(h, "2:, 3:");
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = theirs;
    copy.kind = cudaMemcpyDeviceToHost;
    assert_ok(ferry_to_pitched(&copy.dstPtr, &copy.extent, corner, FERRY_COL_MAJOR));
    assert_int_equal(cudaMemcpy3D(&copy), 0);
    assert_counts_up(corner);
    cudaFree(theirs.ptr);
    ferry_free(&h);
}

static void pitches_are_checked(void **state) {
    static float memory[3 * 7 * 16];
    cudaPitchedPtr given = {memory, 64, 40, 7}, back;
    cudaExtent extent;
    auto view = [&](ferry_shape shape, ferry_layout layout) {
        return ferry_from_pitched(given, FERRY_F32, shape, layout, FERRY_HOST);
    };
    const ferry_view a = view(FERRY_SHAPE(3, 5, 10), FERRY_ROW_MAJOR);
    assert_ptr_equal(&FERRY_AT(float, a, 2, 4, 9), &memory[(2 * 7 + 4) * 16 + 9]);
    assert_ok(ferry_to_pitched(&back, &extent, a, FERRY_ROW_MAJOR));
    assert_memory_equal(&back, &given, sizeof back);
    assert_true(extent.width == 40 && extent.height == 5 && extent.depth == 3);
    assert_ok(ferry_to_pitched(&back, nullptr, ferry_select(a, ":, 1:2"), FERRY_ROW_MAJOR));
    assert_int_equal(back.pitch * back.ysize, 7 * 64);

    assert_refused(view(FERRY_SHAPE(3, 5, 17), FERRY_ROW_MAJOR).status, FERRY_SHAPE_MISMATCH,
                   "needs 68 bytes, but the pitch is 64");
    assert_refused(view(FERRY_SHAPE(3, 8, 2), FERRY_COL_MAJOR).status, FERRY_SHAPE_MISMATCH,
                   "ysize is 7");
    assert_refused(view(FERRY_SHAPE(1, 1, 1, 1), FERRY_COL_MAJOR).status, FERRY_BAD_ARGUMENT,
                   "rank 4");
    assert_refused(ferry_to_pitched(&back, &extent, a, FERRY_COL_MAJOR), FERRY_UNSUPPORTED,
                   "one element");
    assert_refused(ferry_to_pitched(&back, &extent, ferry_flip(a, 1), FERRY_ROW_MAJOR),
                   FERRY_UNSUPPORTED, "a row or more");
    assert_refused(ferry_to_pitched(&back, &extent, ferry_select(a, ":, ::2"), FERRY_ROW_MAJOR),
                   FERRY_UNSUPPORTED, "whole rows");
}

TEST_LIST(cuda_tests, ON_GPU(plain_global_functions_work), ON_GPU(a_graph_replays_a_launch),
          ON_GPU(pitched_pointers_go_both_ways), ON_HOST(pitches_are_checked));
