/* A few neighbouring elements in registers. */
#pragma once

#include "backend/cuda/access.cuh"

namespace fy {

FY_DEVICE int clamp(int value, int most) { return value < 0 ? 0 : value > most ? most : value; }

/* The low word of the pair, shifted right by up to 32 bits. */
FY_DEVICE uint32_t shift_words(uint32_t low, uint32_t high, uint32_t bits) {
#ifdef __CUDACC__
    return __funnelshift_rc(low, high, bits);
#else
    return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> bits);
#endif
}

FY_DEVICE uint32_t low_bytes(int count) { return shift_words(~0U, 0, 32 - 8 * clamp(count, 4)); }

template <int Bytes>
FY_DEVICE uint32_t reverse_word(uint32_t word) {
#ifdef __CUDACC__
    return __byte_perm(word, 0, Bytes == 1 ? 0x0123 : 0x1032);
#else
    return Bytes == 1 ? __builtin_bswap32(word) : word << 16 | word >> 16;
#endif
}

template <int Bytes, int Count>
struct Vector {
    static constexpr int bytes = Bytes * Count, words = (bytes + 3) / 4;
    uint32_t word[words];

    FY_DEVICE Bits<Bytes> get(int k) const {
        if constexpr (Bytes < 4)
            return static_cast<Bits<Bytes>>(word[k * Bytes / 4] >> k * Bytes % 4 * 8);
        else
            return same_bits<Bits<Bytes>>(
                *reinterpret_cast<const uint32_t(*)[Bytes / 4]>(&word[k * Bytes / 4]));
    }

    /* Elements are set in order. */
    FY_DEVICE void set(int k, Bits<Bytes> value) {
        if constexpr (Bytes < 4) {
            uint32_t &into = word[k * Bytes / 4];
            into = (k * Bytes % 4 ? into : 0) | uint32_t{value} << k * Bytes % 4 * 8;
        } else {
            memcpy(&word[k * Bytes / 4], &value, Bytes);
        }
    }

    FY_DEVICE void load_aligned(const char *at) {
        if constexpr (bytes < 4) {
            word[0] = load<bytes>(at);
        } else {
            auto whole = load<bytes>(at);
            memcpy(word, &whole, bytes);
        }
    }

    /* Reads the aligned words around the vector. */
    FY_DEVICE void load_skewed(const char *at) {
        constexpr int spare = Bytes < 4;
        uint32_t skew = spare ? low_bits(at, 4) : 0, read[words + 1] = {};
        FY_UNROLL for (int i = 0; i < words + spare; i++) read[i] = load<4>(at - skew + 4 * i);
        FY_UNROLL for (int i = 0; i < words; i++) word[i] =
            shift_words(read[i], read[i + 1], 8 * skew);
    }

    FY_DEVICE void reverse() {
        const Vector forward = *this;
        if constexpr (Bytes < 4 && bytes >= 4) {
            FY_UNROLL for (int i = 0; i < words; i++) word[i] =
                reverse_word<Bytes>(forward.word[words - 1 - i]);
        } else {
            FY_UNROLL for (int k = 0; k < Count; k++) set(k, forward.get(Count - 1 - k));
        }
    }

    /* Elements outside [begin, end) become the constant, which is repeated through its 16 bytes. */
    FY_DEVICE void keep_only(int begin, int end, const fy_element &constant) {
        const auto pattern = same_bits<Vector>(constant);
        FY_UNROLL for (int i = 0; i < words; i++) {
            uint32_t kept = 0;
            if constexpr (Bytes < 4)
                kept = low_bytes(end * Bytes - 4 * i) & ~low_bytes(begin * Bytes - 4 * i);
            else
                kept = 4 * i / Bytes >= begin && 4 * i / Bytes < end ? ~0U : 0;
            word[i] = (word[i] & kept) | (pattern.word[i] & ~kept);
        }
    }

    FY_DEVICE void store_whole(char *at) const { store<bytes>(at, same_bits<Bits<bytes>>(word)); }

    /* Stores the first or the last `count` elements, as one aligned piece for each bit of their
     * size. */
    template <int Piece = bytes / 2>
    FY_DEVICE void store_end(char *at, uint32_t count, bool is_last) const {
        if constexpr (Piece >= Bytes) {
            const uint32_t size = count * Bytes;
            const uint32_t offset = (size & (bytes - 2 * Piece)) ^ (is_last ? bytes - Piece : 0);
            if (size & Piece) store<Piece>(at + offset, piece_at<Piece>(offset));
            store_end<Piece / 2>(at, count, is_last);
        }
    }

    /* Picks a piece by selects, since an index would move the words to local memory. */
    template <int Piece>
    FY_DEVICE Bits<Piece> piece_at(uint32_t offset) const {
        if constexpr (Piece == bytes) {
            return same_bits<Bits<Piece>>(word);
        } else {
            struct Halves {
                Bits<Piece> low, high;
            };
            const auto halves = same_bits<Halves>(piece_at<2 * Piece>(offset));
            return offset & Piece ? halves.high : halves.low;
        }
    }
};

} // namespace fy
