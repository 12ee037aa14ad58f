/* The CPU's loops are compiled once for any processor, and once for AVX2. Each build of a file
 * gives a table, such as fy_portable_kernels and fy_avx2_kernels. */
#pragma once

#ifdef FY_FOR_AVX2
#define FY_THIS_BUILD(table) fy_avx2_##table
#else
#define FY_THIS_BUILD(table) fy_portable_##table
#endif

#ifdef FY_HAS_AVX2_KERNELS
#define FY_BEST_BUILD(table)                                                                       \
    (__builtin_cpu_supports("avx2") ? &fy_avx2_##table : &fy_portable_##table)
#else
#define FY_BEST_BUILD(table) (&fy_portable_##table)
#endif
