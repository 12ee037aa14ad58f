// Runs the real kernels' code on the CPU, one thread after another, where sanitizers can watch.
#pragma once

#include <cstring>
#include <vector>

#include "backend/cuda/cells.cuh"
#include "backend/cuda/sweep.cuh"
#include "backend/cuda/tiles.cuh"

inline void run_cells(const fy_rows_plan &plan) {
    fy::with_sizes(plan.type, [&](auto size) {
        for (uint32_t block = 0; block < plan.blocks; block++)
            for (uint32_t thread = 0; thread < FY_ROWS_THREADS; thread++)
                fy::move_cells<decltype(size)>(plan, block, thread);
    });
}

inline void run_rows(const fy_rows_plan &plan) {
    fy::with_rows_kernel(plan, [&](auto size, auto count) {
        for (uint32_t block = 0; block < plan.blocks; block++)
            for (uint32_t thread = 0; thread < FY_ROWS_THREADS; thread++)
                fy::move_rows<decltype(size), decltype(count)::value>(plan, block, thread);
    });
}

inline void run_tiles(const fy_tile_plan &plan) {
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

template <class Real>
void run_sweep_in(const fy_sweep_plan &plan) {
    std::vector<fy::Bits128> memory(plan.shared_bytes / sizeof(fy::Bits128));
    char *shared = reinterpret_cast<char *>(memory.data());
    for (uint32_t block = 0; block < plan.blocks; block++) {
        memset(shared, 0xff, plan.shared_bytes);
        fy::sweep_block(plan, block, [&](auto work) {
            for (uint32_t thread = 0; thread < plan.threads; thread++)
                work(fy::Sweeper<Real>{{{{plan, shared, thread}}}});
        });
    }
}

inline void run_sweep(const fy_sweep_plan &plan) {
    (plan.is_double ? run_sweep_in<double> : run_sweep_in<float>)(plan);
}
