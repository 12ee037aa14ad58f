// Runs the real kernels' code on the CPU, one thread after another, where sanitizers can watch.
#include <cstdlib>
#include <memory>

#include "cuda/rows.cuh"
#include "cuda/tiles.cuh"
#include "machine.hpp"

namespace {

fy_range untagged(fy_range range) {
    auto begin = reinterpret_cast<uintptr_t>(sim::untagged(reinterpret_cast<void *>(range.begin)));
    return {begin, begin + (range.end - range.begin)};
}

void run_rows(const fy_rows_plan &plan) {
    fy::with_rows_kernel(plan, [&](auto size, auto count) {
        for (uint32_t block = 0; block < plan.blocks; block++)
            for (uint32_t thread = 0; thread < FY_ROWS_THREADS; thread++)
                fy::move_rows<decltype(size), decltype(count)::value>(plan, block, thread);
    });
}

void run_tiles(const fy_tile_plan &plan) {
    std::vector<fy::Bits128> memory(plan.shared_bytes / sizeof(fy::Bits128));
    char *shared = reinterpret_cast<char *>(memory.data());
    fy::with_sizes(plan.type, [&](auto size) {
        using Size = decltype(size);
        for (uint32_t block = 0; block < plan.blocks; block++) {
            memset(shared, 0xab, plan.shared_bytes);
            for (uint32_t thread = 0; thread < FY_TILE_THREADS; thread++)
                fy::write_tables(plan, shared, block, thread);
            for (uint32_t turn = 0; turn < fy::count_turns(plan, block); turn++)
                for (auto phase :
                     {fy::load_tile<Size>, fy::rearrange_tile<Size>, fy::store_tile<Size>})
                    for (uint32_t thread = 0; thread < FY_TILE_THREADS; thread++)
                        phase(plan, shared, turn, thread);
        }
    });
}

ferry_status queue_rows(const fy_rows_plan *given, ferry_stream stream) {
    FY_TRY(sim::begin_operation());
    fy_rows_plan plan = *given;
    for (char *&data : plan.data) data = sim::reach(data, stream->place);
    plan.readable = untagged(plan.readable);
    stream->push([plan] { run_rows(plan); });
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

ferry_status sim::launch(fy_queue queue, const fy_move *move, const fy_element *value) {
    const fy_launcher launcher = {queue_rows, queue_tiles, &stream_of(queue), 50000, 64};
    return fy_launch_move(&launcher, move, value);
}

ferry_status sim::launch_pad(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                             const fy_border *border, bool *is_done) {
    fy_rows_plan plan;
    *is_done = fy_plan_pad(&plan, dst, src, border);
    return *is_done ? queue_rows(&plan, &stream_of(queue)) : FERRY_OK;
}
