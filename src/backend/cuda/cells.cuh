/* The cells kernel: copies, converts, pads and fills where runs are too short for vectors. A warp
 * takes neighbouring elements across the gaps, and each thread steps along a longer axis. */
#pragma once

#include "backend/cuda/rows.cuh"

namespace fy {

/* L2 must read a sector that is written only in part. Asking early takes a third off the time. */
FY_DEVICE void prefetch([[maybe_unused]] const char *at) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
#endif
}

template <class Size>
FY_DEVICE void move_cells(const fy_rows_plan &plan, uint32_t block, uint32_t thread) {
    constexpr int items = FY_CELL_ITEMS(Size::dst > Size::src ? Size::dst : Size::src);
    uint32_t number = block * FY_ROWS_THREADS + thread;
    if (number >= plan.threads) return;
    const uint32_t in_cell = take_digit(number, plan.cell);
    const auto x = static_cast<int>(take_digit(number, plan.row_threads));
    const Row row = locate_row(plan, number * plan.cell.value + in_cell);
    const fy_rows_axis &axis = plan.axis[0];
    const auto step = static_cast<int>(plan.row_threads.value);
    const auto length = static_cast<int>(axis.length.value);
    const int64_t *stride = plan.item_stride;

    auto for_destinations = [&](auto body) {
        char *to = row.dst + x * axis.stride[FY_DST];
        FY_UNROLL for (int i = 0, at = x; i < items; i++, at += step, to += stride[FY_DST]) {
            if (at < length) body(to, i);
        }
    };
    if (plan.writes_parts) for_destinations([](char *to, int) { prefetch(to); });

    Bits<Size::src> in[items] = {};
    const char *from = row.src + (x - axis.before) * axis.stride[FY_SRC];
    FY_UNROLL for (int i = 0, at = x - axis.before; i < items; i++, at += step) {
        if (is_below(at, row.inside)) in[i] = load<Size::src>(from);
        from += stride[FY_SRC];
    }
    Bits<Size::dst> out[items] = {};
    with_conversion<Size>(plan.type, [&](auto convert) {
        FY_UNROLL for (int i = 0; i < items; i++) out[i] = convert(in[i]);
    });
    if (plan.has_border) {
        const auto constant = same_bits<Bits<Size::dst>>(plan.constant);
        FY_UNROLL for (int i = 0, at = x - axis.before; i < items; i++, at += step) {
            if (!is_below(at, row.inside)) out[i] = constant;
        }
    }
    for_destinations([&](char *to, int i) { store<Size::dst>(to, out[i]); });
    if (plan.mode == FERRY_CONSTANT) return;
    FY_NO_UNROLL for (int at = x; at < length; at += step) {
        if (!is_below(at - axis.before, row.inside)) move_element<Size>(plan, row, at);
    }
}

} // namespace fy
