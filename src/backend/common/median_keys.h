/* Signed integers that order values as numpy.sort does, with NaN last. NVRTC compiles this too. */
#pragma once

#include "view/convert.h"

/* Flipping a negative float's other bits makes its order that of an integer, and undoes itself. */
#define FY_FLOAT_KEYS(T, key, most)                                                                \
    typedef key fy_key_##T;                                                                        \
    FY_INLINE key fy_to_key_##T(fy_##T value) {                                                    \
        key bits = 0;                                                                              \
        memcpy(&bits, &value, sizeof bits);                                                        \
        return value != value ? (most) : bits < 0 ? bits ^ (most) : bits;                          \
    }                                                                                              \
    FY_INLINE fy_##T fy_from_key_##T(key bits) {                                                   \
        fy_##T value = 0;                                                                          \
        bits = bits < 0 ? bits ^ (most) : bits;                                                    \
        memcpy(&value, &bits, sizeof value);                                                       \
        return value;                                                                              \
    }

#define FY_INTEGER_KEYS(T, key, flipped)                                                           \
    typedef key fy_key_##T;                                                                        \
    FY_INLINE key fy_to_key_##T(fy_##T value) { return (key)value ^ (flipped); }                   \
    FY_INLINE fy_##T fy_from_key_##T(key bits) { return (fy_##T)(bits ^ (flipped)); }

FY_FLOAT_KEYS(F32, int32_t, INT32_MAX)
FY_FLOAT_KEYS(F64, int64_t, INT64_MAX)
FY_INTEGER_KEYS(I32, int32_t, 0)
FY_INTEGER_KEYS(I64, int64_t, 0)
FY_INTEGER_KEYS(U64, int64_t, INT64_MIN)

/* The mean, rounded down, with no overflow. */
#define FY_KEY_BETWEEN(low, high) (((low) >> 1) + ((high) >> 1) + ((low) & (high)&1))
