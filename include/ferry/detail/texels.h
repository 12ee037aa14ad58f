/* The parts of sampling that do not depend on its precision. The library compiles them too. */
#ifndef FERRY_DETAIL_TEXELS_H
#define FERRY_DETAIL_TEXELS_H

#include <ferry/ferry.h>
#include <math.h>

#include "fold.h"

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
