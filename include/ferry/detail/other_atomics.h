/* To the search for races, atomicAdd(&FERRY_AT(...), 1) looks just like FERRY_AT(...) += 1. So in
 * code that is searched, and only there, CUDA's and GCC's atomic functions first say that they were
 * used.
 */
#ifndef FERRY_DETAIL_OTHER_ATOMICS_H
#define FERRY_DETAIL_OTHER_ATOMICS_H

#include "races.h"

#if FERRY_FINDS_RACES_ && defined(__CUDA_ARCH__)
/* A plain renaming, so that overloads which are declared later still work. */
#define FERRY_NOTED_(name)                                                                         \
    template <class T, class... Value>                                                             \
    static __device__ auto ferry_##name##_(T *address, Value... values)                            \
        ->decltype(name(address, values...)) {                                                     \
        ferry_note_atomic_();                                                                      \
        return name(address, values...);                                                           \
    }
FERRY_NOTED_(atomicAdd)
FERRY_NOTED_(atomicSub)
FERRY_NOTED_(atomicExch)
FERRY_NOTED_(atomicMin)
FERRY_NOTED_(atomicMax)
FERRY_NOTED_(atomicInc)
FERRY_NOTED_(atomicDec)
FERRY_NOTED_(atomicCAS)
FERRY_NOTED_(atomicAnd)
FERRY_NOTED_(atomicOr)
FERRY_NOTED_(atomicXor)
#define atomicAdd ferry_atomicAdd_
#define atomicSub ferry_atomicSub_
#define atomicExch ferry_atomicExch_
#define atomicMin ferry_atomicMin_
#define atomicMax ferry_atomicMax_
#define atomicInc ferry_atomicInc_
#define atomicDec ferry_atomicDec_
#define atomicCAS ferry_atomicCAS_
#define atomicAnd ferry_atomicAnd_
#define atomicOr ferry_atomicOr_
#define atomicXor ferry_atomicXor_
#elif FERRY_FINDS_RACES_
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define __atomic_fetch_add(...) (ferry_note_atomic_(), __atomic_fetch_add(__VA_ARGS__))
#define __atomic_add_fetch(...) (ferry_note_atomic_(), __atomic_add_fetch(__VA_ARGS__))
#define __atomic_fetch_sub(...) (ferry_note_atomic_(), __atomic_fetch_sub(__VA_ARGS__))
#define __atomic_fetch_or(...) (ferry_note_atomic_(), __atomic_fetch_or(__VA_ARGS__))
#define __atomic_fetch_and(...) (ferry_note_atomic_(), __atomic_fetch_and(__VA_ARGS__))
#define __atomic_compare_exchange(...)                                                             \
    (ferry_note_atomic_(), __atomic_compare_exchange(__VA_ARGS__))
#define __atomic_compare_exchange_n(...)                                                           \
    (ferry_note_atomic_(), __atomic_compare_exchange_n(__VA_ARGS__))
#define __sync_fetch_and_add(...) (ferry_note_atomic_(), __sync_fetch_and_add(__VA_ARGS__))
#define __sync_add_and_fetch(...) (ferry_note_atomic_(), __sync_add_and_fetch(__VA_ARGS__))
/* NOLINTEND(bugprone-reserved-identifier) */
#endif

#endif
