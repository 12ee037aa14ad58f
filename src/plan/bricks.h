/* A stencil on the CPU works on bricks of dst, each with its windows in a buffer that stays
 * cached. */
#pragma once

#include "plan/stencil.h"

/* The loops run past the end of a row by up to this many elements. */
enum { FY_BRICK_LANES = 16 };

typedef struct {
    int64_t extent[FERRY_MAX_RANK];
    int64_t pitch[FERRY_MAX_RANK]; /* of the buffer, in elements */
    int64_t bricks, buffer_elements;
} fy_bricks_plan;

/* True of a median along x alone that is long enough to be updated as its window moves. */
bool fy_is_running_median(const fy_stencil *stencil);

void fy_plan_bricks(fy_bricks_plan *plan, const fy_stencil *stencil, int threads);
