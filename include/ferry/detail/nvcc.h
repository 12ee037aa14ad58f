/* nvcc drops, with a warning at most, GPU code that it cannot compile. This makes those errors. */
#ifndef FERRY_DETAIL_NVCC_H
#define FERRY_DETAIL_NVCC_H

#ifdef __CUDACC__
/* A call to a function that is not marked for the GPU. The last two are for constexpr ones. */
#pragma nv_diag_error 20011, 20014, 20013, 20015
/* The CPU's loop has pragmas that only the host's compiler knows. */
#pragma nv_diag_suppress 1675
#endif

/* Arithmetic on _Complex has no diagnostic. So the keyword brings an unknown pragma, which has one
 * in GPU code alone. A typedef made outside that code escapes this, unless FERRY_AT is given it. */
#ifdef __CUDA_ARCH__
#pragma nv_diag_error 20199
#define _Complex _Complex _Pragma("nvcc drops arithmetic on this type, so use ferry_c64")
#endif

#endif
