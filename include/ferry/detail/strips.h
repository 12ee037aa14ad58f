/* A GPU thread's way through its strips. A strip's number gives its first index by multiplication
 * alone, and a step within it is one addition for each address. The tests also compile this for the
 * CPU. */
#ifndef FERRY_DETAIL_STRIPS_H
#define FERRY_DETAIL_STRIPS_H

#include "exports.h"
#include "macros.h"

/* Exact for numbers and divisors up to 2^31. */
FERRY_INLINE_ uint32_t ferry_quotient_(uint32_t number, uint64_t reciprocal) {
    const uint64_t next = number + 1;
    return (uint32_t)((next * (reciprocal >> 32) + (next * (uint32_t)reciprocal >> 32)) >> 32);
}

FERRY_INLINE_ uint32_t ferry_digit_of_(uint32_t number, const ferry_digit_ *digit) {
    return ferry_quotient_(number, digit->per_faster) -
           ferry_quotient_(number, digit->per_both) * digit->base;
}

/* For a view that the launch could not plan: interleaved strips along the longest axis, as many as
 * can be numbered. The launch has checked that the size over that axis is below 2^31. */
static __attribute__((noinline, unused)) FERRY_ANYWHERE_ ferry_strips_
ferry_plain_strips_(ferry_shape shape, bool is_first_fastest) {
    ferry_strips_ strips = FERRY_ZEROS_;
    int64_t count = 1;
    int along = 0;
    for (int a = 0; a < shape.rank; a++) {
        count *= shape.dim[a];
        if (shape.dim[a] > shape.dim[along]) along = a;
    }
    const int64_t n = shape.dim[along], most = count ? INT32_MAX / (count / n) : 0;
    if (most == 0) return strips;
    const int64_t on_axis = n < most ? n : most;
    strips.length[0] = (int32_t)((n + on_axis - 1) / on_axis);
    strips.length[1] = strips.length[0] - 1;
    strips.long_ones = (uint32_t)(n - strips.length[1] * on_axis);
    strips.count = 1;
    for (int turn = 0; turn < shape.rank; turn++) {
        const int a = is_first_fastest ? turn : shape.rank - 1 - turn;
        const uint32_t base = (uint32_t)(a == along ? on_axis : shape.dim[a]);
        const ferry_digit_ digit = {UINT64_MAX / strips.count,
                                    UINT64_MAX / (strips.count * base),
                                    base,
                                    1,
                                    a == along ? base : 0,
                                    UINT32_MAX};
        strips.axis[a] = digit;
        strips.count *= base;
    }
    strips.along = strips.axis[along];
    return strips;
}

typedef struct ferry_strip_ {
    int32_t length; /* the indices that are left */
    int64_t at[FERRY_MAX_RANK];
    int32_t low[FERRY_MAX_RANK]; /* the same, in a narrow view */
} ferry_strip_;

FERRY_INLINE_ void ferry_begin_strip_(ferry_strip_ *strip, const ferry_strips_ *strips,
                                      uint32_t number, int rank) {
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        strip->at[a] = (int64_t)ferry_digit_of_(number, &strips->axis[a]) * strips->axis[a].scale;
        strip->low[a] = (int32_t)strip->at[a];
    }
    const bool is_long = ferry_digit_of_(number, &strips->along) < strips->long_ones;
    strip->length = is_long ? strips->length[0] : strips->length[1];
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        if ((uint32_t)strip->at[a] > strips->axis[a].last) strip->length = 0;
    }
}

FERRY_INLINE_ void ferry_step_strip_(ferry_strip_ *strip, const ferry_strips_ *strips, int rank) {
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) strip->at[a] += strips->axis[a].step;
    strip->length--;
#ifdef __CUDA_ARCH__
    /* Hiding the steps keeps the compiler from holding each address in registers of its own. */
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        strip->low[a] += (int32_t)strips->axis[a].step;
        asm("" : "+l"(strip->at[a]));
        asm("" : "+r"(strip->low[a]));
    }
#endif
}

/* What a launch sends to the GPU for a view. */
typedef struct ferry_planned_view_ {
    ferry_view view;
    ferry_strips_ strips;
    int32_t last_index[FERRY_MAX_RANK]; /* for a narrow view */
    bool is_narrow;
} ferry_planned_view_;

/* The narrow form is the same number, but lets a comparison with an index take 32 bits. */
FERRY_INLINE_ int64_t ferry_axis_length_(const ferry_planned_view_ *planned, int axis,
                                         bool is_narrow) {
    return is_narrow ? (int64_t)planned->last_index[axis] + 1 : planned->view.shape.dim[axis];
}

#endif
