/* Weighted sums in the planes kernel. Each plane adds its share to the sums of all the planes of
 * dst whose windows hold it. Those sums stay in registers, and move on by one as they are added
 * to. */
#pragma once

#include "backend/cuda/filter/tile.cuh"

struct alignas(16) Vector {
    Work lane[VECTOR];
};

/* Each thread takes runs of a row, and so reads a value once for many sums. */
DEVICE void sum_rows(Work *summed, const Work *tile, const Weights &weights) {
    constexpr int RUN = 2 * VECTOR, RUNS = HEIGHT * COLUMNS / RUN;
    FERRY_ROLLED_ for (int run = threadIdx.x; run < RUNS; run += FY_FILTER_THREADS) {
        const int row = run % HEIGHT, column = run / HEIGHT * RUN;
        const auto *from = reinterpret_cast<const Vector *>(tile + row * PITCH + column);
        Vector sums[2] = {};
        UNROLLED for (int v = 0; v * VECTOR < RUN + TAPS_X - 1; v++) {
            const Vector values = from[v];
            UNROLLED for (int lane = 0; lane < VECTOR; lane++)
                UNROLLED for (int i = 0; i < RUN; i++) {
                const int tap = v * VECTOR + lane - i;
                Work &sum = sums[i / VECTOR].lane[i % VECTOR];
                if (tap >= 0 && tap < TAPS_X && is_used(tap))
                    sum = multiply_add(weights.of[tap], values.lane[lane], sum);
            }
        }
        auto *to = reinterpret_cast<Vector *>(summed + row * SUMMED_PITCH + column);
        to[0] = sums[0];
        to[1] = sums[1];
    }
}

struct March {
    /* The plane in hand is the last of the first sum's window. */
    Work sums[TAPS_Z][OUTPUTS];

    /* Calls `add` with each output, tap of y and value, for one column of the windows. */
    template <int TILE_PITCH, class Add>
    DEVICE void for_each_in_column(const Work *tile, Add add) {
        const Work *own = tile + first_row() * TILE_PITCH + first_column();
        UNROLLED for (int c = 0; c < THREAD_COLUMNS; c++)
            UNROLLED for (int row = 0; row < THREAD_ROWS + TAPS_Y - 1; row++) {
            const Work value = own[row * TILE_PITCH + c * THREADS_X];
            UNROLLED for (int r = 0; r < THREAD_ROWS; r++) if (row - r >= 0 && row - r < TAPS_Y)
                add(c * THREAD_ROWS + r, row - r, value);
        }
    }

    /* The weight of the first tap of z is `first`, and the next ones are `step` apart. */
    __device__ __forceinline__ void add(int output, Work value, const Weights &weights, int first,
                                        int step) {
        UNROLLED for (int i = 0; i < TAPS_Z; i++) {
            const int tap = first + (TAPS_Z - 1 - i) * step;
            if (USES_ALL || is_used(tap))
                sums[i][output] = multiply_add(weights.of[tap], value, sums[i][output]);
        }
    }

    __device__ __forceinline__ void add_dense(const Work *tile, const Weights &weights) {
        /* A long loop would take seconds to compile, and overflow the instruction cache. */
        constexpr int UNROLLING = USES_ALL && TAPS_X * TAPS_Y * TAPS_Z > 150 ? 1 : TAPS_X;
#pragma unroll UNROLLING
        for (int x = 0; x < TAPS_X; x++)
            for_each_in_column<PITCH>(tile + x, [&](int output, int y, Work value) {
                add(output, value, weights, y * TAPS_X + x, TAPS_X * TAPS_Y);
            });
    }

    __device__ __forceinline__ void add_separable(Work *tile, const Weights &weights) {
        if constexpr (SUMS_ROWS) {
            sum_rows(tile + HEIGHT * PITCH, tile, weights);
            tile += HEIGHT * PITCH;
            __syncthreads();
        }
        Work plane[OUTPUTS] = {};
        for_each_in_column<SUMS_ROWS ? SUMMED_PITCH : PITCH>(tile, [&](int i, int y, Work value) {
            if (is_used(TAPS_X + y))
                plane[i] =
                    TAPS_Y > 1 ? multiply_add(weights.of[TAPS_X + y], value, plane[i]) : value;
        });
        UNROLLED for (int i = 0; i < OUTPUTS; i++) if (TAPS_Z > 1)
            add(i, plane[i], weights, TAPS_X + TAPS_Y, 1);
        else sums[0][i] = plane[i];
    }

    __device__ __forceinline__ void advance(Work *results, const Work *values, Work *tiles,
                                            int step, const Weights &weights) {
        UNROLLED for (int i = 0; i < TAPS_Z; i++)
            UNROLLED for (int output = 0; output < OUTPUTS; output++) sums[i][output] =
                i + 1 < TAPS_Z ? sums[i + 1][output] : 0;
        if constexpr (IS_ALONG_Z) {
            UNROLLED for (int i = 0; i < OUTPUTS; i++)
                add(i, values[i], weights, IS_SEPARABLE ? TAPS_X + TAPS_Y : 0, 1);
        } else if constexpr (IS_SEPARABLE) {
            add_separable(tile_at(tiles, step), weights);
        } else {
            add_dense(tile_at(tiles, step), weights);
        }
        UNROLLED for (int output = 0; output < OUTPUTS; output++) results[output] = sums[0][output];
    }
};
