/* Chooses a complex function's precision by its first argument. */
#ifndef FERRY_DETAIL_COMPLEX_H
#define FERRY_DETAIL_COMPLEX_H

#include <ferry/ferry.h>
#include <math.h>

#include "macros.h"

#define FERRY_PAIR_ ferry_c64
#define FERRY_REAL_ float
#define FERRY_NAMED_(name) ferry_single_##name##_
#define FERRY_MATH_(name) name##f
#include "complex_functions.h"

#define FERRY_PAIR_ ferry_c128
#define FERRY_REAL_ double
#define FERRY_NAMED_(name) ferry_double_##name##_
#define FERRY_MATH_(name) name
#include "complex_functions.h"

#ifdef __cplusplus
/* Overloads, through which the macros' arguments pass. */
#define FERRY_OVERLOAD_(name)                                                                      \
    template <class... T>                                                                          \
    FERRY_INLINE_ auto ferry_##name##_(ferry_c64 z, T... rest) {                                   \
        return ferry_single_##name##_(z, rest...);                                                 \
    }                                                                                              \
    template <class... T>                                                                          \
    FERRY_INLINE_ auto ferry_##name##_(ferry_c128 z, T... rest) {                                  \
        return ferry_double_##name##_(z, rest...);                                                 \
    }
FERRY_OVERLOAD_(cadd)
FERRY_OVERLOAD_(csub)
FERRY_OVERLOAD_(cmul)
FERRY_OVERLOAD_(cdiv)
FERRY_OVERLOAD_(cscale)
FERRY_OVERLOAD_(conj)
FERRY_OVERLOAD_(cabs)
FERRY_OVERLOAD_(carg)
FERRY_OVERLOAD_(cexp)
#define FERRY_COMPLEX_(name, z) ferry_##name##_
#else
/* clang-format off */
#define FERRY_COMPLEX_(name, z) _Generic(z, ferry_c64: ferry_single_##name##_, ferry_c128: ferry_double_##name##_)
/* clang-format on */
#endif

#endif
