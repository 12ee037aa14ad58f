/* What a formula's kernels share: reading and writing a group, the WIDTH elements of an array that
 * one thread takes side by side in a row.
 *
 * The generated source defines the form's constants, Index, Dst, Numbers, `evaluate`, and
 * EACH_INPUT(X), as X(array, type, access, is_index, is_invariant). */
#pragma once

#define DEVICE __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define KERNEL                                                                                     \
    extern "C" __global__ void __launch_bounds__(FY_FORMULA_THREADS) ferry_formula(                \
        const __grid_constant__ fy_grid_argument grid, const __grid_constant__ Arrays arrays,      \
        const __grid_constant__ Numbers numbers)

struct Arrays {
    fy_array_argument at[ARRAYS];
};

/* Divides `number` in place, and returns the remainder. */
DEVICE int32_t take_digit(int32_t &number, const fy_radix &radix) {
    const int32_t quotient = (__umulhi(number, radix.multiplier) + number) >> radix.shift;
    const int32_t digit = number - quotient * (int32_t)radix.length;
    number = quotient;
    return digit;
}

DEVICE int64_t take_digit(int64_t &number, const fy_radix &radix) {
    const uint64_t quotient = (uint64_t)number / (uint64_t)radix.length;
    const int64_t digit = number - quotient * radix.length;
    number = quotient;
    return digit;
}

/* Sets at[first] to at[end - 1] from the digits of a number. */
template <class Number>
DEVICE void spread(Index *at, Number number, const fy_radix *radix, int first, int end) {
    UNROLLED for (int a = first; a < end; a++) at[a] =
        a + 1 < end ? take_digit(number, radix[a]) : number;
}

DEVICE int64_t offset_of(const fy_array_argument &array, const Index *at, int first, int end) {
    int64_t offset = 0;
    UNROLLED for (int a = first; a < end; a++) offset += (Unsigned)at[a] * array.stride[a];
    return offset;
}

/* A group's first element lies at x in its row. Only those from `first` to before `end` exist. Both
 * may lie beyond the group: clamping them would meet the fault that view/convert.h describes. */
struct Span {
    Index x, first, end;

    DEVICE bool has(int e) const { return e >= first && e < end; }
    DEVICE bool is_empty() const { return end <= 0; }
    DEVICE bool is_whole(int width = WIDTH) const { return first <= 0 && end >= width; }
};

DEVICE Span span_of(Index x, Index row_length, bool is_there) {
    return {x, -x, is_there ? row_length - x : 0};
}

template <int Bytes>
struct alignas(Bytes < 4    ? 4
               : Bytes < 16 ? Bytes
                            : 16) Vector {
    uint32_t word[(Bytes + 3) / 4];
};

/* A vector's elements from `first` to before `end`. This is rare, and so is compiled only once. */
template <int Bytes, int Size>
__device__ __noinline__ Vector<Bytes> load_part(const char *at, Index first, Index end) {
    Vector<Bytes> vector = {};
    UNROLLED for (int i = 0; i < Bytes; i++) {
        if (i / Size >= first && i / Size < end)
            vector.word[i / 4] |= (uint32_t)(uint8_t)at[i] << 8 * (i % 4);
    }
    return vector;
}

/* Where an element lies in a row that joins the first ROW_AXES axes. */
DEVICE int64_t gathered_offset(const fy_grid_argument &grid, const fy_array_argument &array,
                               Index x) {
    Index at[RANK];
    spread(at, x, grid.radix, 0, ROW_AXES);
    return offset_of(array, at, 0, ROW_AXES);
}

/* Loads start in `load` and are first waited for in `align`, so that many can be in flight. An
 * element that does not exist may have any value. */
template <class T, int Access, bool IsIndex, int Width = WIDTH>
struct Group {
    static constexpr int size = sizeof(T), bytes = Width * size, words = (bytes + 3) / 4;
    static constexpr bool is_vector = Access == FY_PACKED || Access == FY_REVERSED;

    Vector<bytes> vector[2] = {};
    uint32_t beyond = 0; /* the bytes by which the group starts inside the first vector */
    T element[Width] = {};

    /* `row` is the offset of the row's first element, and `stride` that of axis 0 or its stand-in.
     */
    DEVICE void load(const fy_grid_argument &grid, const fy_array_argument &array, int64_t row,
                     int64_t stride, Span span) {
        if constexpr (is_vector) {
            const Index lowest = Access == FY_PACKED ? span.x : -(span.x + Width - 1);
            const char *at = array.data + row + (int64_t)lowest * size;
            const Index first = Access == FY_PACKED ? span.first : Width - span.end;
            const Index end = Access == FY_PACKED ? span.end : Width - span.first;
            if (span.is_empty()) return;
            if constexpr (size < 4)
                load_narrow(array, at, first, end);
            else
                load_words(at, first, end);
        } else if constexpr (Access != FY_STAGED) {
            UNROLLED for (int e = 0; e < (Access == FY_REPEATED ? 1 : Width); e++) {
                const int64_t offset = Access == FY_REPEATED ? row
                                       : Access == FY_GATHERED
                                           ? row + gathered_offset(grid, array, span.x + e)
                                           : row + span.x * stride + e * stride;
                if constexpr (IsIndex) {
                    element[e] = array.start + offset;
                } else if (Access == FY_REPEATED ? !span.is_empty() : span.has(e)) {
                    element[e] = *(const T *)(array.data + offset);
                }
            }
        }
    }

    /* A warp goes one way, since two branches that load into one register wait for each other. */
    DEVICE void load_words(const char *at, Index first, Index end) {
        const bool is_aligned = IS_ALIGNED || (uint32_t)(uint64_t)at % alignof(Vector<bytes>) == 0;
        if (__all_sync(__activemask(), is_aligned && first <= 0 && end >= Width)) {
            vector[0] = *(const Vector<bytes> *)at;
            return;
        }
        UNROLLED for (int i = 0; i < words; i++) {
            if (i * 4 / size >= first && i * 4 / size < end)
                vector[0].word[i] = ((const uint32_t *)at)[i];
        }
    }

    /* Narrow elements are too many to load singly, so a group that is not aligned takes both
     * vectors in which it lies. Only at the array's ends would those reach outside it. Low words
     * are enough to find the ends, since a false alarm costs only time. */
    DEVICE void load_narrow(const fy_array_argument &array, const char *at, Index first,
                            Index end) {
        beyond = IS_ALIGNED ? 0 : (uint32_t)(uint64_t)at % bytes;
        const uint32_t start = (uint32_t)(uint64_t)at - beyond;
        const uint32_t before = (uint32_t)(uint64_t)array.begin - start;
        const uint32_t after = start + (beyond ? 2 : 1) * bytes - (uint32_t)(uint64_t)array.end;
        if (before - 1 < 2 * bytes || after - 1 < 2 * bytes) {
            vector[0] = load_part<bytes, size>(at, first, end);
            beyond = 0;
            return;
        }
        vector[0] = *(const Vector<bytes> *)(at - beyond);
        if (beyond) vector[1] = *(const Vector<bytes> *)(at - beyond + bytes);
    }

    /* Shifts the group down into the first vector: by 8 bytes, by 4, and by the rest. */
    DEVICE void align() {
        if constexpr (is_vector && size < 4 && !IS_ALIGNED) {
            if (!beyond) return;
            uint32_t word[2 * words];
            memcpy(word, vector, sizeof word);
            UNROLLED for (int by = words / 2; by > 0; by /= 2) {
                UNROLLED for (int i = 0; i < words + by; i++) word[i] =
                    beyond & 4 * by ? word[i + by] : word[i];
            }
            UNROLLED for (int i = 0; i < words; i++) vector[0].word[i] =
                __funnelshift_r(word[i], word[i + 1], 8 * beyond);
        }
    }

    DEVICE T get(int e) const {
        if constexpr (!is_vector) {
            return element[Access == FY_REPEATED ? 0 : e];
        } else {
            const int byte = (Access == FY_PACKED ? e : Width - 1 - e) * size;
            const uint32_t *word = &vector[0].word[byte / 4];
            if constexpr (size == 1) {
                /* The compiler would shift and then mask. */
                const uint32_t value = __byte_perm(*word, 0, 0x4440 + byte % 4);
                __builtin_assume(value < 256);
                return (T)value;
            } else if constexpr (size == 2) {
                return (T)(*word >> 8 * (byte % 4));
            } else {
                T value;
                memcpy(&value, word, size);
                return value;
            }
        }
    }
};

struct Inputs {
#define DECLARE(k, T, access, is_index, is_invariant) Group<T, access, is_index> in##k;
    EACH_INPUT(DECLARE)

    DEVICE void align() {
#define ALIGN(k, ...) in##k.align();
        EACH_INPUT(ALIGN)
    }
};

template <class Dst>
DEVICE void store_group(const fy_grid_argument &grid, const fy_array_argument &dst, int64_t row,
                        Span span, const Dst *values) {
    constexpr int bytes = WIDTH * sizeof(Dst);
    if constexpr (DST_ACCESS == FY_PACKED) {
        if (dst.is_aligned && span.is_whole()) {
            Vector<bytes> vector = {};
            if constexpr (sizeof(Dst) < 4) {
                constexpr int each = 4 / sizeof(Dst), bits = 8 * sizeof(Dst);
                UNROLLED for (int e = 0; e < WIDTH; e++) vector.word[e / each] |=
                    ((uint32_t)values[e] & ((1 << bits) - 1)) << bits * (e % each);
            } else {
                memcpy(&vector, values, bytes);
            }
            *(Vector<bytes> *)(dst.data + row + (int64_t)span.x * (int)sizeof(Dst)) = vector;
            return;
        }
    }
    const int64_t stride = DST_ACCESS == FY_PACKED ? sizeof(Dst) : dst.stride[0];
    UNROLLED for (int e = 0; e < WIDTH; e++) {
        const int64_t offset = DST_ACCESS == FY_GATHERED ? gathered_offset(grid, dst, span.x + e)
                                                         : span.x * stride + e * stride;
        if (span.has(e)) *(Dst *)(dst.data + row + offset) = values[e];
    }
}

/* The elements by which a row starts inside one of dst's vectors. Groups start that much early. */
DEVICE int skew_of(const fy_array_argument &dst, int64_t row) {
    if constexpr (DST_ACCESS != FY_PACKED) return 0;
    return (uint32_t)(uint64_t)(dst.data + row) / (uint32_t)sizeof(Dst) % WIDTH;
}
