/* What only a launch on the CPU has: threads, and dense rows. The C++ tests include this file. */
#include <fenv.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

#ifndef __CUDACC__
#if FERRY_IS_CHECKED_ || defined(_OPENMP)
#define HAS_OWN_THREADS false
#elif defined(__clang__) && !defined(__cplusplus)
#define HAS_OWN_THREADS false
#else
#define HAS_OWN_THREADS true
#endif

/* The caller's thread dawdles until another has come, and each notes how it rounds. */
static void await_company(ferry_view a, const void *caller, int *has_company) {
    FERRY_FOR_EACH(a, i) {
        const time_t end = time(NULL) + HANG_SECONDS;
        const bool is_callers = (const void *)ferry_this_thread_() == caller;
        if (!is_callers) __atomic_store_n(has_company, 1, __ATOMIC_RELAXED);
        do usleep(100);
        while (i + 1 < a.shape.dim[0] && !__atomic_load_n(has_company, __ATOMIC_RELAXED) &&
               time(NULL) < end);
        FERRY_AT(int32_t, a, i) = fegetround() == FE_UPWARD;
    }
}

static void threads_join_in_and_round_as_the_caller(void **state) {
    if (!HAS_OWN_THREADS) skip();
    ferry_view a = zeros(FERRY_I32, FERRY_SHAPE(9), FERRY_ROW_MAJOR, site(state));
    int has_company = 0;
    assert_ok(ferry_set_threads(3));
    fesetround(FE_UPWARD);
    const ferry_status status =
        FERRY_LAUNCH(await_company, a, NULL, a, ferry_this_thread_(), &has_company);
    fesetround(FE_TONEAREST);
    assert_true(status == FERRY_OK && has_company && sum_of(a) == 9);
    assert_ok(ferry_set_threads(0));
    ferry_free(&a);
}

/* The launch has found both views dense on their last axis, which the kernel then makes untrue. */
FERRY_KERNEL void copy_turned(ferry_view dst, ferry_view src, bool by_hand) {
    ferry_view turned = src;
    turned.stride[0] = src.stride[1];
    turned.stride[1] = src.stride[0];
    const ferry_view derived = ferry_permute(src, NULL);
    FERRY_FOR_EACH(dst, i, j)
        FERRY_AT(int64_t, dst, j, i) =
            by_hand ? FERRY_AT(int64_t, turned, i, j) : FERRY_AT(int64_t, derived, i, j);
}

static void a_kernel_may_change_its_views_strides(void **state) {
    static int64_t counts[20 * 20];
    for (int i = 0; i < 20 * 20; i++) counts[i] = i + 1;
    const ferry_view src =
        ferry_wrap(counts, FERRY_I64, FERRY_SHAPE(20, 20), FERRY_ROW_MAJOR, site(state));
    for (int by_hand = 0; by_hand < 2; by_hand++) {
        ferry_view dst = zeros(FERRY_I64, src.shape, FERRY_ROW_MAJOR, src.place);
        assert_ok(FERRY_LAUNCH(copy_turned, dst, NULL, dst, src, by_hand));
        assert_counts_up(dst);
        ferry_free(&dst);
    }
}

/* A loop inside another may depend on its own earlier iterations. */
FERRY_KERNEL void count_along(ferry_view rows, int64_t i, ferry_view row) {
    FERRY_FOR_EACH(row, j) FERRY_AT(int32_t, rows, i, j + 1) = FERRY_AT(int32_t, rows, i, j) + 1;
}

FERRY_KERNEL void count_rows(ferry_view rows, ferry_view column, ferry_view row) {
    FERRY_FOR_EACH(column, i) count_along(rows, i, row);
}

static void a_nested_loop_keeps_its_order(void **state) {
    ferry_view rows = zeros(FERRY_I32, FERRY_SHAPE(10, 101), FERRY_ROW_MAJOR, site(state));
    const ferry_view row = ferry_select(rows, "0, 1:"), column = ferry_select(rows, "0, :10");
    assert_ok(FERRY_LAUNCH(count_rows, column, NULL, rows, column, row));
    assert_true(sum_of(ferry_index(rows, 1, -1)) == 10 * 100);
    ferry_free(&rows);
}

TEST_LIST(cpu_tests, ON_HOST(threads_join_in_and_round_as_the_caller),
          ON_HOST(a_kernel_may_change_its_views_strides), ON_HOST(a_nested_loop_keeps_its_order));
#endif

#ifndef __cplusplus
FERRY_KERNEL void count_up(ferry_view a) {
    FERRY_FOR_EACH(a, i) FERRY_AT(int64_t, a, i) += i + 1;
}

static void a_kernel_may_be_a_pointer(void **state) {
    void (*const kernels[])(ferry_view) = {count_up, number_in_another_file};
    for (int n = 0; n < 2; n++) {
        ferry_view a = zeros(FERRY_I64, FERRY_SHAPE(300), FERRY_ROW_MAJOR, site(state));
        assert_ok(FERRY_LAUNCH(kernels[n], a, NULL, a));
        assert_counts_up(a);
        ferry_free(&a);
    }
}

TEST_LIST(pointer_tests, ON_HOST(a_kernel_may_be_a_pointer));
#elif !defined(__CUDACC__)
static void throw_late(ferry_view a) {
    FERRY_FOR_EACH(a, i)
        if (usleep(100), i < 50) throw i;
}

static void an_exception_reaches_the_caller(void **state) {
    ferry_view a = zeros(FERRY_I64, FERRY_SHAPE(99), FERRY_ROW_MAJOR, site(state));
    int64_t caught = -1;
    try {
        assert_ok(FERRY_LAUNCH(throw_late, a, nullptr, a));
    } catch (int64_t i) {
        caught = i;
    }
    assert_in_range(caught, 0, 49);
    assert_ok(FERRY_LAUNCH(number_1, a, nullptr, a));
    assert_counts_up(a);
    ferry_free(&a);
}

TEST_LIST(exception_tests, ON_HOST(an_exception_reaches_the_caller));
#endif
