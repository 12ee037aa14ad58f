/* The rows kernel: copies, converts, pads and fills where both sides share their fastest axis.
 * A thread takes a few items of one row. An item is an aligned vector of the destination, or one
 * element. */
#pragma once

#include "backend/cuda/vector.cuh"

namespace fy {

/* Where a position outside the source takes its value from, in any mode but the constant one. */
FY_DEVICE int fold(int i, int length, ferry_mode mode) {
    if (mode == FERRY_EDGE || length == 1) return i < 0 ? 0 : length - 1;
    int turn = mode == FERRY_REFLECT ? 2 * length - 2 : 2 * length - 1;
    int period = mode == FERRY_WRAP ? length : turn + (mode == FERRY_SYMMETRIC);
    i %= period;
    if (i < 0) i += period;
    return i < length ? i : turn - i;
}

FY_DEVICE bool is_below(int i, int length) {
    return static_cast<uint32_t>(i) < static_cast<uint32_t>(length);
}

struct Row {
    char *dst;
    const char *src;
    int inside; /* elements that the source gives; 0 in a row of a constant border */
};

FY_DEVICE void step_along(const fy_rows_plan &plan, const fy_rows_axis &axis, int i, Row &row) {
    row.dst += i * axis.stride[FY_DST];
    i -= axis.before;
    if (!is_below(i, axis.inside)) {
        if (plan.mode == FERRY_CONSTANT) row.inside = 0;
        i = plan.mode == FERRY_CONSTANT ? 0 : fold(i, axis.inside, plan.mode);
    }
    row.src += i * axis.stride[FY_SRC];
}

FY_DEVICE Row locate_row(const fy_rows_plan &plan, uint32_t number) {
    Row row = {plan.data[FY_DST], plan.data[FY_SRC], plan.axis[0].inside};
    /* The first two are spelt out, so that their parameters are operands and not loads. */
    FY_UNROLL for (int a = 1; a < 3; a++) {
        if (a < plan.rank)
            step_along(plan, plan.axis[a],
                       static_cast<int>(take_digit(number, plan.axis[a].length)), row);
    }
    FY_NO_UNROLL for (int a = 3; a < plan.rank; a++) {
        step_along(plan, plan.axis[a], static_cast<int>(take_digit(number, plan.axis[a].length)),
                   row);
    }
    return row;
}

template <int Bytes>
FY_DEVICE Bits<Bytes> load_bytes(const char *at) {
    uint8_t bytes[Bytes];
    FY_UNROLL for (int i = 0; i < Bytes; i++) bytes[i] = load<1>(at + i);
    return same_bits<Bits<Bytes>>(bytes);
}

template <int Bytes>
FY_DEVICE void store_bytes(char *at, Bits<Bytes> value) {
    uint8_t bytes[Bytes];
    memcpy(bytes, &value, Bytes);
    FY_UNROLL for (int i = 0; i < Bytes; i++) store<1>(at + i, bytes[i]);
}

/* Any element of a row, in any mode and at any address. */
template <class Size>
FY_DEVICE void move_element(const fy_rows_plan &plan, const Row &row, int x) {
    const fy_rows_axis &axis = plan.axis[0];
    auto value = same_bits<Bits<Size::dst>>(plan.constant);
    int i = x - axis.before;
    if (is_below(i, row.inside) || plan.mode != FERRY_CONSTANT) {
        if (!is_below(i, row.inside)) i = fold(i, row.inside, plan.mode);
        const char *from = row.src + i * axis.stride[FY_SRC];
        auto bits = plan.is_misaligned ? load_bytes<Size::src>(from) : load<Size::src>(from);
        with_conversion<Size>(plan.type, [&](auto convert) { value = convert(bits); });
    }
    char *to = row.dst + x * axis.stride[FY_DST];
    plan.is_misaligned ? store_bytes<Size::dst>(to, value) : store<Size::dst>(to, value);
}

/* One thread's items. They lie whole vectors apart, so they all have the same alignment. */
template <class Size, int Count>
struct RowItems {
    static constexpr int D = Size::dst, S = Size::src, items = FY_ROWS_ITEMS;
    using In = Vector<S, Count>;
    using Out = Vector<D, Count>;

    const fy_rows_plan &plan;
    const Row row;
    const int x, step; /* the first item's position in the row, which may be negative */

    FY_DEVICE int length() const { return static_cast<int>(plan.axis[0].length.value); }
    FY_DEVICE int first(int item) const { return x + item * step - plan.axis[0].before; }
    FY_DEVICE bool is_inside(int item) const {
        return first(item) >= 0 && first(item) + Count <= row.inside;
    }
    FY_DEVICE bool has_source(int item) const {
        return row.inside > 0 && is_below(first(item) + Count - 1, row.inside + Count - 1);
    }

    /* Whether whole vectors can be read. Elements beyond the row's ends are later dropped, but
     * they must lie within the source. */
    FY_DEVICE bool reads_vectors() const {
        constexpr int margin = In::bytes + 8;
        const int64_t stride = plan.axis[0].stride[FY_SRC];
        const int begin = clamp(first(0), row.inside), end = clamp(first(items - 1), row.inside);
        const char *lowest = row.src + (stride < 0 ? -end : begin) * int64_t{S};
        return Count > 1 && (stride == S || stride == -S) &&
               holds(plan.readable, lowest - margin, int64_t{end - begin + 1} * S + 2 * margin);
    }

    /* Returns a bit for each item that is left to move_element. */
    FY_DEVICE uint32_t read(In (&in)[items]) const {
        const int64_t stride = plan.axis[0].stride[FY_SRC], item_stride = step * stride;
        const char *from = row.src + first(0) * stride;
        const char *lowest = stride < 0 ? from - (Count - 1) * S : from;
        const bool whole = reads_vectors(), takes_ends = whole && plan.mode == FERRY_CONSTANT;
        uint32_t loaded = 0, left = 0;
        FY_UNROLL for (int i = 0; i < items; i++) {
            if (takes_ends ? has_source(i) : is_inside(i))
                loaded |= 1 << i;
            else if (plan.mode != FERRY_CONSTANT || has_source(i))
                left |= 1 << i;
        }
        if (!whole) {
            FY_UNROLL for (int i = 0; i < items; i++) {
                if (!(loaded >> i & 1)) continue;
                FY_UNROLL for (int k = 0; k < Count; k++) in[i].set(
                    k, load<S>(from + i * item_stride + k * stride));
            }
            return left;
        }
        if (low_bits(lowest, In::bytes) == 0) {
            FY_UNROLL for (int i = 0; i < items; i++) {
                if (loaded >> i & 1) in[i].load_aligned(lowest + i * item_stride);
            }
        } else {
            FY_UNROLL for (int i = 0; i < items; i++) {
                if (loaded >> i & 1) in[i].load_skewed(lowest + i * item_stride);
            }
        }
        if (stride < 0) {
            FY_UNROLL for (int i = 0; i < items; i++) in[i].reverse();
        }
        return left;
    }

    FY_DEVICE void convert_all(const In (&in)[items], Out (&out)[items]) const {
        if constexpr (!Size::converts) {
            FY_UNROLL for (int i = 0; i < items; i++) out[i] = in[i];
        } else {
            with_conversion<Size>(plan.type, [&](auto convert) {
                FY_UNROLL for (int i = 0; i < items; i++) {
                    FY_UNROLL for (int k = 0; k < Count; k++) out[i].set(k, convert(in[i].get(k)));
                }
            });
        }
    }

    FY_DEVICE void write(Out (&out)[items], uint32_t left) const {
        const int64_t stride = Count > 1 ? D : plan.axis[0].stride[FY_DST];
        char *to = row.dst + x * stride;
        FY_UNROLL for (int i = 0; i < items; i++, to += step * stride) {
            const int at = x + i * step;
            if (at <= -Count || at >= length() || left >> i & 1) continue;
            if (plan.has_border && (first(i) + Count > row.inside || row.inside == 0 ||
                                    (first(i) < 0 && plan.axis[0].before > 0)))
                out[i].keep_only(clamp(-first(i), Count), clamp(row.inside - first(i), Count),
                                 plan.constant);
            if (Count == 1 || (at >= 0 && at + Count <= length()))
                out[i].store_whole(to);
            else /* a row is too long to have both its ends in one vector */
                out[i].store_end(to, at < 0 ? Count + at : length() - at, at < 0);
        }
    }

    FY_DEVICE void move() const {
        uint32_t left = (1 << items) - 1;
        if (!plan.is_misaligned) {
            In in[items] = {};
            Out out[items] = {};
            left = row.inside > 0 ? read(in) : 0;
            if (row.inside > 0) convert_all(in, out);
            write(out, left);
        }
        FY_NO_UNROLL for (int at = x; left; left >>= 1, at += step) {
            FY_NO_UNROLL for (int k = 0; k < (left & 1 ? Count : 0); k++) {
                if (is_below(at + k, length())) move_element<Size>(plan, row, at + k);
            }
        }
    }
};

template <class Size, int Count>
FY_DEVICE void move_rows(const fy_rows_plan &plan, uint32_t block, uint32_t thread) {
    uint32_t number = block * FY_ROWS_THREADS + thread;
    if (number >= plan.threads) return;
    const uint32_t column = take_digit(number, plan.row_threads);
    const Row row = locate_row(plan, number);
    const uint32_t early = Count > 1 ? low_bits(row.dst, plan.start_bytes) / Size::dst : 0;
    RowItems<Size, Count>{plan, row, static_cast<int>(column * Count - early),
                          static_cast<int>(plan.row_threads.value * Count)}
        .move();
}

/* Calls `body` with the plan's Sizes, and the number of elements in its items. */
template <class Body>
void with_rows_kernel(const fy_rows_plan &plan, Body body) {
    with_sizes(plan.type, [&](auto size) {
        using Size = decltype(size);
        constexpr int count = FY_VECTOR_BYTES / (Size::dst > Size::src ? Size::dst : Size::src);
        if (plan.has_vectors) return body(size, std::integral_constant<int, count>{});
        body(size, std::integral_constant<int, 1>{});
    });
}

} // namespace fy
