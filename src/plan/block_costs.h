#pragma once

#include "plan/blocks.h"

/* The time to move all of an array's blocks, as that of so many bytes on the bus. */
double fy_array_cost(const fy_block_problem *problem, int array, const fy_block_grid *grid);

/* The same for the whole job, with `depth` blocks in flight on each place. */
double fy_grid_cost(const fy_block_problem *problem, const fy_block_memory *memory,
                    const fy_block_grid *grid, int depth);
