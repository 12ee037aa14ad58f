/* The inner loops of stencils. Each reads its taps at `offset` elements from those that it writes.
 * No offset is negative, so a row can be overwritten from its start. */
#pragma once

#include "backend/cpu/builds.h"
#include "plan/bricks.h"
#include "plan/median_network.h"

/* The medians that are found together. */
enum { FY_MEDIAN_RUN = 64 };

typedef struct {
    int64_t count;
    int64_t *offset;
    void *weight; /* in the work type */
} fy_taps;

/* A line of equal weights, `pitch` elements apart. */
typedef struct {
    int64_t count, pitch;
    double weight;
} fy_box_taps;

/* For work types of one size. Each row is written up to the next multiple of FY_BRICK_LANES. */
typedef struct {
    void (*sum)(char *row, int64_t length, const fy_taps *taps);

    /* A box along the row, or else one across the rows, which gives `count` of them. */
    void (*sum_box)(char *row, int64_t length, int64_t count, const fy_box_taps *box);

    /* `offset` has one for each wire, and `wires` room for a run of each. A second output goes to
     * `next_row`, unless that is null. */
    void (*sort_out)(char *row, char *next_row, int64_t length, const fy_median_network *network,
                     const int64_t *offset, char *wires);
    void (*search)(char *row, int64_t length, const fy_taps *taps);
} fy_sized_stencil_loops;

typedef struct {
    fy_sized_stencil_loops narrow, wide;
    void (*to_keys)(char *values, int64_t count, ferry_dtype work);
    void (*from_keys)(char *keys, int64_t count, ferry_dtype work);
} fy_stencil_loops;

extern const fy_stencil_loops fy_portable_stencil_loops, fy_avx2_stencil_loops;
