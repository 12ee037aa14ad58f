/* The rule for converting one element, in C that the CPU and the GPU both compile.
 *
 * A value is first read into a wide class that holds it exactly, so that it is rounded once. */
#pragma once

#include <ferry/ferry.h>
#include <math.h>
#include <string.h>

#if defined(__CUDACC_RTC__)
/* NVRTC spends no time on a template that nothing calls. */
#define FY_INLINE                                                                                  \
    template <int = 0>                                                                             \
    static __device__ __forceinline__
#elif defined(__CUDACC__)
#define FY_INLINE static __host__ __device__ __forceinline__
#else
#define FY_INLINE static inline __attribute__((always_inline))
#endif

FY_INLINE uint32_t fy_float_bits(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FY_INLINE float fy_bits_float(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* ---- 16-bit floats. These have no branches, so that the CPU's loops vectorise -----------------
 */

FY_INLINE float fy_half_to_float(uint16_t half) {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
#else
    uint32_t magnitude = half & 0x7fffU, shifted = magnitude << 13;
    uint32_t normal = shifted + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    uint32_t subnormal = fy_float_bits((float)(int32_t)magnitude * 0x1p-24F);
    return fy_bits_float((magnitude < 0x400 ? subnormal : normal) | (half & 0x8000U) << 16);
#endif
}

FY_INLINE uint16_t fy_float_to_half(float value) {
#ifdef __CUDA_ARCH__
    uint16_t half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
#else
    uint32_t bits = fy_float_bits(value), magnitude = bits & 0x7fffffffU;
    uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    /* Floats from 0.5 to 1 are spaced as subnormal halves are, so the addition rounds. */
    uint32_t subnormal = fy_float_bits(fy_bits_float(magnitude) + 0.5F) - fy_float_bits(0.5F);
    uint32_t half = magnitude < 113U << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
    return (uint16_t)((magnitude > 0x7f800000 ? 0x7fff : half | (bits >> 16 & 0x8000)));
#endif
}

FY_INLINE uint16_t fy_float_to_bfloat(float value) {
    uint32_t bits = fy_float_bits(value);
    return (uint16_t)(value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/* Rounding to odd records in the last bit that something was lost, so a second rounding to fewer
 * bits is still correct. */
FY_INLINE float fy_odd_float(double value) {
    float nearest = (float)value;
    uint32_t bits = fy_float_bits(nearest) - (fabs((double)nearest) > fabs(value));
    return fy_bits_float(bits | ((double)nearest != value));
}

FY_INLINE double fy_odd_double(uint64_t value) {
    const uint64_t lost = 0x7ff;
    return (double)(value >> 53 ? (value | ((value & lost) + lost)) & ~lost : value);
}

/* ---- Reading: fy_T is the stored form of FERRY_T ----------------------------------------------
 */

#define FY_READER(T, stored, wide, expression)                                                     \
    typedef stored fy_##T;                                                                         \
    FY_INLINE wide fy_read_##T(stored v) { return expression; }

FY_READER(BOOL, uint8_t, int32_t, v != 0)
FY_READER(I8, int8_t, int32_t, v)
FY_READER(U8, uint8_t, int32_t, v)
FY_READER(I16, int16_t, int32_t, v)
FY_READER(U16, uint16_t, int32_t, v)
FY_READER(I32, int32_t, int32_t, v)
FY_READER(U32, uint32_t, int64_t, v)
FY_READER(I64, int64_t, int64_t, v)
FY_READER(U64, uint64_t, uint64_t, v)
FY_READER(F16, uint16_t, float, fy_half_to_float(v))
FY_READER(BF16, uint16_t, float, fy_bits_float((uint32_t)v << 16))
FY_READER(F32, float, float, v)
FY_READER(F64, double, double, v)
FY_READER(C64, ferry_c64, ferry_c64, v)
FY_READER(C128, ferry_c128, ferry_c128, v)

/* ---- Writing: fy_T_from_WIDE ------------------------------------------------------------------
 */

#define FY_WRITER(T, wide, expression)                                                             \
    FY_INLINE fy_##T fy_##T##_from_##wide(wide v) { return expression; }

#define FY_WRITERS(T, expression)                                                                  \
    FY_WRITER(T, int32_t, expression)                                                              \
    FY_WRITER(T, int64_t, expression)                                                              \
    FY_WRITER(T, uint64_t, expression)                                                             \
    FY_WRITER(T, float, expression)                                                                \
    FY_WRITER(T, double, expression)

/* ptxas 13.0 turns a clamp at a constant 0 into VIMNMX.RELU, and can then get a test of its result
 * backwards on sm_90. Formulas come in too many shapes to test for that, so their 0 is hidden. */
#ifdef __CUDACC_RTC__
__constant__ int32_t fy_hidden_zero;
#define FY_LEAST(bound) ((bound) == 0 ? fy_hidden_zero : (bound))
#else
#define FY_LEAST(bound) (bound)
#endif

#define FY_SIGNED_WRITER(T, wide, low, high, wide_low, wide_high)                                  \
    FY_INLINE fy_##T fy_##T##_from_##wide(wide v) {                                                \
        const wide least =                                                                         \
            (wide)FY_LEAST((int64_t)(low) > (wide_low) ? (int64_t)(low) : (wide_low));             \
        const wide most = (wide)((uint64_t)(high) < (wide_high) ? (uint64_t)(high) : (wide_high)); \
        const wide raised = v < least ? least : v, clamped = raised > most ? most : raised;        \
        return (fy_##T)clamped;                                                                    \
    }

/* Adding the number just below a half, and truncating, rounds halves away from zero. */
#define FY_ROUNDING_WRITER(T, wide, low, high, nearly_half)                                        \
    FY_INLINE fy_##T fy_##T##_from_##wide(wide v) {                                                \
        wide moved = v + (v < 0 ? -(nearly_half) : (nearly_half));                                 \
        wide above = moved > (wide)(low) ? moved : v != v ? 0 : (wide)(low);                       \
        return above >= (wide)(high) ? (fy_##T)(high) : (fy_##T)above;                             \
    }

#define FY_INTEGER_WRITERS(T, low, high)                                                           \
    FY_SIGNED_WRITER(T, int32_t, low, high, INT32_MIN, INT32_MAX)                                  \
    FY_SIGNED_WRITER(T, int64_t, low, high, INT64_MIN, INT64_MAX)                                  \
    FY_WRITER(T, uint64_t, (fy_##T)(v < (uint64_t)(high) ? v : (uint64_t)(high)))                  \
    FY_ROUNDING_WRITER(T, float, low, high, 0x1.fffffep-2F)                                        \
    FY_ROUNDING_WRITER(T, double, low, high, 0x1.fffffffffffffp-2)

FY_WRITERS(BOOL, v != 0)
FY_INTEGER_WRITERS(I8, INT8_MIN, INT8_MAX)
FY_INTEGER_WRITERS(U8, 0, UINT8_MAX)
FY_INTEGER_WRITERS(I16, INT16_MIN, INT16_MAX)
FY_INTEGER_WRITERS(U16, 0, UINT16_MAX)
FY_INTEGER_WRITERS(I32, INT32_MIN, INT32_MAX)
FY_INTEGER_WRITERS(U32, 0, UINT32_MAX)
FY_INTEGER_WRITERS(I64, INT64_MIN, INT64_MAX)
FY_INTEGER_WRITERS(U64, 0, UINT64_MAX)
FY_WRITERS(F32, (float)v)
FY_WRITERS(F64, (double)v)

/* An integer that a float cannot hold exactly is infinite as a half. */
FY_WRITER(F16, int32_t, fy_float_to_half((float)v))
FY_WRITER(F16, int64_t, fy_float_to_half((float)v))
FY_WRITER(F16, uint64_t, fy_float_to_half((float)v))
FY_WRITER(F16, float, fy_float_to_half(v))
FY_WRITER(F16, double, fy_float_to_half(fy_odd_float(v)))

FY_WRITER(BF16, float, fy_float_to_bfloat(v))
FY_WRITER(BF16, double, fy_float_to_bfloat(fy_odd_float(v)))
FY_WRITER(BF16, uint64_t, fy_BF16_from_double(fy_odd_double(v)))
FY_WRITER(BF16, int64_t,
          (fy_BF16)(fy_BF16_from_uint64_t(v < 0 ? 0 - (uint64_t)v : (uint64_t)v) | (v < 0) << 15))
FY_WRITER(BF16, int32_t,
          v > -(1 << 24) && v < 1 << 24 ? fy_float_to_bfloat((float)v) : fy_BF16_from_double(v))

#define FY_COMPLEX_WRITERS(T, part)                                                                \
    FY_INLINE fy_##T fy_make_##T(part re, part im) {                                               \
        fy_##T value = {re, im};                                                                   \
        return value;                                                                              \
    }                                                                                              \
    FY_WRITERS(T, fy_make_##T((part)v, 0))                                                         \
    FY_WRITER(T, ferry_c64, fy_make_##T((part)v.re, (part)v.im))                                   \
    FY_WRITER(T, ferry_c128, fy_make_##T((part)v.re, (part)v.im))

FY_COMPLEX_WRITERS(C64, float)
FY_COMPLEX_WRITERS(C128, double)

/* ---- Every allowed pair, as X(to, from, wide) -------------------------------------------------
 */

#define FY_CONVERT(to, from, wide, value) fy_##to##_from_##wide(fy_read_##from(value))

/* clang-format off */
#define FY_EACH_TARGET(X, from, wide)                                                              \
    X(BOOL, from, wide) X(I8, from, wide) X(U8, from, wide) X(I16, from, wide) X(U16, from, wide)  \
    X(I32, from, wide) X(U32, from, wide) X(I64, from, wide) X(U64, from, wide) X(F16, from, wide) \
    X(BF16, from, wide) X(F32, from, wide) X(F64, from, wide) X(C64, from, wide) X(C128, from, wide)

#define FY_EACH_CONVERSION(X)                                                                      \
    FY_EACH_TARGET(X, BOOL, int32_t) FY_EACH_TARGET(X, I8, int32_t) FY_EACH_TARGET(X, U8, int32_t) \
    FY_EACH_TARGET(X, I16, int32_t) FY_EACH_TARGET(X, U16, int32_t)                                \
    FY_EACH_TARGET(X, I32, int32_t) FY_EACH_TARGET(X, U32, int64_t)                                \
    FY_EACH_TARGET(X, I64, int64_t) FY_EACH_TARGET(X, U64, uint64_t)                               \
    FY_EACH_TARGET(X, F16, float) FY_EACH_TARGET(X, BF16, float)                                   \
    FY_EACH_TARGET(X, F32, float) FY_EACH_TARGET(X, F64, double)                                   \
    X(C128, C64, ferry_c64) X(C64, C128, ferry_c128)
/* clang-format on */
