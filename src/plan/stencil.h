/* A stencil makes each element of dst from a window of src: a weighted sum, or a median. */
#pragma once

#include "plan/move.h"

typedef enum { FY_DENSE, FY_SEPARABLE, FY_MEDIAN } fy_window_kind;

/* In the axis order of the views that it is for. */
typedef struct {
    fy_window_kind kind;
    ferry_shape taps;
    int64_t start[FERRY_MAX_RANK]; /* the window of dst[i] begins at src[i + start] */

    /* Row-major. A tap of weight 0 is not read. A median that omits no tap has null here. */
    const double *weights;
    /* In their place if it is separable. An axis with null has one tap, of weight 1. */
    const double *line[FERRY_MAX_RANK];

    ferry_mode mode;
    double value;
} fy_window;

typedef struct {
    int64_t n[2], stride[2];
    int64_t taps, start, weight_stride;
    const double *line;
} fy_stencil_axis;

/* A stencil has at least the axes of a volume: x, y and z. */
enum { FY_X, FY_Y, FY_Z, FY_LEAST_STENCIL_RANK };

typedef struct {
    fy_window_kind kind;
    char *data[2];
    ferry_dtype type[2];
    /* In which the values are summed or compared: F32 or F64, or for a median I32, I64 or U64. */
    ferry_dtype work;
    ferry_mode mode;
    double value;
    const double *weights;
    const uint8_t *condition; /* null, or a flag on the processor. Nothing is done if it is 0 */

    /* Rows lie along the first axis. The axes with several taps come next. */
    int rank;
    fy_stencil_axis axis[FERRY_MAX_RANK];
} fy_stencil;

/* The views are real, aligned and not empty, and share no byte. Where an axis has one tap, every
 * window lies inside src. Such an axis of a separable window has no line. */
void fy_define_stencil(fy_stencil *stencil, const ferry_view *dst, const ferry_view *src,
                       const fy_window *window, ferry_dtype work);

/* Taps are numbered with the stencil's first axis fastest. */
int64_t fy_count_taps(const fy_stencil *stencil);
double fy_weight_of_tap(const fy_stencil *stencil, int64_t tap);
int64_t fy_count_used_taps(const fy_stencil *stencil);

/* F32 or F64, by the rule of textures. */
ferry_dtype fy_real_work_type(ferry_dtype dst, ferry_dtype src);

/* The narrowest type that orders src's values and the window's constant exactly. */
ferry_dtype fy_median_work_type(ferry_dtype src, const fy_window *window);
