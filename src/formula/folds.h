/* How a reduction joins two partial results, in C that the CPU and the GPU both compile.
 *
 * A partial result is a value and an extra: what a compensated sum has lost, or where an extreme
 * lies. An element is a partial result too, whose extra is zero or its position. */
#pragma once

#include "formula/functions.h"

/* Knuth's two-sum, which recovers the rounding error exactly. */
FY_INLINE void fy_add_compensated(double *sum, double *lost, double x, double x_lost) {
    const double rounded = *sum + x, taken = rounded - *sum;
    *lost += (*sum - (rounded - taken)) + (x - taken) + x_lost;
    *sum = rounded;
}

/* What an infinite sum has lost is NaN. */
FY_INLINE double fy_compensated_total(double sum, double lost) {
    return fabs(sum) < FY_INFINITY ? sum + lost : sum;
}

FY_INLINE double fy_mean_F64(double sum, double count) { return sum / count; }
FY_INLINE fy_C128 fy_mean_C128(fy_C128 sum, double count) {
    return fy_make_C128(sum.re / count, sum.im / count);
}

#define FY_FOLD(NAME, T, Extra, start, extra_start, statement, Total, total)                       \
    typedef Extra fy_extra_##NAME##_##T;                                                           \
    typedef Total fy_total_##NAME##_##T;                                                           \
    FY_INLINE void fy_start_##NAME##_##T(fy_##T *value, fy_extra_##NAME##_##T *extra) {            \
        *value = start;                                                                            \
        *extra = extra_start;                                                                      \
    }                                                                                              \
    FY_INLINE void fy_join_##NAME##_##T(fy_##T *value, fy_extra_##NAME##_##T *extra, fy_##T x,     \
                                        Extra x_extra) {                                           \
        statement;                                                                                 \
    }                                                                                              \
    FY_INLINE Total fy_finish_##NAME##_##T(fy_##T value, Extra extra) { return total; }

#define FY_ZERO_PAIR fy_make_C128(0, 0)

/* clang-format off */
FY_FOLD(SUM, I64, uint8_t, 0, 0, *value = (int64_t)((uint64_t)*value + (uint64_t)x), fy_I64, value)
FY_FOLD(SUM, U64, uint8_t, 0, 0, *value += x, fy_U64, value)
FY_FOLD(SUM, F64, uint8_t, 0, 0, *value += x, fy_F64, value)
FY_FOLD(SUM, C128, uint8_t, FY_ZERO_PAIR, 0, *value = fy_cadd_C128(*value, x), fy_C128, value)
FY_FOLD(COMPENSATED_SUM, F64, double, 0, 0, fy_add_compensated(value, extra, x, x_extra),
        fy_F64, fy_compensated_total(value, extra))
FY_FOLD(COMPENSATED_SUM, C128, fy_C128, FY_ZERO_PAIR, FY_ZERO_PAIR,
        fy_add_compensated(&value->re, &extra->re, x.re, x_extra.re);
        fy_add_compensated(&value->im, &extra->im, x.im, x_extra.im),
        fy_C128, fy_make_C128(fy_compensated_total(value.re, extra.re),
                              fy_compensated_total(value.im, extra.im)))
/* clang-format on */

/* A NaN beats any number, and of equals the first wins. A GPU counts in 32 bits where it can. */
#ifndef FY_POSITION
#define FY_POSITION int64_t
#endif
#define FY_LAST_POSITION ((FY_POSITION)(~0ULL >> (65 - 8 * sizeof(FY_POSITION))))
#define FY_TAKE_IF(T, beats)                                                                       \
    const int is_nan = FY_IS_NAN_##T(x), was_nan = FY_IS_NAN_##T(*value);                          \
    const int ties = (x == *value) | (is_nan & was_nan);                                           \
    const int wins = (x beats * value) | (is_nan & !was_nan) | (ties & (x_extra < *extra));        \
    *value = wins ? x : *value;                                                                    \
    *extra = wins ? x_extra : *extra
#define FY_IS_NAN_I32(x) 0
#define FY_IS_NAN_I64(x) 0
#define FY_IS_NAN_U64(x) 0
#define FY_IS_NAN_F32(x) ((x) != (x))
#define FY_IS_NAN_F64(x) ((x) != (x))

/* Where x lies after all that has been joined, no tie can change the result. If none has then
 * beaten the start, all are equal to it, and the first is the answer. */
#define FY_LATER(NAME, T, loses)                                                                   \
    FY_INLINE void fy_join_later_##NAME##_##T(fy_##T *value, FY_POSITION *extra, fy_##T x,         \
                                              FY_POSITION position) {                              \
        const int wins = !(x loses * value) & !FY_IS_NAN_##T(*value);                              \
        *value = wins ? x : *value;                                                                \
        *extra = wins ? position : *extra;                                                         \
    }
#define FY_FOUND (extra == FY_LAST_POSITION ? 0 : extra)

#define FY_EXTREMES(T, least, greatest)                                                            \
    FY_FOLD(MIN, T, uint8_t, greatest, 0, *value = fy_minimum_##T(*value, x), fy_##T, value)       \
    FY_FOLD(MAX, T, uint8_t, least, 0, *value = fy_maximum_##T(*value, x), fy_##T, value)          \
    FY_FOLD(ARGMIN, T, FY_POSITION, greatest, FY_LAST_POSITION, FY_TAKE_IF(T, <), fy_I64,          \
            FY_FOUND)                                                                              \
    FY_FOLD(ARGMAX, T, FY_POSITION, least, FY_LAST_POSITION, FY_TAKE_IF(T, >), fy_I64, FY_FOUND)   \
    FY_LATER(ARGMIN, T, >=) FY_LATER(ARGMAX, T, <=)

FY_EXTREMES(I32, INT32_MIN, INT32_MAX)
FY_EXTREMES(I64, INT64_MIN, INT64_MAX)
FY_EXTREMES(U64, 0, UINT64_MAX)
FY_EXTREMES(F32, -FY_INFINITY, FY_INFINITY)
FY_EXTREMES(F64, -FY_INFINITY, FY_INFINITY)

/* Every fold, as X(NAME, T). */
/* clang-format off */
#define FY_EACH_EXTREME(X, T) X(MIN, T) X(MAX, T) X(ARGMIN, T) X(ARGMAX, T)
#define FY_EACH_FOLD(X)                                                                            \
    X(SUM, I64) X(SUM, U64) X(SUM, F64) X(SUM, C128)                                               \
    X(COMPENSATED_SUM, F64) X(COMPENSATED_SUM, C128)                                               \
    FY_EACH_EXTREME(X, I32) FY_EACH_EXTREME(X, I64) FY_EACH_EXTREME(X, U64)                        \
    FY_EACH_EXTREME(X, F32) FY_EACH_EXTREME(X, F64)
/* clang-format on */
