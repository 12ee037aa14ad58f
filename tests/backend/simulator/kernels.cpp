// Queues the real kernels on a simulated stream.
#include "machine.hpp"
#include "on_the_cpu.hpp"

namespace {

fy_range untagged(fy_range range) {
    auto begin = reinterpret_cast<uintptr_t>(sim::untagged(reinterpret_cast<void *>(range.begin)));
    return {begin, begin + (range.end - range.begin)};
}

ferry_status queue_rows(const fy_rows_plan *given, ferry_stream stream) {
    FY_TRY(sim::begin_operation());
    fy_rows_plan plan = *given;
    for (char *&data : plan.data) data = sim::reach(data, stream->place);
    plan.readable = untagged(plan.readable);
    stream->push([plan] { (plan.cell.value ? run_cells : run_rows)(plan); });
    return FERRY_OK;
}

ferry_status queue_tiles(const fy_tile_plan *given, ferry_stream stream) {
    FY_TRY(sim::begin_operation());
    fy_tile_plan plan = *given;
    plan.blocks = (plan.tiles + 1) / 2; // as only large moves would have it
    for (fy_tile_side &side : plan.side) side.lowest = sim::reach(side.lowest, stream->place);
    plan.readable = untagged(plan.readable);
    plan.safe = untagged(plan.safe);
    stream->push([plan] { run_tiles(plan); });
    return FERRY_OK;
}

} // namespace

ferry_status sim::launch(fy_queue queue, const fy_local_plan *plan) {
    for (int64_t i = 0; i < plan->grid.boxes; i++) {
        fy_launch_plan launch;
        fy_plan_launch(&launch, plan, i);
        FY_TRY(launch.is_tiled ? queue_tiles(&launch.tiles, &stream_of(queue))
                               : queue_rows(&launch.rows, &stream_of(queue)));
    }
    return FERRY_OK;
}

ferry_status sim::launch_pad(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                             const fy_border *border, bool *is_done) {
    fy_rows_plan plan;
    *is_done = fy_plan_pad(&plan, dst, src, border);
    return *is_done ? queue_rows(&plan, &stream_of(queue)) : FERRY_OK;
}

ferry_status sim::launch_sweep(fy_queue queue, const fy_sweep_plan *given) {
    FY_TRY(sim::begin_operation());
    fy_sweep_plan plan = *given;
    plan.blocks = (plan.batches + 2) / 3; // as only large sweeps would have it
    for (fy_sweep_side &side : plan.side) side.data = sim::reach(side.data, queue.place);
    stream_of(queue).push([plan] { run_sweep(plan); });
    return FERRY_OK;
}
