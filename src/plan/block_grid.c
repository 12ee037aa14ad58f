#include "plan/block_grid.h"

int64_t fy_count_blocks(const fy_block_grid *grid) {
    int64_t count = 1;
    for (int a = 0; a < grid->space.rank; a++) count *= fy_blocks_along(grid, a);
    return count;
}

fy_region fy_block_at(const fy_block_grid *grid, int64_t number) {
    fy_region block = {.shape.rank = grid->space.rank};
    for (int i = 0; i < grid->space.rank; i++) {
        const int a = grid->order.axis[i];
        const int64_t along = fy_blocks_along(grid, a);
        const int64_t start = number % along * grid->extent[a] - grid->phase[a];
        block.origin[a] = fy_max(start, 0);
        block.shape.dim[a] = fy_min(start + grid->extent[a], grid->space.dim[a]) - block.origin[a];
        number /= along;
    }
    return block;
}

fy_region fy_largest_block(const fy_block_grid *grid) {
    fy_region block = {.shape.rank = grid->space.rank};
    for (int a = 0; a < grid->space.rank; a++) block.shape.dim[a] = grid->extent[a];
    return block;
}
