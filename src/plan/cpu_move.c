/* Plans for a move on the CPU: boxes that fit in a core's cache, and a few of them to each task of
 * the thread pool. */
#include "plan/local.h"
#include "plan/tile_shape.h"

/* A smaller task does not repay its trip through the pool's queue, and a larger one leaves threads
 * idle at the end. */
enum { LEAST_TASK_BYTES = 64 * FY_KIB, MOST_TASK_BYTES = FY_MIB };

/* Such a move needs no buffer, and the hardware prefetches it unaided. */
static bool streams(const fy_move *move, bool bypasses_cache) {
    if (fy_converts(move) || fy_reorders_axes(move)) return false;
    if (!bypasses_cache || move->axis[0].stride[FY_SRC] == 0)
        return move->axis[0].n * fy_side_size(move, FY_DST) >= FY_LONG_RUN_BYTES;
    return move->rank == 1 && fy_has_packed_rows(move, FY_DST) && fy_has_packed_rows(move, FY_SRC);
}

static fy_grid cut_boxes(const fy_move *move, const fy_local_plan *plan, int64_t size) {
    const fy_method method = plan->method;
    /* Parts of several long rows are read from memory faster than one row is. */
    const bool reads_rows_together =
        plan->bypasses_cache && move->rank > 1 && move->axis[0].n * size >= FY_LONG_RUN_BYTES;
    if ((method == FY_CPU_ROWS && !reads_rows_together) ||
        fy_elements(move) * size <= FY_CPU_BOX_BYTES)
        return fy_cut_in_order(move, FY_CPU_BOX_BYTES / size);
    /* A conversion may need two buffers. A plain transpose needs one, and has the room of both. */
    const int64_t buffers = method == FY_CPU_TILES && !fy_converts(move) ? 2 : 1;
    /* The costs are fitted to random permutes. Each run of the source starts with a cache miss,
     * and a run of the destination that starts inside a cache line must first read that line. */
    const fy_tile_goal goal = {.elements = buffers * FY_CPU_BOX_BYTES / size,
                               .line_bytes = FY_CPU_LINE_BYTES,
                               .sector_bytes = FY_CPU_LINE_BYTES,
                               .run = {[FY_DST] = {.on_line = 64, .elsewhere = 512},
                                       [FY_SRC] = {.on_line = 512, .elsewhere = 576}},
                               .tile_cost = 4000,
                               .search_from = 8 * FY_MIB / size};
    return fy_cut_tiles(move, &goal);
}

/* A conversion that bypasses the cache takes one more pass, which one thread has no time for.
 * A transpose passes through a buffer anyway. */
bool fy_should_bypass_cache(const fy_move *move, const fy_hardware *hardware) {
    return fy_side_bytes(move, FY_DST) >= hardware->least_bypassing_bytes &&
           (hardware->threads > 1 || !fy_converts(move) || fy_reorders_axes(move));
}

void fy_plan_cpu_move(fy_local_plan *plan, const fy_move *whole, int threads, bool bypasses_cache) {
    fy_move move = *whole;
    fy_choose_unit(&move, FY_MAX_ELEMENT, false);
    const int64_t size = fy_max(fy_side_size(&move, FY_DST), fy_side_size(&move, FY_SRC));
    const int64_t bytes = fy_elements(&move) * size;
    /* Two tasks for each thread even out their loads. */
    const int64_t task_bytes = fy_clamp(bytes / threads / 2, LEAST_TASK_BYTES, MOST_TASK_BYTES);
    plan->method = fy_reorders_axes(&move) ? FY_CPU_TILES : FY_CPU_ROWS;
    plan->bypasses_cache = bypasses_cache;
    const bool is_streamed = streams(&move, bypasses_cache);
    plan->grid =
        is_streamed ? fy_cut_in_order(&move, task_bytes / size) : cut_boxes(&move, plan, size);
    plan->boxes_per_task =
        is_streamed ? 1 : fy_ceil_div(task_bytes, fy_ceil_div(bytes, plan->grid.boxes));
}
