/* An FFT as passes over dense arrays, each of which one call to an FFT library can do. */
#pragma once

#include "view/view.h"

enum { FY_PASS_AXES = 3 };

/* The array is (outer, n[0], ..., n[rank - 1], inner) in row-major order. A real pass halves
 * n[rank - 1] on its complex side, and runs out of place. There is no padding in this struct,
 * since it is the key of cached plans. */
typedef struct {
    int64_t n[FY_PASS_AXES], inner, outer;
    ferry_fft_kind kind;
    ferry_dtype complex_type;
    int32_t rank;
    ferry_place place;
} fy_fft_pass;

/* Scratch memory for a pass. */
typedef struct {
    char *data;
    int64_t bytes;
} fy_work_area;

typedef struct {
    ferry_fft_kind kind;
    ferry_dtype complex_type;
    ferry_shape size;     /* the transform's, counting real values on the halved axis */
    ferry_shape spectrum; /* of its complex side */
    ferry_shape given;    /* the source's, before padding */
    bool is_transformed[FERRY_MAX_RANK];
    int halved; /* -1 in a complex transform */
    double factor;
} fy_fft_problem;

/* Checks all that ferry_fft asks of two valid views and its options. */
ferry_status fy_define_fft(fy_fft_problem *problem, const ferry_view *dst, const ferry_view *src,
                           const ferry_fft_options *options);

/* Neighbouring axes that one pass transforms, as positions in the work order. */
typedef struct {
    int first, count;
    ferry_fft_kind kind;
} fy_fft_group;

/* The `early` groups leave the slowest axis alone, so they can work on one slab of it at a time,
 * and skip the part that is all padding. The other groups need the whole array. An inverse real
 * transform has no early groups, and its real group comes last. */
typedef struct {
    fy_order order;
    int groups, early;
    fy_fft_group group[FERRY_MAX_RANK];
} fy_fft_plan;

fy_fft_plan fy_plan_fft(const fy_fft_problem *problem, const ferry_view *dst);

/* `shape` is the spectrum's, or a slab of it. */
fy_fft_pass fy_group_pass(const fy_fft_problem *problem, const fy_fft_plan *plan, int group,
                          const ferry_shape *shape);
