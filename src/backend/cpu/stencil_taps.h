/* How the CPU finds a stencil's results in the buffer of a brick. */
#pragma once

#include "backend/cpu/stencil_loops.h"

typedef enum { FY_BY_SUMS, FY_BY_NETWORK, FY_BY_SEARCH, FY_BY_HEAPS } fy_stencil_method;

typedef struct {
    fy_stencil_method method;
    fy_taps taps[FERRY_MAX_RANK];    /* for each axis if it is separable, and otherwise one list */
    fy_box_taps box[FERRY_MAX_RANK]; /* in place of an axis's list, unless its count is 0 */

    fy_median_network *network; /* the one list then has its wires */
    int64_t room_elements;      /* that a thread needs after its buffer */
    int64_t *memory;
} fy_stencil_taps;

/* False if there is no memory. Free them in either case. */
bool fy_list_taps(fy_stencil_taps *taps, const fy_stencil *stencil, const fy_bricks_plan *plan);
void fy_free_taps(fy_stencil_taps *taps);
