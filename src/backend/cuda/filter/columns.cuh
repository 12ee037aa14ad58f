/* The columns kernel: a thread correlates one column of a spectrum with weights of its own. They
 * stay in its registers, as do the sums, which move on by one as they are added to. */
#pragma once

#include "backend/cuda/filter/common.cuh"

struct alignas(2 * sizeof(Work)) Pair {
    Work re, im;
};

constexpr int DEPTH = 32 / sizeof(Work); /* the loads in flight */

extern "C" __global__ void __launch_bounds__(FY_FILTER_THREADS)
    ferry_columns(const __grid_constant__ fy_columns c) {
    const int64_t column = position_of_block(c.digit[0]) * FY_FILTER_THREADS + threadIdx.x;
    const int64_t first = position_of_block(c.digit[1]) * c.planes_per_block;
    const int64_t batch = position_of_block(c.digit[2]);
    if (column >= c.columns) return;
    const int steps = min(c.planes - first, c.planes_per_block) + TAPS - 1;
    const Pair *src = reinterpret_cast<const Pair *>(c.src) +
                      (batch * c.src_planes + c.start + first) * c.columns + column;
    Pair *dst = reinterpret_cast<Pair *>(c.dst) + (batch * c.planes + first) * c.columns + column;

    Pair loads[DEPTH], weights[TAPS], sums[TAPS] = {};
    UNROLLED for (int d = 0; d < DEPTH; d++, src += c.columns) if (d < steps) loads[d] = *src;
    /* The plane in hand is the last of the first sum's window. */
    UNROLLED for (int i = 0; i < TAPS; i++) {
        const int tap = c.is_mirrored ? i : TAPS - 1 - i;
        weights[i] = reinterpret_cast<const Pair *>(c.weights)[tap * c.columns + column];
        weights[i].im = c.is_mirrored ? weights[i].im : -weights[i].im;
    }
    FERRY_ROLLED_ for (int done = 0; done < steps; done += DEPTH)
        UNROLLED for (int d = 0; d < DEPTH; d++, src += c.columns) {
        const int step = done + d;
        const Pair x = loads[d];
        if (step + DEPTH < steps) loads[d] = *src;
        UNROLLED for (int i = 0; i < TAPS; i++) {
            const Pair w = weights[i], sum = i + 1 < TAPS ? sums[i + 1] : Pair{};
            sums[i] = {multiply_add(w.re, x.re, multiply_add(-w.im, x.im, sum.re)),
                       multiply_add(w.re, x.im, multiply_add(w.im, x.re, sum.im))};
        }
        if (step < TAPS - 1 || step >= steps) continue;
        *dst = sums[0];
        dst += c.columns;
    }
}
