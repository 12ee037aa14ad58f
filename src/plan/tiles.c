/* Plans for the tile kernel: the tile's shape, and its runs in shared memory. */
#include "plan/gpu_kernels.h"
#include "plan/tile_shape.h"

/* With two buffers of this size, several blocks share a multiprocessor and hide each other's waits.
 */
enum { TILE_BYTES = 16 * FY_KIB };
enum { MOST_BUFFER_BYTES = 32 * FY_KIB }; /* offsets in a buffer have 15 bits */

/* From here on, half as many blocks still fill a large GPU. */
enum { LEAST_PAIRED_TILES = 2048 };

/* A warp's 32 vectors: the rows kernel moves longer rows at full speed. */
enum { LONG_ROW_BYTES = 512 };

enum { LINE_BYTES = 128 };

/* A group of tiles with runs this long shares few cache lines with other groups. */
enum { GROUP_RUN_BYTES = 2048 };

bool fy_prefers_tiles(const fy_move *move, int64_t least_bytes) {
    if (move->rank == 1 || fy_side_bytes(move, FY_DST) < least_bytes) return false;
    if (!fy_is_side_aligned(move, FY_DST) || !fy_is_side_aligned(move, FY_SRC)) return false;
    fy_axis_list order = fy_side_order(move, FY_SRC);
    if (order.axis[0] != 0 && move->axis[0].stride[FY_SRC] != 0) return true;
    /* Short rows are worth a tile only if they join into longer runs on some side. */
    int64_t size = fy_min(fy_side_size(move, FY_DST), fy_side_size(move, FY_SRC));
    int64_t row_bytes = move->axis[0].n * size;
    bool joins = false;
    for (int side = 0; side < 2; side++)
        joins |= fy_run_bytes(move, side) > move->axis[0].n * fy_side_size(move, side);
    return joins && row_bytes < LONG_ROW_BYTES;
}

/* A run of the source may include small gaps, since reading them is cheaper than skipping them. */
static bool joins_run(int side, int64_t stride, int64_t run_bytes, int64_t data_bytes) {
    if (side == FY_DST || stride < run_bytes) return stride == run_bytes;
    return stride - run_bytes < FY_VECTOR_BYTES && stride <= 4 * data_bytes;
}

typedef struct {
    fy_grid grid;
    int64_t step[FY_MAX_AXES]; /* from one tile to the next; less than its extent if they overlap */
} tiling;

/* The largest granule that suits every run of every tile. */
static int64_t exact_granule(const tiling *t, const fy_tile_side *out, int side) {
    int64_t bits = (int64_t)(uintptr_t)out->lowest | out->run_bytes;
    for (int i = 0; i < out->rank; i++) bits |= out->axis[i].stride;
    for (int a = 0; a < t->grid.whole.rank; a++) {
        const fy_axis *axis = &t->grid.whole.axis[a];
        int64_t last_start = axis->n - t->grid.extent[a];
        if (t->grid.count[a] > 1)
            bits |= t->step[a] * axis->stride[side] | last_start * axis->stride[side];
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
static int64_t plan_side(fy_tile_side *out, const tiling *t, fy_move *tile, int side,
                         bool overlaps) {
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

    int64_t granule = exact_granule(t, out, side);
    out->is_ragged = overlaps || (granule < FY_VECTOR_BYTES &&
                                  run_bytes >= fy_max(8 * granule, FY_SECTOR_BYTES));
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

/* A group of `wanted` tiles or a few more, so that few are repeated to fill the last group. */
static int64_t group_length(int64_t count, int64_t wanted) {
    if (count <= 2 * wanted) return count;
    int64_t best = wanted;
    for (int64_t length = wanted + 1; length <= 2 * wanted; length++)
        if (fy_round_up(count, length) < fy_round_up(count, best)) best = length;
    return best;
}

static void lengthen_group(const tiling *t, int side, int64_t *in_group) {
    const fy_move *move = &t->grid.whole;
    const fy_axis_list order = fy_side_order(move, side);
    for (int i = 0; i < order.count; i++) {
        int a = order.axis[i];
        int64_t stride = fy_abs(move->axis[a].stride[side]);
        if (stride == 0 || stride >= GROUP_RUN_BYTES) return;
        int64_t wanted = fy_ceil_div(GROUP_RUN_BYTES, t->step[a] * stride);
        if (wanted > in_group[a]) in_group[a] = group_length(t->grid.count[a], wanted);
    }
}

static bool shares_lines(const fy_tile_side *side) {
    int64_t bits = (int64_t)(uintptr_t)side->lowest | side->run_bytes;
    for (int i = 0; i < side->rank; i++) bits |= side->axis[i].stride;
    return bits % LINE_BYTES != 0;
}

/* Tiles run in the destination's order. Those that share the source's cache lines must also meet in
 * the cache, so they run in groups that have long runs on both sides. The first axis is the one
 * that cuts the destination's runs: the kernel overlaps along it. */
static void plan_grid(fy_tile_plan *plan, const tiling *t) {
    const fy_grid *grid = &t->grid;
    int64_t in_group[FY_MAX_AXES] = {1, 1, 1, 1, 1, 1, 1, 1, 1}, group_tiles = 1, groups = 1;
    if (shares_lines(&plan->side[FY_SRC]))
        for (int side = 0; side < 2; side++) lengthen_group(t, side, in_group);
    for (int a = 0; a < grid->whole.rank; a++) {
        if (grid->count[a] == 1) continue;
        const fy_axis *axis = &grid->whole.axis[a];
        fy_tile_grid_axis *out = &plan->grid[plan->grid_rank++];
        *out =
            (fy_tile_grid_axis){.in_group = fy_divisor_of(in_group[a]),
                                .groups = fy_divisor_of(fy_ceil_div(grid->count[a], in_group[a])),
                                .step = (uint32_t)t->step[a],
                                .last_start = (uint32_t)(axis->n - grid->extent[a]),
                                .stride = {axis->stride[FY_DST], axis->stride[FY_SRC]}};
        group_tiles *= in_group[a];
        groups *= out->groups.value;
    }
    plan->group_tiles = fy_divisor_of(group_tiles);
    plan->tiles = (uint32_t)(group_tiles * groups);
}

/* Two writes to parts of a sector cost far more than one to all of it. So where the destination's
 * runs are cut inside sectors, each tile reaches on to the end of its last one. Returns the bytes
 * between the starts of such runs, or 0. */
static int64_t overlap_tiles(tiling *t) {
    fy_grid *grid = &t->grid;
    const fy_move *move = &grid->whole;
    int a = 0;
    while (a < move->rank && grid->count[a] == 1) a++;
    if (a == move->rank) return 0;
    int64_t stride = move->axis[a].stride[FY_DST], owned = t->step[a] * stride;
    int64_t alignment = fy_side_alignment(move, FY_DST, a + 1, FY_SECTOR_BYTES);
    alignment = fy_alignment(owned | move->axis[a].n * stride, alignment);
    int64_t extent = fy_overlap_extent(&move->axis[a], t->step[a], FY_SECTOR_BYTES);
    if (fy_run_bytes(move, FY_DST) <= stride || alignment == FY_SECTOR_BYTES || extent == 0)
        return 0;
    grid->extent[a] = extent;
    grid->count[a] = fy_ceil_div(move->axis[a].n - extent, t->step[a]) + 1;
    return owned;
}

static uint32_t reserve(fy_tile_plan *plan, int64_t bytes) {
    uint32_t start = plan->shared_bytes;
    plan->shared_bytes += (uint32_t)fy_round_up(bytes, FY_VECTOR_BYTES);
    return start;
}

/* False if the tile does not fit in shared memory. */
static bool try_tiles(fy_tile_plan *plan, const fy_move *move, const fy_tile_goal *goal) {
    tiling t = {.grid = fy_cut_tiles(move, goal)};
    for (int a = 0; a < move->rank; a++) t.step[a] = t.grid.extent[a];
    *plan = (fy_tile_plan){.type = {move->type[FY_DST], move->type[FY_SRC]},
                           .readable = fy_side_range(move, FY_SRC),
                           .owned_bytes = (uint32_t)overlap_tiles(&t)};
    fy_move tile = fy_box(&t.grid, 0);
    fy_range first = fy_side_range(&tile, FY_SRC);
    plan->safe = (fy_range){plan->readable.begin + FY_VECTOR_BYTES,
                            plan->readable.end - FY_VECTOR_BYTES - (first.end - first.begin)};
    for (int side = 0; side < 2; side++) {
        fy_tile_side *out = &plan->side[side];
        int64_t bytes = plan_side(out, &t, &tile, side, side == FY_DST && plan->owned_bytes);
        if (bytes > MOST_BUFFER_BYTES) return false;
        out->shared_start = reserve(plan, bytes);
        out->table_start = reserve(plan, out->runs * (int64_t)sizeof(uint64_t));
    }
    fy_plan_strips(plan, &tile, fy_elements(move) >= goal->search_from);
    plan_grid(plan, &t);
    /* Sharing the tables pays where instructions are the limit, rather than memory. */
    bool is_busy = plan->owned_bytes || fy_side_size(move, FY_DST) == 1;
    plan->blocks =
        is_busy && plan->tiles >= LEAST_PAIRED_TILES ? (plan->tiles + 1) / 2 : plan->tiles;
    plan->strips_start = reserve(plan, plan->strips * (int64_t)sizeof(uint32_t));
    plan->tiles_start = reserve(plan, 2 * (int64_t)FY_TILE_ENTRY_BYTES);
    return plan->shared_bytes <= FY_MOST_SHARED_BYTES;
}

void fy_plan_tiles(fy_tile_plan *plan, const fy_move *move) {
    int64_t both_sizes = fy_side_size(move, FY_DST) + fy_side_size(move, FY_SRC);
    /* The costs are fitted to random permutes on an H100 and an H200. */
    fy_tile_goal goal = {.elements = 2 * (int64_t)TILE_BYTES / both_sizes,
                         .line_bytes = LINE_BYTES,
                         .sector_bytes = FY_SECTOR_BYTES,
                         .run = {[FY_DST] = {.on_line = 16, .on_sector = 56, .elsewhere = 400},
                                 [FY_SRC] = {.on_line = 16, .on_sector = 56, .elsewhere = 80}},
                         .tile_cost = 1000,
                         .can_overlap = true,
                         .search_from = 24 * FY_MIB / both_sizes};
    while (!try_tiles(plan, move, &goal)) goal.elements = goal.elements * 3 / 4;
}
