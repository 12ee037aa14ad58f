/* Medians in the planes kernel, whose shared memory keeps a window's planes. Where the window fits
 * in registers, the source before this defines `sort_out`, which is its network. */
#pragma once

#include "backend/cuda/filter/tile.cuh"

struct March {
    DEVICE Work search(Work *tiles, int offset, int first_step, const Weights &weights) {
        return search_by_value<Work>(int{USED_TAPS / 2}, [&](auto take) {
            FERRY_ROLLED_ for (int row = 0; row < TAPS_Y * TAPS_Z; row++) {
                const Work *keys =
                    tile_at(tiles, first_step + row / TAPS_Y) + offset + row % TAPS_Y * PITCH;
#pragma unroll 16
                for (int x = 0; x < TAPS_X; x++)
                    if (USES_ALL || weights.of[row * TAPS_X + x] != 0) take(keys[x]);
            }
        });
    }

    __device__ __forceinline__ void advance(Work *results, const Work *, Work *tiles, int step,
                                            const Weights &weights) {
        const int first_step = step - (TAPS_Z - 1);
        if (first_step < 0) return;
        constexpr int TOGETHER = HAS_NETWORK && TAPS_Y > 1 ? 2 : 1;
        UNROLLED for (int i = 0; i < OUTPUTS; i += TOGETHER) {
            const int offset = (first_row() + i % THREAD_ROWS) * PITCH + first_column() +
                               i / THREAD_ROWS * THREADS_X;
#if HAS_NETWORK
            sort_out(results + i, [&](int tap, int output) {
                const int row = tap / TAPS_X % TAPS_Y + output, plane = tap / (TAPS_X * TAPS_Y);
                return tile_at(tiles, first_step + plane)[offset + row * PITCH + tap % TAPS_X];
            });
#else
            results[i] = search(tiles, offset, first_step, weights);
#endif
        }
    }
};
