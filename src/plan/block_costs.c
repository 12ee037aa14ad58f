#include "plan/block_costs.h"

#include <math.h>

enum {
    STORE_SLOWNESS = 8,           /* a disk or a codec, beside the bus */
    MEMORY_RUN_COST = 256,        /* a run of memory starts with a cache miss */
    STORE_RUN_COST = 64 * FY_KIB, /* and one of a file with a system call, or a seek */
    BLOCK_COST = 4 * FY_MIB       /* a block's launches and waits take about 100 microseconds */
};

/* The indices that two neighbouring blocks both move. A store moves whole chunks. */
static int64_t shared_indices(const fy_block_grid *grid, int axis, int64_t halo,
                              fy_chunking chunking) {
    const int64_t chunk = fy_max(chunking.length, 1);
    const bool is_aligned =
        grid->extent[axis] % chunk == 0 && (grid->phase[axis] - chunking.phase) % chunk == 0;
    return is_aligned ? 2 * fy_round_up(halo, chunk) : 2 * halo + chunk;
}

/* Each block reads its own box, and from a store all the chunks that the box meets. */
static double cost_of_boxes(const fy_block_problem *problem, int number,
                            const fy_block_grid *grid) {
    const fy_block_array *array = &problem->array[number];
    const ferry_shape box = fy_largest_array_shape(problem, number, grid);
    double bytes = (double)array->size, run_cost = 0;
    for (int i = 0; i < box.rank; i++) {
        const int a = array->order.axis[i];
        const int64_t n = array->shape.dim[a], chunk = fy_max(array->chunking[a].length, 1);
        bytes *= (double)fy_min(box.dim[a] + chunk - 1, n);
        if (run_cost == 0 && box.dim[a] < n && chunk == 1)
            run_cost = (array->is_stored ? STORE_RUN_COST : MEMORY_RUN_COST) / bytes;
    }
    const double slowness = array->is_stored ? STORE_SLOWNESS : 1;
    return (double)fy_count_blocks(grid) * bytes * (slowness + run_cost);
}

double fy_array_cost(const fy_block_problem *problem, int number, const fy_block_grid *grid) {
    if (number > 0 && problem->map) return cost_of_boxes(problem, number, grid);
    const fy_block_array *array = &problem->array[number];
    double bytes = (double)array->size, run = bytes, repeats = 1;
    double run_cost = array->is_stored ? STORE_RUN_COST : MEMORY_RUN_COST;
    bool is_cut = false, splits_chunks = false;
    for (int i = 0; i < grid->space.rank; i++) {
        const int a = array->order.axis[i];
        const double n = (double)array->shape.dim[a], blocks = (double)fy_blocks_along(grid, a);
        if (n == 1) repeats *= blocks;
        const int64_t halo = number ? problem->halo[a] : 0;
        const double shared = (double)shared_indices(grid, a, halo, array->chunking[a]);
        const double moved = n == 1 ? 1 : n + (blocks - 1) * (shared < n ? shared : n);
        bytes *= moved;
        splits_chunks |= moved > n;
        if (is_cut) continue;
        is_cut = blocks > 1 && n > 1;
        run *= is_cut ? moved / blocks : n;
        if (is_cut && array->chunking[a].length > 1) run_cost = 0;
    }
    if (bytes == 0) return 0;
    /* A chunk that is written in part must first be read. */
    const double slowness =
        array->is_stored ? STORE_SLOWNESS * (number == 0 && splits_chunks ? 2 : 1) : 1;
    return repeats * (bytes * slowness + bytes / run * run_cost);
}

/* A stage that outlasts the transfers makes a halo cost its work too. */
static double cost_of_stage(const fy_block_problem *problem, const fy_block_grid *grid) {
    double cost = problem->stage_cost;
    for (int a = 0; a < grid->space.rank && cost > 0; a++) {
        const double n = (double)grid->space.dim[a], blocks = (double)fy_blocks_along(grid, a);
        cost *= fmin((n + 2 * (blocks - 1) * (double)problem->halo[a]) / blocks, n);
    }
    return cost;
}

double fy_grid_cost(const fy_block_problem *problem, const fy_block_memory *memory,
                    const fy_block_grid *grid, int depth) {
    const double blocks = (double)fy_count_blocks(grid);
    double cost = 0;
    for (int i = 0; i < problem->arrays; i++) cost += fy_array_cost(problem, i, grid);
    /* The first block's loading and the last one's delivery overlap nothing. One slot overlaps
     * nothing at all, and two leave the bus idle during a stage. */
    const double unhidden = depth == 1 ? 1 : depth == 2 ? 0.25 + 0.75 / blocks : 1 / blocks;
    /* Under a low limit all blocks are small, and a few less are not worth reading more. */
    const int64_t room = memory->gpu_turns ? memory->gpu_bytes : memory->host_bytes;
    return cost * (1 + unhidden) + blocks * cost_of_stage(problem, grid) +
           blocks * (double)fy_clamp(room / 8, 1, BLOCK_COST);
}
