/* The elements that a fractional index reads on one axis. NVRTC compiles this too. */
#pragma once

#include <ferry/detail/fold.h>
#include <math.h>

#include "plan/filter_arguments.h"

/* Further than any array reaches, and a whole number. NaN counts as minus infinity. */
FERRY_INLINE_ double fy_finite_index(double x) {
    const double far = 0x1p61;
    return !(x > -far) ? -far : x < far ? x : far;
}

/* The index of the nearest element, or else of the element at or below x. */
FERRY_INLINE_ double fy_whole_index(double x, int taps) { return floor(taps == 1 ? x + 0.5 : x); }

/* The position in memory of the element at this index, or -1 for the constant. */
FERRY_INLINE_ int64_t fy_position_of(const fy_source_axis *axis, ferry_mode mode, int64_t index) {
    const int64_t length = axis->length + 2 * axis->margin;
    const int64_t folded = ferry_fold_(index + axis->margin, length, mode);
    const int64_t position = folded - axis->margin - axis->first;
    return folded < 0 || folded >= length ? -1 : position < 0 ? position + length : position;
}

/* The index of the first tap for a finite x. As in SciPy, a tie between two nearest elements goes
 * to the later one of the array even where the mode has mirrored them, except just past the end in
 * FERRY_REFLECT. */
FERRY_INLINE_ int64_t fy_first_tap(const fy_source_axis *axis, ferry_mode mode, double x,
                                   int taps) {
    const int64_t whole = (int64_t)fy_whole_index(x, taps);
    if (taps > 1) return whole - (taps == 4);
    const bool is_mirrored = mode == FERRY_REFLECT || mode == FERRY_SYMMETRIC;
    if (!is_mirrored || x + 0.5 != (double)whole || x == (double)whole) return whole;
    const int64_t below = ferry_fold_(whole - 1, axis->length, mode);
    const bool is_just_past = mode == FERRY_REFLECT && x > 0 && below == axis->length - 1;
    return whole - (below > ferry_fold_(whole, axis->length, mode) && !is_just_past);
}

/* The cubic B-spline's weights for the four taps around a fraction, in any floating type. */
#define FY_SET_CUBIC_WEIGHTS(type, w0, w1, w2, w3, fraction)                                       \
    do {                                                                                           \
        const type above = (fraction), below = 1 - above, sixth = (type)1 / 6;                     \
        (w0) = below * below * below * sixth;                                                      \
        (w1) = 4 * sixth - above * above * (1 - above / 2);                                        \
        (w2) = 4 * sixth - below * below * (1 - below / 2);                                        \
        (w3) = above * above * above * sixth;                                                      \
    } while (0)
