/* Spellings that differ between C, C++ and CUDA, and a loop over a macro's arguments. */
#ifndef FERRY_DETAIL_MACROS_H
#define FERRY_DETAIL_MACROS_H

#include <stdbool.h>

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

#define FERRY_JOIN_(a, b) FERRY_JOIN_NOW_(a, b)
#define FERRY_JOIN_NOW_(a, b) a##b
#define FERRY_QUOTE_(a) FERRY_QUOTE_NOW_(a)
#define FERRY_QUOTE_NOW_(a) #a
#define FERRY_SITE_(text) __FILE__ ":" FERRY_QUOTE_(__LINE__) ": " text

#define FERRY_LENGTH_(...)                                                                         \
    FERRY_17TH_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define FERRY_17TH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) q

/* m(count, left, argument) for each argument, with commas between. `left` counts down to 1. */
#define FERRY_MAP_(m, ...)                                                                         \
    FERRY_JOIN_(FERRY_MAP_, FERRY_LENGTH_(__VA_ARGS__))(m, FERRY_LENGTH_(__VA_ARGS__), __VA_ARGS__)
#define FERRY_MAP_1(m, n, a) m(n, 1, a)
#define FERRY_MAP_2(m, n, a, ...) m(n, 2, a), FERRY_MAP_1(m, n, __VA_ARGS__)
#define FERRY_MAP_3(m, n, a, ...) m(n, 3, a), FERRY_MAP_2(m, n, __VA_ARGS__)
#define FERRY_MAP_4(m, n, a, ...) m(n, 4, a), FERRY_MAP_3(m, n, __VA_ARGS__)
#define FERRY_MAP_5(m, n, a, ...) m(n, 5, a), FERRY_MAP_4(m, n, __VA_ARGS__)
#define FERRY_MAP_6(m, n, a, ...) m(n, 6, a), FERRY_MAP_5(m, n, __VA_ARGS__)
#define FERRY_MAP_7(m, n, a, ...) m(n, 7, a), FERRY_MAP_6(m, n, __VA_ARGS__)
#define FERRY_MAP_8(m, n, a, ...) m(n, 8, a), FERRY_MAP_7(m, n, __VA_ARGS__)
#define FERRY_MAP_9(m, n, a, ...) m(n, 9, a), FERRY_MAP_8(m, n, __VA_ARGS__)
#define FERRY_MAP_10(m, n, a, ...) m(n, 10, a), FERRY_MAP_9(m, n, __VA_ARGS__)
#define FERRY_MAP_11(m, n, a, ...) m(n, 11, a), FERRY_MAP_10(m, n, __VA_ARGS__)
#define FERRY_MAP_12(m, n, a, ...) m(n, 12, a), FERRY_MAP_11(m, n, __VA_ARGS__)
#define FERRY_MAP_13(m, n, a, ...) m(n, 13, a), FERRY_MAP_12(m, n, __VA_ARGS__)
#define FERRY_MAP_14(m, n, a, ...) m(n, 14, a), FERRY_MAP_13(m, n, __VA_ARGS__)
#define FERRY_MAP_15(m, n, a, ...) m(n, 15, a), FERRY_MAP_14(m, n, __VA_ARGS__)
#define FERRY_MAP_16(m, n, a, ...) m(n, 16, a), FERRY_MAP_15(m, n, __VA_ARGS__)

#endif
