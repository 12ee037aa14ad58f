/* Small integer helpers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FY_KIB = 1 << 10, FY_MIB = 1 << 20 };

static inline int64_t fy_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t fy_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t fy_abs(int64_t a) { return a < 0 ? -a : a; }
static inline int64_t fy_clamp(int64_t a, int64_t low, int64_t high) {
    return fy_min(fy_max(a, low), high);
}
static inline int64_t fy_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t fy_round_up(int64_t a, int64_t unit) { return fy_ceil_div(a, unit) * unit; }

/* The largest power of two, up to `limit`, that divides every value or-ed into `bits`. */
static inline int64_t fy_alignment(int64_t bits, int64_t limit) {
    bits |= limit;
    return bits & -bits;
}
