/* Cutting a move into boxes: chunks for the bus, and tiles for a cache. */
#pragma once

#include "plan/move.h"

typedef struct {
    fy_move whole;
    int64_t extent[FY_MAX_AXES], count[FY_MAX_AXES];
    int64_t boxes;
} fy_grid;

fy_grid fy_cut(const fy_move *move, const int64_t *extent);

/* Boxes of at most `elements`, which follow each other in the order of the move's axes. */
fy_grid fy_cut_in_order(const fy_move *move, int64_t elements);

/* Boxes of at most `elements` distinct elements, for a move that is simplified for its `far` side.
 * They are long on that side, and wide enough on the other to fill its cache lines. */
fy_grid fy_cut_chunks(const fy_move *move, int far, int64_t elements);

/* Has the same axes as the whole. */
fy_move fy_box(const fy_grid *grid, int64_t index);
