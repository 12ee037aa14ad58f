/* Spellings that differ between C, C++ and CUDA. */
#ifndef FERRY_DETAIL_MACROS_H
#define FERRY_DETAIL_MACROS_H

#include <stdbool.h>

#include "map.h"

#ifdef __CUDACC__
#define FERRY_ANYWHERE_ __host__ __device__
#else
#define FERRY_ANYWHERE_
#endif
#define FERRY_INLINE_ static inline __attribute__((always_inline)) FERRY_ANYWHERE_

/* nvcc would answer no before the host's compiler has inlined anything. */
#ifdef __CUDACC__
#define FERRY_MAY_FOLD_(value) true
#else
#define FERRY_MAY_FOLD_(value) __builtin_constant_p(value)
#endif

/* A launch inlines its kernel, to compile it for each density. Clang's C cannot ask for that there.
 */
#if defined(__clang__) && !defined(__cplusplus) && defined(__OPTIMIZE__) && !defined(FERRY_CHECKED)
#define FERRY_INTO_LAUNCH_ __attribute__((always_inline))
#else
#define FERRY_INTO_LAUNCH_
#endif

#ifdef __CUDA_ARCH__
#define FERRY_ON_GPU_ true
#define FERRY_UNROLL_ _Pragma("unroll")
#define FERRY_ROLLED_ _Pragma("unroll 1")
#else
#define FERRY_ON_GPU_ false
#if defined(__clang__) || defined(__CUDACC__)
#define FERRY_UNROLL_
#else
#define FERRY_UNROLL_ _Pragma("GCC unroll 8") /* or -O2 would keep a loop's indices in memory */
#endif
#define FERRY_ROLLED_
#endif

/* clang-format off */
#ifdef __cplusplus
#define FERRY_PASSED_(type) const type &
#define FERRY_ZEROS_ {}
#define FERRY_THREAD_LOCAL_ thread_local
#else
#define FERRY_PASSED_(type) const type
#define FERRY_ZEROS_ {0}
#define FERRY_THREAD_LOCAL_ _Thread_local
#endif
/* clang-format on */

#define FERRY_QUOTE_(a) FERRY_QUOTE_NOW_(a)
#define FERRY_QUOTE_NOW_(a) #a
#define FERRY_SITE_(text) __FILE__ ":" FERRY_QUOTE_(__LINE__) ": " text

#endif
