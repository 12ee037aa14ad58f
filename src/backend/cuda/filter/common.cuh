/* What the filters' kernels share. backend/cuda/filter_source.c writes the types and constants that
 * they use. */
#pragma once

#include <ferry/detail/fold.h>

#include "plan/filter_arguments.h"

#define DEVICE static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")

enum { X, Y, Z };

/* The compiler fuses none by itself, since formulas must round as NumPy does. */
DEVICE float multiply_add(float a, float b, float c) { return __fmaf_rn(a, b, c); }
DEVICE double multiply_add(double a, double b, double c) { return __fma_rn(a, b, c); }

/* One instruction. Left to itself, the compiler widens each offset and keeps it in two
 * registers. */
template <class T>
DEVICE T *element_at(T *base, int32_t offset) {
    T *element;
    asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(element) : "r"(offset), "n"(sizeof(T)), "l"(base));
    __builtin_assume(__isGlobal(element));
    return element;
}

template <class T>
DEVICE T *element_at(T *base, int64_t offset) {
    return base + offset;
}

DEVICE int64_t position_of_block(fy_block_digit digit) {
    return blockIdx.x / digit.divisor % digit.count;
}
