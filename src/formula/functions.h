/* What the table of operations calls beyond <math.h>, in C that the CPU and the GPU both compile.
 * The special values are NumPy's. */
#pragma once

#include "view/convert.h"

#define FY_INFINITY fy_bits_float(0x7f800000)

typedef uint32_t fy_unsigned_I32;
typedef uint64_t fy_unsigned_I64, fy_unsigned_U64;
typedef int32_t fy_part_I32;
typedef int64_t fy_part_I64;
typedef uint64_t fy_part_U64;
typedef float fy_part_F32, fy_part_C64;
typedef double fy_part_F64, fy_part_C128;
typedef fy_C64 fy_pair_of_F32;
typedef fy_C128 fy_pair_of_F64;

FY_INLINE int fy_is_negative_I32(int32_t a) { return a < 0; }
FY_INLINE int fy_is_negative_I64(int64_t a) { return a < 0; }
FY_INLINE int fy_is_negative_U64(uint64_t a) { return 0; }

/* The least integer over -1 would trap. A CPU has vectors for dividing doubles, but not integers.
 */
FY_INLINE int32_t fy_quotient_I32(int32_t a, int32_t b) {
#ifdef __CUDA_ARCH__
    return a / b;
#else
    return (int32_t)((double)a / b); /* the types are widened wherever this could overflow */
#endif
}
FY_INLINE int64_t fy_quotient_I64(int64_t a, int64_t b) {
    return b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
}
FY_INLINE uint64_t fy_quotient_U64(uint64_t a, uint64_t b) { return a / b; }

#define FY_INTEGER_FUNCTIONS(T, U)                                                                 \
    FY_INLINE fy_##T fy_fmod_##T(fy_##T a, fy_##T b) {                                             \
        const fy_##T divisor = b == 0 ? 1 : b;                                                     \
        return (fy_##T)((U)a - (U)fy_quotient_##T(a, divisor) * (U)divisor);                       \
    }                                                                                              \
    FY_INLINE int fy_was_rounded_up_##T(fy_##T rest, fy_##T b) {                                   \
        return (rest != 0) & fy_is_negative_##T(rest ^ b);                                         \
    }                                                                                              \
    FY_INLINE fy_##T fy_floor_divide_##T(fy_##T a, fy_##T b) {                                     \
        const fy_##T quotient = fy_quotient_##T(a, b == 0 ? 1 : b);                                \
        return b == 0 ? 0 : quotient - (fy_##T)fy_was_rounded_up_##T(fy_fmod_##T(a, b), b);        \
    }                                                                                              \
    FY_INLINE fy_##T fy_remainder_##T(fy_##T a, fy_##T b) {                                        \
        const fy_##T rest = fy_fmod_##T(a, b);                                                     \
        return fy_was_rounded_up_##T(rest, b) ? rest + b : rest;                                   \
    }                                                                                              \
    FY_INLINE fy_##T fy_power_##T(fy_##T a, fy_##T b) {                                            \
        if (fy_is_negative_##T(b)) return a != 1 && a != (fy_##T)(-1) ? 0 : b & 1 ? a : 1;         \
        U result = 1;                                                                              \
        for (U base = (U)a; b > 0; b >>= 1, base *= base) result *= b & 1 ? base : 1;              \
        return (fy_##T)result;                                                                     \
    }                                                                                              \
    FY_INLINE fy_##T fy_left_shift_##T(fy_##T a, fy_##T b) {                                       \
        return (U)b < 8 * sizeof a ? (fy_##T)((U)a << b) : 0;                                      \
    }                                                                                              \
    FY_INLINE fy_##T fy_right_shift_##T(fy_##T a, fy_##T b) {                                      \
        return (U)b < 8 * sizeof a ? a >> b : (fy_##T)(0 - fy_is_negative_##T(a));                 \
    }                                                                                              \
    FY_INLINE fy_##T fy_minimum_##T(fy_##T a, fy_##T b) { return a < b ? a : b; }                  \
    FY_INLINE fy_##T fy_maximum_##T(fy_##T a, fy_##T b) { return a > b ? a : b; }

FY_INTEGER_FUNCTIONS(I32, uint32_t)
FY_INTEGER_FUNCTIONS(I64, uint64_t)
FY_INTEGER_FUNCTIONS(U64, uint64_t)

/* A NaN wins. One in `a` is kept, and one in `b` sets every bit, since gcc would not vectorise a
 * second choice. From sm_80 on, a GPU has one instruction for it in single precision. */
#define FY_EXTREME(name, T, Bits, beats)                                                           \
    FY_INLINE fy_##T fy_##name##_##T(fy_##T a, fy_##T b) {                                         \
        fy_##T best = b beats a ? b : a;                                                           \
        Bits bits = 0;                                                                             \
        memcpy(&bits, &best, sizeof bits);                                                         \
        bits |= 0 - (Bits)(b != b);                                                                \
        memcpy(&best, &bits, sizeof bits);                                                         \
        return best;                                                                               \
    }
#define FY_NATIVE_EXTREME(name, instruction)                                                       \
    FY_INLINE float fy_##name##_F32(float a, float b) {                                            \
        asm(instruction ".NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));                                \
        return a;                                                                                  \
    }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
FY_NATIVE_EXTREME(minimum, "min")
FY_NATIVE_EXTREME(maximum, "max")
#else
FY_EXTREME(minimum, F32, uint32_t, <)
FY_EXTREME(maximum, F32, uint32_t, >)
#endif
FY_EXTREME(minimum, F64, uint64_t, <)
FY_EXTREME(maximum, F64, uint64_t, >)

#define FY_REAL fy_F32
#define FY_PAIR fy_C64
#define FY_OF_REAL(name) fy_##name##_F32
#define FY_OF_PAIR(name) fy_##name##_C64
#define FY_MATH(name) name##f
#include "formula/float_functions.h"

#define FY_REAL fy_F64
#define FY_PAIR fy_C128
#define FY_OF_REAL(name) fy_##name##_F64
#define FY_OF_PAIR(name) fy_##name##_C128
#define FY_MATH(name) name
#include "formula/float_functions.h"
