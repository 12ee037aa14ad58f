/* An affine map's kernel. Each thread steps along one axis of dst, and finds anew only the taps of
 * those axes of src that move with it. Indices are summed in double precision and in SciPy's order,
 * so that the same ones lie on a bound, in any block. */
#pragma once

#include "backend/common/taps.h"
#include "backend/cuda/filter/common.cuh"

constexpr int COLUMNS = WARP_COLUMNS * COLUMN_WARPS, ROWS = FY_FILTER_THREADS / COLUMNS;

DEVICE constexpr int taps_of(int axis) { return TAPS >> 8 * axis & 0xff; }
DEVICE constexpr bool has_term(int axis, int dst_axis) {
    return dst_axis < RANK && TERMS >> (8 * axis + dst_axis) & 1;
}

/* Of all the axes below this one. */
DEVICE constexpr int count_taps(int axis) {
    return axis == 0 ? 1 : taps_of(axis - 1) * count_taps(axis - 1);
}

struct Taps {
    Index offset[4];
    Work weight[4];
    unsigned outside; /* a bit for each tap that is the constant */
    bool is_beyond;   /* so that the result is the constant */
};

/* Near a border, where each tap must be folded. */
template <int COUNT>
DEVICE void fold_taps(Taps *taps, const fy_source_axis &axis, ferry_mode mode, double x) {
    const double last = double(axis.length - 1), margin = double(axis.margin);
    taps->is_beyond = IS_BOUNDED ? !(x >= 0 && x <= last)
                                 : IS_CONSTANT && (x < -2 - margin || x > last + margin + 2);
    if (taps->is_beyond) return;
    const int64_t first = fy_first_tap(&axis, mode, x, COUNT);
    FERRY_ROLLED_ for (int k = 0; k < COUNT; k++) {
        const int64_t position = fy_position_of(&axis, mode, first + k);
        taps->outside |= unsigned{position < 0} << k;
        UNROLLED for (int i = 0; i < COUNT; i++) if (i == k) taps->offset[i] =
            position < 0 ? 0 : Index(position * axis.stride);
    }
}

template <int AXIS>
DEVICE void find_taps(Taps *taps, const fy_resampling &r, const double *index) {
    constexpr int COUNT = taps_of(AXIS);
    const fy_source_axis &axis = r.source[AXIS];
    double x = axis.shift;
    UNROLLED for (int b = 0; b < RANK; b++) if (has_term(AXIS, b)) x += index[b] * axis.row[b];
    taps->outside = 0;
    taps->is_beyond = false;
    if (x >= axis.inner[0] && x < axis.inner[1]) {
        const Index first = Index(fy_whole_index(x, COUNT)) - Index(axis.first) - (COUNT == 4);
        UNROLLED for (int k = 0; k < COUNT; k++) taps->offset[k] = (first + k) * Index(axis.stride);
    } else {
        x = fy_finite_index(x);
        fold_taps<COUNT>(taps, axis, r.mode, x);
    }
    Work *w = taps->weight;
    if constexpr (COUNT == 2) w[1] = Work(x - floor(x));
    if constexpr (COUNT == 4)
        FY_SET_CUBIC_WEIGHTS(Work, w[0], w[1], w[2], w[3], Work(x - floor(x)));
}

template <bool MOVES, int AXIS = 0>
DEVICE void find_all_taps(Taps *taps, const fy_resampling &r, const double *index) {
    if constexpr (AXIS < RANK) {
        if constexpr (has_term(AXIS, AXIS_Z) == MOVES) find_taps<AXIS>(&taps[AXIS], r, index);
        find_all_taps<MOVES, AXIS + 1>(taps, r, index);
    }
}

/* Interpolates along this axis and all later ones. */
template <int AXIS>
DEVICE Work mix(const Taps *taps, const Src *src, Index offset, bool is_outside, Work constant) {
    if constexpr (AXIS == RANK) {
        const Work value = to_work(__ldg(src + offset));
        return IS_CONSTANT && is_outside ? constant : value;
    } else {
        const Taps &own = taps[AXIS];
        const auto at = [&](int k) {
            return mix<AXIS + 1>(taps, src, offset + own.offset[k],
                                 is_outside || own.outside >> k & 1, constant);
        };
        constexpr int COUNT = taps_of(AXIS);
        constexpr int UNROLLING = count_taps(RANK) / count_taps(AXIS) > 64 ? 1 : COUNT;
        Work sum = 0;
#pragma unroll UNROLLING
        for (int k = 0; k < COUNT; k++) {
            const Work value = at(k), upper = own.weight[1];
            if (COUNT == 4) sum = multiply_add(own.weight[k], value, sum);
            /* A NaN or an infinity must not show through a weight of 0. */
            else if (k == 0)
                sum = value;
            else
                sum = upper != 0 ? multiply_add(upper, value, (1 - upper) * sum) : sum;
        }
        return sum;
    }
}

DEVICE Dst value_at(const Taps *taps, const fy_resampling &r) {
    const Src *src = reinterpret_cast<const Src *>(r.src);
    bool is_constant = false;
    Index offset = 0;
    UNROLLED for (int a = 0; a < RANK; a++) {
        is_constant |= taps[a].is_beyond || (taps_of(a) == 1 && IS_CONSTANT && taps[a].outside);
        offset += taps[a].offset[0];
    }
    /* The offsets are valid even then, and with no branch several steps' loads can be in flight. */
    if (is_constant && TOGETHER == 1) return to_dst_from_double(r.value);
    /* The nearest element is copied, so that a 64-bit label keeps all its bits. */
    const Dst value = count_taps(RANK) == 1 ? to_dst_from_src(__ldg(src + offset))
                                            : to_dst(mix<0>(taps, src, 0, false, Work(r.value)));
    return is_constant ? to_dst_from_double(r.value) : value;
}

extern "C" __global__ void __launch_bounds__(FY_FILTER_THREADS)
    ferry_affine(const __grid_constant__ fy_resampling r) {
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int column = warp % COLUMN_WARPS * WARP_COLUMNS + lane % WARP_COLUMNS;
    const int row = warp / COLUMN_WARPS * (32 / WARP_COLUMNS) + lane / WARP_COLUMNS;
    Dst *dst = reinterpret_cast<Dst *>(r.dst);
    double index[RANK];
    int steps = 1;
    UNROLLED for (int a = 0; a < RANK; a++) {
        const int64_t block = position_of_block(r.digit[a]);
        const int64_t own = a == AXIS_X   ? block * COLUMNS + column
                            : a == AXIS_Y ? block * ROWS + row
                            : a == AXIS_Z ? block * STEPS
                                          : block;
        if (own >= r.target[a].length) return;
        if (a == AXIS_Z) steps = min(r.target[a].length - own, int64_t{STEPS});
        index[a] = double(own + r.target[a].first);
        dst += own * r.target[a].stride;
    }
    Taps kept[RANK] = {};
    find_all_taps<false>(kept, r, index);
    FERRY_ROLLED_ for (int step = 0; step < steps; step += TOGETHER) {
        Taps taps[TOGETHER][RANK];
        Dst values[TOGETHER];
        UNROLLED for (int i = 0; i < TOGETHER; i++) {
            UNROLLED for (int a = 0; a < RANK; a++) taps[i][a] = kept[a];
            find_all_taps<true>(taps[i], r, index);
            /* A step past the end repeats the last, since src may hold no more. */
            if constexpr (AXIS_Z < RANK) index[AXIS_Z] += step + i + 1 < steps ? 1.0 : 0.0;
        }
        UNROLLED for (int i = 0; i < TOGETHER; i++) values[i] = value_at(taps[i], r);
        UNROLLED for (int i = 0; i < TOGETHER; i++) {
            if (step + i < steps) *dst = values[i];
            if constexpr (AXIS_Z < RANK) dst += r.target[AXIS_Z].stride;
        }
    }
}
