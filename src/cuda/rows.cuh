/* The rows kernel: copies, converts, pads and fills where both sides share their fastest axis.
 * An item is an aligned vector of the destination, or one element. */
#pragma once

#include "cuda/access.cuh"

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

template <class Size, int Count>
class RowsItem {
    static constexpr int D = Size::dst, S = Size::src;
    static constexpr int words = (Count * S + 3) / 4;

    template <int Bytes>
    struct Elements {
        Bits<Bytes> at[Count];
    };
    struct Words {
        uint32_t at[words];
    };

    char *dst = nullptr; /* of the item's first element, which may lie before the row */
    int x = 0;           /* that element's position in the row */
    bool has_source = false;
    Words raw = {};

    FY_DEVICE void keep(const Elements<S> &elements) { memcpy(&raw, &elements, sizeof elements); }

    /* Reads the aligned words around a misaligned vector. */
    FY_DEVICE bool load_vector(const fy_rows_plan &plan, const char *at) {
        constexpr int bytes = Count * S;
        if (low_bits(at, bytes) == 0 && holds(plan.readable, at, bytes)) {
            auto vector = load<bytes>(at);
            memcpy(&raw, &vector, bytes);
            return true;
        }
        uint32_t skew = S < 4 ? low_bits(at, 4) : 0;
        constexpr int spare = S < 4;
        if (!holds(plan.readable, at - skew, 4 * (words + spare))) return false;
        uint32_t word[words + 1] = {};
        FY_UNROLL for (int i = 0; i < words + spare; i++) word[i] = load<4>(at - skew + 4 * i);
        FY_UNROLL for (int i = 0; i < words; i++) {
            raw.at[i] = static_cast<uint32_t>((uint64_t{word[i + 1]} << 32 | word[i]) >> 8 * skew);
        }
        return true;
    }

    FY_DEVICE void reverse() {
        auto forward = same_bits<Elements<S>>(raw);
        Elements<S> backward;
        FY_UNROLL for (int k = 0; k < Count; k++) backward.at[k] = forward.at[Count - 1 - k];
        keep(backward);
    }

    static FY_DEVICE Bits<S> load_element(const fy_rows_plan &plan, const char *at) {
        if (!(plan.is_misaligned & (Count == 1))) return load<S>(at);
        uint8_t bytes[S];
        FY_UNROLL for (int i = 0; i < S; i++) bytes[i] = load<1>(at + i);
        return same_bits<Bits<S>>(bytes);
    }

    FY_DEVICE void load_elements(const fy_rows_plan &plan, const char *row, int first) {
        const fy_rows_axis &axis = plan.axis[0];
        Elements<S> elements = {};
        FY_UNROLL for (int k = 0; k < Count; k++) {
            int i = first + k;
            if (!is_below(i, axis.inside)) {
                if (plan.mode == FERRY_CONSTANT) continue;
                i = fold(i, axis.inside, plan.mode);
            }
            elements.at[k] = load_element(plan, row + i * axis.stride[FY_SRC]);
        }
        keep(elements);
    }

    FY_DEVICE void load_row(const fy_rows_plan &plan, const char *row) {
        const fy_rows_axis &axis = plan.axis[0];
        int first = x - axis.before;
        bool is_constant = plan.mode == FERRY_CONSTANT;
        if (is_constant && (first >= axis.inside || first + Count <= 0 || axis.inside == 0))
            has_source = false;
        if (!has_source) return;
        if constexpr (Count > 1) {
            /* Elements beyond the row's ends may be read, since they are replaced or not stored. */
            bool flips = axis.stride[FY_SRC] == -S;
            if ((flips || axis.stride[FY_SRC] == S) &&
                (is_constant || (first >= 0 && first + Count <= axis.inside)) &&
                load_vector(plan, row + int64_t{flips ? 1 - Count - first : first} * S)) {
                if (flips) reverse();
                return;
            }
        }
        load_elements(plan, row, first);
    }

    static FY_DEVICE void store_element(const fy_rows_plan &plan, char *at, Bits<D> value) {
        if (!plan.is_misaligned) return store<D>(at, value);
        uint8_t bytes[D];
        memcpy(bytes, &value, D);
        FY_UNROLL for (int i = 0; i < D; i++) store<1>(at + i, bytes[i]);
    }

  public:
    FY_DEVICE void read(const fy_rows_plan &plan, uint32_t number) {
        uint32_t in_row = take_digit(number, plan.row_items);
        int64_t dst_offset = 0, src_offset = 0;
        has_source = true;
        FY_NO_UNROLL for (int a = 1; a < plan.rank; a++) {
            const fy_rows_axis &axis = plan.axis[a];
            int i = static_cast<int>(take_digit(number, axis.length));
            dst_offset += i * axis.stride[FY_DST];
            i -= axis.before;
            if (!is_below(i, axis.inside)) {
                has_source = plan.mode != FERRY_CONSTANT;
                i = has_source ? fold(i, axis.inside, plan.mode) : 0;
            }
            src_offset += i * axis.stride[FY_SRC];
        }
        dst = plan.data[FY_DST] + dst_offset;
        x = static_cast<int>(in_row * Count - (Count > 1 ? low_bits(dst, Count * D) / D : 0));
        dst += x * (Count > 1 ? int64_t{D} : plan.axis[0].stride[FY_DST]);
        load_row(plan, plan.data[FY_SRC] + src_offset);
    }

    template <class Convert>
    FY_DEVICE Elements<D> converted(Convert convert) const {
        auto in = same_bits<Elements<S>>(raw);
        Elements<D> out;
        FY_UNROLL for (int k = 0; k < Count; k++) out.at[k] = convert(in.at[k]);
        return out;
    }

    FY_DEVICE void write(const fy_rows_plan &plan) const {
        const fy_rows_axis &axis = plan.axis[0];
        Elements<D> out = {};
        if (has_source)
            with_conversion<Size>(plan.type, [&](auto convert) { out = converted(convert); });
        int first = x - axis.before;
        if (plan.has_border && plan.mode == FERRY_CONSTANT &&
            (!has_source || first < 0 || first + Count > axis.inside)) {
            FY_UNROLL for (int k = 0; k < Count; k++) {
                if (!has_source || !is_below(first + k, axis.inside))
                    out.at[k] = same_bits<Bits<D>>(plan.constant);
            }
        }
        int length = static_cast<int>(axis.length.value);
        if constexpr (Count == 1) {
            store_element(plan, dst, out.at[0]);
        } else if (x >= 0 && x + Count <= length) {
            store<Count * D>(dst, same_bits<Bits<Count * D>>(out));
        } else {
            FY_UNROLL for (int k = 0; k < Count; k++) {
                if (is_below(x + k, length)) store<D>(dst + k * D, out.at[k]);
            }
        }
    }
};

template <class Size, int Count>
FY_DEVICE void move_rows(const fy_rows_plan &plan, uint32_t block, uint32_t thread) {
    uint32_t first = block * (FY_ROWS_THREADS * FY_ROWS_ITEMS) + thread;
    RowsItem<Size, Count> items[FY_ROWS_ITEMS];
    /* All the loads are issued before the first store waits for one. */
    FY_UNROLL for (int i = 0; i < FY_ROWS_ITEMS; i++) {
        if (first + i * FY_ROWS_THREADS < plan.items)
            items[i].read(plan, first + i * FY_ROWS_THREADS);
    }
    FY_UNROLL for (int i = 0; i < FY_ROWS_ITEMS; i++) {
        if (first + i * FY_ROWS_THREADS < plan.items) items[i].write(plan);
    }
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
