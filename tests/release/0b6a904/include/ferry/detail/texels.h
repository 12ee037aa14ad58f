/* The parts of sampling that do not depend on its precision. The library compiles them too. */
#ifndef FERRY_DETAIL_TEXELS_H
#define FERRY_DETAIL_TEXELS_H

#include <ferry/ferry.h>
#include <math.h>

#include "macros.h"

/* On a GPU, a 64-bit division would cost every kernel that samples a dozen registers. */
FERRY_INLINE_ int64_t ferry_remainder_(int64_t i, int64_t period) {
#ifdef __CUDA_ARCH__
    FERRY_ROLLED_ while (i >= period) i -= period << max(__clzll(period) - __clzll(i) - 1, 0);
    return i;
#else
    return i % period;
#endif
}

/* The element that the padded array has at index i. For the constant, it is -1 or n. */
FERRY_INLINE_ int64_t ferry_fold_(int64_t i, int64_t n, ferry_mode mode) {
    if (i >= 0 && i < n) return i;
    if (mode == FERRY_CONSTANT) return i < 0 ? -1 : n;
    if (mode == FERRY_EDGE || n == 1) return i < 0 ? 0 : n - 1;
    const int64_t period = mode == FERRY_WRAP ? n : mode == FERRY_REFLECT ? 2 * n - 2 : 2 * n;
    const int64_t rest = ferry_remainder_(i < 0 ? -1 - i : i, period);
    i = i < 0 ? period - 1 - rest : rest;
    return i < n ? i : period - i - (mode == FERRY_SYMMETRIC);
}

#ifdef __CUDA_ARCH__
/* CUDA's own coordinates, in which element i is centred on i + 0.5. Rank 1 is one row of a 2-D
 * array: tex1D would mix half of the border in. */
static __device__ __forceinline__ float2 ferry_hardware_fetch_(uint64_t object, int rank, float x,
                                                               float y, float z) {
    return rank < 3 ? tex2D<float2>(object, x, rank == 1 ? 0.5F : y)
                    : tex3D<float2>(object, x, y, z);
}

/* Rounding down keeps floor(x + 0.5) exact, and fmaxf turns NaN into an index below the first. */
static __device__ __forceinline__ float ferry_centred_(float index) {
    return fmaxf(__fadd_rd(index, 0.5F), -1);
}
#endif

#endif
