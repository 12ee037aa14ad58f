/* The functions behind kernel.h's atomics. Each orders nothing but its own element. */
#ifndef FERRY_DETAIL_ATOMICS_H
#define FERRY_DETAIL_ATOMICS_H

#include <string.h>

#include "element.h"

#ifdef __CUDA_ARCH__
/* Stores `wanted` if the element still has the bits of `seen`, and else updates `seen`. */
template <class T>
static __device__ __forceinline__ bool ferry_swap_(T *element, T *seen, T wanted) {
    using Bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
    Bits before, after;
    memcpy(&before, seen, sizeof(T));
    memcpy(&after, &wanted, sizeof(T));
    const Bits found = atomicCAS(reinterpret_cast<Bits *>(element), before, after);
    memcpy(seen, &found, sizeof(T));
    return found == before;
}
#define FERRY_LOAD_(type, element, into) into = *(volatile type *)(element)
#define FERRY_SWAP_(element, seen, wanted) ferry_swap_(element, &(seen), wanted)
#define FERRY_ADD_WHOLE_(bits, element, value) atomicAdd((bits *)(element), (bits)(value))
#define FERRY_ADD_REAL_(type, element, value) return atomicAdd(element, value)
#else
#define FERRY_LOAD_(type, element, into) __atomic_load(element, &(into), __ATOMIC_RELAXED)
#define FERRY_SWAP_(element, seen, wanted)                                                         \
    __atomic_compare_exchange(element, &(seen), &(wanted), true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
#define FERRY_ADD_WHOLE_(bits, element, value) __atomic_fetch_add(element, value, __ATOMIC_RELAXED)
#define FERRY_ADD_REAL_(type, element, value)                                                      \
    type seen, sum;                                                                                \
    FERRY_LOAD_(type, element, seen);                                                              \
    do sum = seen + (value);                                                                       \
    while (!FERRY_SWAP_(element, seen, sum));                                                      \
    return seen
#endif

/* In C++ these are overloads, and in C each type's has a name of its own. */
#ifdef __cplusplus
#define FERRY_ATOMIC_NAME_(name, tag) ferry_atomic_##name##_
#define FERRY_ATOMIC_(name, element) ferry_atomic_##name##_
#else
#define FERRY_ATOMIC_NAME_(name, tag) ferry_atomic_##name##_##tag##_
/* clang-format off */
#define FERRY_ATOMIC_(name, element)                                                               \
    _Generic(element, int *: ferry_atomic_##name##_i_, unsigned *: ferry_atomic_##name##_u_,       \
             long *: ferry_atomic_##name##_l_, unsigned long *: ferry_atomic_##name##_ul_,         \
             long long *: ferry_atomic_##name##_ll_, unsigned long long *: ferry_atomic_##name##_ull_, \
             float *: ferry_atomic_##name##_f_, double *: ferry_atomic_##name##_d_ FERRY_MORE_##name##_)
#define FERRY_MORE_add_ , ferry_c64 *: ferry_atomic_add_c64_, ferry_c128 *: ferry_atomic_add_c128_
#define FERRY_MORE_min_
#define FERRY_MORE_max_
/* clang-format on */
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators */
/* Most values are no new extreme, so the element is read first. A NaN compares false: it is never
 * stored, and one that is there stays. */
#define FERRY_DEFINE_EXTREME_(name, beats, type, tag)                                              \
    FERRY_INLINE_ type FERRY_ATOMIC_NAME_(name, tag)(type * element, type value) {                 \
        if (FERRY_FINDS_RACES_) ferry_note_atomic_();                                              \
        type seen;                                                                                 \
        FERRY_LOAD_(type, element, seen);                                                          \
        while (value beats seen && !FERRY_SWAP_(element, seen, value)) continue;                   \
        return seen;                                                                               \
    }

#define FERRY_DEFINE_ATOMICS_(type, tag, sum)                                                      \
    FERRY_DEFINE_EXTREME_(min, <, type, tag)                                                       \
    FERRY_DEFINE_EXTREME_(max, >, type, tag)                                                       \
    FERRY_INLINE_ type FERRY_ATOMIC_NAME_(add, tag)(type * element, type value) {                  \
        if (FERRY_FINDS_RACES_) ferry_note_atomic_();                                              \
        sum;                                                                                       \
    }
#define FERRY_DEFINE_WHOLE_(type, tag, bits)                                                       \
    FERRY_DEFINE_ATOMICS_(type, tag, return (type)FERRY_ADD_WHOLE_(bits, element, value))
#define FERRY_DEFINE_REAL_(type, tag, pair, pair_tag)                                              \
    FERRY_DEFINE_ATOMICS_(type, tag, FERRY_ADD_REAL_(type, element, value))                        \
    FERRY_INLINE_ pair FERRY_ATOMIC_NAME_(add, pair_tag)(pair * element, pair value) {             \
        const pair seen = {FERRY_ATOMIC_NAME_(add, tag)(&element->re, value.re),                   \
                           FERRY_ATOMIC_NAME_(add, tag)(&element->im, value.im)};                  \
        return seen;                                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FERRY_DEFINE_WHOLE_(int, i, unsigned)
FERRY_DEFINE_WHOLE_(unsigned, u, unsigned)
FERRY_DEFINE_WHOLE_(long, l, unsigned long long)
FERRY_DEFINE_WHOLE_(unsigned long, ul, unsigned long long)
FERRY_DEFINE_WHOLE_(long long, ll, unsigned long long)
FERRY_DEFINE_WHOLE_(unsigned long long, ull, unsigned long long)
FERRY_DEFINE_REAL_(float, f, ferry_c64, c64)
FERRY_DEFINE_REAL_(double, d, ferry_c128, c128)

#endif
