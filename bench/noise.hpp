// Sources hold noise that depends only on the address, so a result can be checked wherever it
// lives, element by element, with no code of Ferry's.
#pragma once

#include <cmath>
#include <cstring>
#include <ferry/ferry.h>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__ inline
#else
#define ANYWHERE inline
#endif

// The eight bytes at this aligned address. Read as floats, they are all normal numbers.
ANYWHERE uint64_t noise_word(uintptr_t address) {
    uint64_t z = address * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 29) * 0xbf58476d1ce4e5b9U;
    return ((z ^ z >> 32) & 0x80ffffff80ffffffU) | 0x4000000040000000U;
}

// A copy, or a pad with zeros after the source. Elements are aligned to their size.
struct Expectation {
    ferry_view dst, src;
    int size;
};

template <class T>
ANYWHERE T as(uint64_t bits) {
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// For the conversions that the benchmarks make.
ANYWHERE double number_in(uint64_t bits, ferry_dtype dtype) {
    switch (dtype) {
    case FERRY_U8: return as<uint8_t>(bits);
    case FERRY_I16: return as<int16_t>(bits);
    case FERRY_I32: return as<int32_t>(bits);
    case FERRY_F32: return as<float>(bits);
    default: return as<double>(bits);
    }
}

ANYWHERE bool holds_converted(const char *at, ferry_dtype dtype, double value) {
    if (dtype == FERRY_F64) return *reinterpret_cast<const double *>(at) == value;
    if (dtype == FERRY_F32)
        return *reinterpret_cast<const float *>(at) == static_cast<float>(value);
    return *reinterpret_cast<const int16_t *>(at) == fmin(fmax(round(value), -32768.0), 32767.0);
}

ANYWHERE bool is_right(const Expectation &e, const char *at, uintptr_t from, bool is_padding) {
    for (int done = 0; done < e.size; done += 8) {
        uint64_t bits = is_padding ? 0 : noise_word((from + done) / 8 * 8) >> from % 8 * 8;
        if (e.dst.dtype != e.src.dtype)
            return holds_converted(at, e.dst.dtype, number_in(bits, e.src.dtype));
        for (int i = 0; i < 8 && i < e.size; i++)
            if (at[done + i] != static_cast<char>(bits >> 8 * i)) return false;
    }
    return true;
}

// Checks `count` elements along the last axis, or fewer at its end. Pieces are numbered through
// the whole of dst.
ANYWHERE bool piece_is_right(const Expectation &e, int64_t piece, int64_t count) {
    const int last = e.dst.shape.rank - 1;
    const int64_t length = e.dst.shape.dim[last], per_row = (length + count - 1) / count;
    const char *row = static_cast<const char *>(e.dst.data);
    auto from = reinterpret_cast<uintptr_t>(e.src.data);
    bool is_padding = false;
    int64_t rest = piece / per_row;
    for (int a = last - 1; a >= 0; rest /= e.dst.shape.dim[a--]) {
        int64_t i = rest % e.dst.shape.dim[a];
        row += i * e.dst.stride[a];
        from += i * e.src.stride[a];
        is_padding |= i >= e.src.shape.dim[a];
    }
    bool all_right = true;
    for (int64_t i = piece % per_row * count; count > 0 && i < length; i++, count--)
        all_right &= is_right(e, row + i * e.dst.stride[last], from + i * e.src.stride[last],
                              is_padding || i >= e.src.shape.dim[last]);
    return all_right;
}

void write_noise_on_gpu(void *memory, int64_t bytes);
bool is_right_on_gpu(const Expectation &e, int64_t elements);
