/* Roots of unity, in double precision. */
#pragma once

#include <ferry/ferry.h>
#include <math.h>

/* exp(-2 pi i k / n), whose sine and cosine are taken within an eighth of a turn. */
static inline ferry_c128 fy_root(int64_t k, int64_t n) {
    const int64_t quarters = (8 * k + n) / (2 * n);
    const double angle = M_PI_2 * (double)(4 * k - quarters * n) / (double)n;
    const double turned[] = {cos(angle), -sin(angle), -cos(angle), sin(angle)};
    return (ferry_c128){turned[quarters % 4], turned[(quarters + 1) % 4]};
}

static inline ferry_c128 fy_times(ferry_c128 a, ferry_c128 b) {
    return (ferry_c128){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Other roots are products with one of this many, so that few need a sine. */
enum { FY_FINE_ROOTS = 16 };
