/* The points kernel: each thread reads a whole window from memory, whatever its shape. */
#pragma once

#include "backend/cuda/filter/stencil.cuh"

struct Window {
    const fy_stencil_argument &s;
    const Weight *weights;
    Work constant;
    int64_t index[RANK];

    /* Calls `take` with the value and the weight of each tap that is used. */
    template <int AXIS = RANK - 1, class Take>
    __device__ __forceinline__ void visit(Take take, int64_t tap = 0, int64_t offset = 0,
                                          bool is_outside = false) const {
        if constexpr (AXIS < 0) {
            if (weights[tap] != 0)
                take(is_outside ? constant : to_work(reinterpret_cast<const Src *>(s.src)[offset]),
                     weights[tap]);
        } else {
            const fy_window_axis &axis = s.axis[AXIS];
            FERRY_ROLLED_ for (int64_t k = 0; k < axis.taps; k++) {
                const int64_t at = source_index(s, AXIS, index[AXIS] + k);
                visit<AXIS - 1>(take, tap * axis.taps + k, offset + at * axis.src_stride,
                                is_outside || at < 0);
            }
        }
    }
};

DEVICE Work value_of(const Window &window) {
#if IS_MEDIAN
    return search_by_value<Work>(
        window.s.middle, [&](auto take) { window.visit([&](Work key, Weight) { take(key); }); });
#else
    /* A window may have millions of taps, whose rounding errors would add up. */
    Work sum = 0, part = 0;
    int terms = 0;
    window.visit([&](Work value, Weight weight) {
        part = multiply_add(weight, value, part);
        if (++terms % 256 != 0) return;
        sum += part;
        part = 0;
    });
    return sum + part;
#endif
}

extern "C" __global__ void __launch_bounds__(FY_FILTER_THREADS)
    ferry_stencil(const __grid_constant__ fy_stencil_argument s,
                  const __grid_constant__ Weights passed) {
    if (s.condition && !*s.condition) return;
    Window window = {s, s.weights ? static_cast<const Weight *>(s.weights) : passed.of,
                     constant_of(s)};
    for (int64_t point = int64_t{blockIdx.x} * FY_FILTER_THREADS + threadIdx.x; point < s.count;
         point += int64_t{gridDim.x} * FY_FILTER_THREADS) {
        int64_t rest = point, offset = 0;
        UNROLLED for (int a = 0; a < RANK; a++) {
            window.index[a] = rest % s.axis[a].dst_length;
            rest /= s.axis[a].dst_length;
            offset += window.index[a] * s.axis[a].dst_stride;
        }
        reinterpret_cast<Dst *>(s.dst)[offset] = to_dst(value_of(window));
    }
}
