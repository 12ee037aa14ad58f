// The C tests as C++, and what only C++ has.
#include "kernel_test.c"  // NOLINT(bugprone-suspicious-include)
#include "mistake_test.c" // NOLINT(bugprone-suspicious-include)

#include "arithmetic_test.c" // NOLINT(bugprone-suspicious-include)
#include "cpu_test.c"        // NOLINT(bugprone-suspicious-include)

template <class T>
FERRY_KERNEL void number_by_brackets(ferry::span<T, 3> a) {
    FERRY_FOR_EACH(a, i, j, k)
        a[i][j][k] = static_cast<T>((i * a.extent(1) + j) * a.extent(2) + k + 1);
}

FERRY_KERNEL void copy_by_calls(const ferry_view &dst, ferry::span<const int32_t, 3> src) {
    const ferry::span<double, 3> out(dst);
    FERRY_FOR_EACH(dst, i, j, k) out(i, j, k) = src(i, j, k);
}

static void spans_take_either_subscript(void **state) {
    const ferry_shape shape = FERRY_SHAPE(9, 5, 6);
    ferry_view a = zeros(FERRY_I32, shape, FERRY_COL_MAJOR | FERRY_PITCHED, site(state));
    ferry_view b = zeros(FERRY_F64, shape, FERRY_ROW_MAJOR, a.place);
    const ferry::span<int32_t, 3> typed(a);
    assert_ok(FERRY_LAUNCH(number_by_brackets<int32_t>, typed, nullptr, typed));
    assert_ok(FERRY_LAUNCH(copy_by_calls, b, nullptr, b, ferry_read_only(a)));
    assert_counts_up(b);

    assert_refused(FERRY_LAUNCH(number_by_brackets<float>, a, nullptr, a), FERRY_TYPE_MISMATCH,
                   "argument 1 holds int32, but its span has the element type float32");
    assert_refused(FERRY_LAUNCH(copy_by_calls, b, nullptr, b, ferry_index(a, 0, 0)),
                   FERRY_SHAPE_MISMATCH, "its span has rank 3");
    assert_refused(FERRY_LAUNCH(number_by_brackets<int32_t>, a, nullptr, ferry_read_only(a)),
                   FERRY_READ_ONLY, "read-only");
#ifdef FERRY_CHECKED
    assert_refused(FERRY_LAUNCH(copy_by_calls, b, nullptr, b, ferry_select(a, ":, 1:")),
                   FERRY_OUT_OF_RANGE, "a ferry::span: index 4 is out of range on axis 1");
#endif
    ferry_free(&a);
    ferry_free(&b);
}

TEST_LIST(span_tests, WHERE_IT_RUNS(spans_take_either_subscript));
