/* What both of a stencil's kernels share. A median's Work is a key. */
#pragma once

#include "backend/cuda/filter/common.cuh"

struct Weights {
    Weight of[PASSED_WEIGHTS];
};

DEVICE Work constant_of(const fy_stencil_argument &s) {
    Constant value;
    memcpy(&value, s.value, sizeof value);
    return to_work_from_constant(value);
}

/* The index in src of a window's tap. For the constant it is negative. */
DEVICE int64_t source_index(const fy_stencil_argument &s, int axis, int64_t index) {
    const fy_window_axis &own = s.axis[axis];
    const int64_t folded = ferry_fold_(index + own.start, own.src_length, s.mode);
    return folded < own.src_length ? folded : -1;
}

/* Finds the key of rank `middle` among those that `for_each` passes to its argument. Each round
 * halves the range of values, and then narrows it to keys that are there. */
template <class Key, class Count, class ForEach>
DEVICE Key search_by_value(Count middle, ForEach for_each) {
    Key high = sizeof(Key) == 4 ? INT32_MAX : INT64_MAX, low = -high - 1;
    while (low < high) {
        const Key pivot = FY_KEY_BETWEEN(low, high);
        Key below = low, above = high;
        Count count = 0;
        for_each([&](Key key) {
            count += key <= pivot;
            below = key <= pivot && key > below ? key : below;
            above = key > pivot && key < above ? key : above;
        });
        if (count > middle)
            high = below;
        else
            low = above;
    }
    return low;
}
