/* An array's indices, cut into blocks of one shape. */
#pragma once

#include "view/view.h"

typedef struct {
    ferry_shape space;
    int64_t extent[FERRY_MAX_RANK]; /* from 1 to the axis's length */
    int64_t phase[FERRY_MAX_RANK];  /* by which the first block is short, to end with a chunk */
    fy_order order;                 /* in which the blocks follow each other */
} fy_block_grid;

static inline int64_t fy_blocks_along(const fy_block_grid *grid, int axis) {
    return fy_ceil_div(grid->space.dim[axis] + grid->phase[axis], grid->extent[axis]);
}

int64_t fy_count_blocks(const fy_block_grid *grid);

/* The block's position along one axis, from 0. */
static inline int64_t fy_block_position(const fy_block_grid *grid, const fy_region *block,
                                        int axis) {
    return (block->origin[axis] + grid->phase[axis]) / grid->extent[axis];
}

fy_region fy_block_at(const fy_block_grid *grid, int64_t number);

/* No block of the grid is longer on any axis. */
fy_region fy_largest_block(const fy_block_grid *grid);
