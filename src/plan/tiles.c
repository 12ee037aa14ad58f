/* Plans for the tile kernel: the tile's shape, and its runs in shared memory. */
#include "plan/kernels.h"

enum { TILE_BYTES = 16384 };
enum { DST_WEIGHT = 1 };
enum { MOST_SHARED_BYTES = 48 * FY_KIB };
enum { SECTOR_BYTES = 32 };
enum { LONG_ROW_BYTES = 512 };
enum { LONG_ORDERED_ROW_BYTES = 96 };

bool fy_prefers_tiles(const fy_move *move, int64_t least_bytes) {
    if (move->rank == 1 || fy_side_bytes(move, FY_DST) < least_bytes) return false;
    for (int side = 0; side < 2; side++) {
        int64_t size = fy_side_size(move, side);
        if (fy_side_alignment(move, side, 0, size) < size) return false;
    }
    fy_axis_list order = fy_side_order(move, FY_SRC);
    if (order.axis[0] != 0 && move->axis[0].stride[FY_SRC] != 0) return true;
    /* Short rows are worth a tile only if they join into longer runs on some side. */
    int64_t size = fy_min(fy_side_size(move, FY_DST), fy_side_size(move, FY_SRC));
    int64_t row_bytes = move->axis[0].n * size;
    bool joins = false;
    for (int side = 0; side < 2; side++)
        joins |= fy_run_bytes(move, side) > move->axis[0].n * fy_side_size(move, side);
    return joins && row_bytes < (order.axis[1] == 1 ? LONG_ORDERED_ROW_BYTES : LONG_ROW_BYTES);
}

/* A run of the source may include small gaps, since reading them is cheaper than skipping them. */
static bool joins_run(int side, int64_t stride, int64_t run_bytes, int64_t data_bytes) {
    if (side == FY_DST || stride < run_bytes) return stride == run_bytes;
    return stride - run_bytes < FY_VECTOR_BYTES && stride <= 4 * data_bytes;
}

/* The largest granule that suits every run of every tile. */
static int64_t exact_granule(const fy_grid *grid, const fy_tile_side *out, int side) {
    int64_t bits = (int64_t)(uintptr_t)out->lowest | out->run_bytes;
    for (int i = 0; i < out->rank; i++) bits |= out->axis[i].stride;
    for (int a = 0; a < grid->whole.rank; a++) {
        const fy_axis *axis = &grid->whole.axis[a];
        if (grid->count[a] > 1)
            bits |= grid->extent[a] * axis->stride[side] | axis->n * axis->stride[side];
    }
    return fy_alignment(bits, FY_VECTOR_BYTES);
}

/* Gives each axis between runs its stride in shared memory. Returns the buffer's size. */
static int64_t space_runs(fy_tile_side *out) {
    int64_t span = out->run_bytes, granule = out->granule;
    for (int i = 0; i < out->rank; i++) {
        int64_t stride = span + (out->is_ragged ? granule - 1 : 0);
        stride += (out->axis[i].stride - stride) & (granule - 1);
        /* An odd number of granules spreads the runs over the banks. */
        if (stride % (2 * granule) == 0 && stride >= 4 * granule) stride += granule;
        out->axis[i].shared_stride = (uint32_t)stride;
        span += (out->axis[i].extent.value - 1) * stride;
    }
    return fy_round_up(span + FY_VECTOR_BYTES - 1, FY_VECTOR_BYTES);
}

/* Turns one side of `tile` from global strides to shared ones. Returns the buffer's size. */
static int64_t plan_side(fy_tile_side *out, const fy_grid *grid, fy_move *tile, int side) {
    fy_axis_list order = fy_side_order(tile, side);
    while (order.count > 0 && tile->axis[order.axis[order.count - 1]].stride[side] == 0)
        order.count--;
    *out = (fy_tile_side){.lowest = (char *)fy_side_range(tile, side).begin, .runs = 1};

    int64_t run_bytes = fy_side_size(tile, side), data_bytes = run_bytes;
    int in_run = 0;
    for (; in_run < order.count; in_run++) {
        const fy_axis *axis = &tile->axis[order.axis[in_run]];
        if (!joins_run(side, fy_abs(axis->stride[side]), run_bytes, data_bytes)) break;
        run_bytes += (axis->n - 1) * fy_abs(axis->stride[side]);
        data_bytes *= axis->n;
    }
    out->run_bytes = (uint32_t)run_bytes;
    for (int i = in_run; i < order.count; i++) {
        const fy_axis *axis = &tile->axis[order.axis[i]];
        out->axis[out->rank++] = (fy_tile_run_axis){.extent = fy_divisor_of(axis->n),
                                                    .stride = fy_abs(axis->stride[side])};
        out->runs *= (uint32_t)axis->n;
    }

    int64_t granule = exact_granule(grid, out, side);
    out->is_ragged = granule < FY_VECTOR_BYTES && run_bytes >= fy_max(8 * granule, SECTOR_BYTES);
    out->granule = out->is_ragged ? FY_VECTOR_BYTES : (uint32_t)granule;
    /* A ragged run is read with its partial vectors, and written without them. */
    int64_t reach = out->is_ragged && side == FY_SRC ? 2 * (int64_t)out->granule - 1 - granule : 0;
    out->run_granules = fy_divisor_of((run_bytes + reach) / out->granule);
    int64_t bytes = space_runs(out);

    for (int i = 0; i < order.count; i++) {
        int64_t *stride = &tile->axis[order.axis[i]].stride[side];
        int64_t shared = i < in_run ? fy_abs(*stride) : out->axis[i - in_run].shared_stride;
        if (*stride < 0) out->first += (uint32_t)((tile->axis[order.axis[i]].n - 1) * shared);
        *stride = *stride < 0 ? -shared : shared;
    }
    return bytes;
}

/* Tiles that share a sector run close together in time, so that they meet in the cache. */
static void plan_grid(fy_tile_plan *plan, const fy_grid *grid) {
    const fy_axis_list order[2] = {fy_side_order(&grid->whole, FY_DST),
                                   fy_side_order(&grid->whole, FY_SRC)};
    bool is_listed[FY_MAX_AXES] = {false};
    for (int turn = 0; turn < 2 * grid->whole.rank; turn++) {
        const fy_axis_list *side = &order[turn == 1];
        for (int i = 0; i < side->count; i++) {
            int a = side->axis[i];
            if (is_listed[a] || grid->count[a] == 1) continue;
            const fy_axis *axis = &grid->whole.axis[a];
            plan->grid[plan->grid_rank++] =
                (fy_tile_grid_axis){.count = fy_divisor_of(grid->count[a]),
                                    .extent = (uint32_t)grid->extent[a],
                                    .last_start = (uint32_t)(axis->n - grid->extent[a]),
                                    .stride = {axis->stride[FY_DST], axis->stride[FY_SRC]}};
            is_listed[a] = true;
            break;
        }
    }
    plan->blocks = (uint32_t)grid->boxes;
}

void fy_plan_tiles(fy_tile_plan *plan, const fy_move *move) {
    *plan = (fy_tile_plan){.type = {move->type[FY_DST], move->type[FY_SRC]},
                           .readable = fy_side_range(move, FY_SRC)};
    int64_t both_sizes = fy_side_size(move, FY_DST) + fy_side_size(move, FY_SRC);
    fy_tile_goal goal = {2 * (int64_t)TILE_BYTES / both_sizes, SECTOR_BYTES, DST_WEIGHT};
    for (;; goal.elements = goal.elements * 3 / 4) {
        fy_grid grid = fy_cut_tiles(move, goal);
        fy_move tile = fy_box(&grid, 0);
        int64_t src_bytes = plan_side(&plan->side[FY_SRC], &grid, &tile, FY_SRC);
        int64_t dst_bytes = plan_side(&plan->side[FY_DST], &grid, &tile, FY_DST);
        if (src_bytes + dst_bytes > MOST_SHARED_BYTES) continue;
        plan->side[FY_DST].shared_start = (uint32_t)src_bytes;
        plan->shared_bytes = (uint32_t)(src_bytes + dst_bytes);
        fy_plan_lines(plan, &tile);
        plan_grid(plan, &grid);
        return;
    }
}
