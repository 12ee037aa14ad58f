/* The arguments of the filters' kernels. NVRTC compiles this too. */
#pragma once

#include <ferry/ferry.h>

enum {
    FY_FILTER_THREADS = 256,
    FY_MOST_PLANES = 384,         /* that one block reads */
    FY_MOST_PASSED_WEIGHTS = 1024 /* more lie in the GPU's memory */
};

/* A block's position on an axis is its number / divisor % count. */
typedef struct {
    uint32_t divisor, count;
} fy_block_digit;

/* Strides count elements. */
typedef struct {
    int64_t dst_length, dst_stride, src_length, src_stride, taps, start;
    fy_block_digit digit;
} fy_window_axis;

typedef struct {
    char *dst;
    const char *src;
    fy_window_axis axis[FERRY_MAX_RANK];
    uint64_t value[1]; /* the constant's bytes, in the work type */
    ferry_mode mode;
    int32_t planes; /* that one block writes */

    /* Only for the points kernel. */
    const uint8_t *condition;
    const void *weights; /* null if they are passed */
    int64_t count, middle;
} fy_stencil_argument;

/* An axis of the array that an affine map reads. The array goes on for `margin` elements beyond
 * each end before its mode applies. */
typedef struct {
    double row[FERRY_MAX_RANK], shift; /* of the matrix */
    int64_t length, margin;
    int64_t first; /* the index at which the part in memory begins. It may wrap round */
    int64_t stride;
    double inner[2]; /* from one and below the other, all taps lie side by side in that part */
    int32_t taps;    /* 1 for the nearest element, 2 for linear, and 4 for a cubic B-spline */
} fy_source_axis;

/* An axis of the array that it writes. Memory begins at `first`. */
typedef struct {
    int64_t length, first, stride;
} fy_target_axis;

/* The arrays are real and aligned, and share no byte. Strides count elements. */
typedef struct {
    char *dst;
    const char *src;
    ferry_dtype dst_type, src_type, work;
    int32_t rank;
    ferry_mode mode;
    int32_t is_bounded;
    double value;
    fy_target_axis target[FERRY_MAX_RANK];
    fy_source_axis source[FERRY_MAX_RANK];
    fy_block_digit digit[FERRY_MAX_RANK]; /* a GPU's own */
} fy_resampling;

/* Dense complex arrays of batches of planes, which share no byte. Each column of dst is src's from
 * `start` on, correlated with the same column of `weights`, or if mirrored convolved with it. */
typedef struct {
    char *dst;
    const char *src, *weights;
    int64_t batches, planes, src_planes, columns, start;
    ferry_dtype work; /* the type of a part */
    int32_t taps, is_mirrored;

    /* A GPU's own. The digits are for columns, planes and batches. */
    int64_t planes_per_block;
    fy_block_digit digit[3];
} fy_columns;
