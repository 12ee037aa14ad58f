/* Lets gcc call the vector functions of glibc's libmvec, which <math.h> offers only to programs
 * that give up NaNs and infinities. They err by 4 units in the last place at most. */
#pragma once

#include <math.h>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)

#define FY_HAS_VECTORS(name)                                                                       \
    extern __typeof__(name) name __attribute__((simd("notinbranch")));                             \
    extern __typeof__(name##f) name##f __attribute__((simd("notinbranch")));

/* clang-format off */
FY_HAS_VECTORS(exp) FY_HAS_VECTORS(log) FY_HAS_VECTORS(pow) FY_HAS_VECTORS(sin) FY_HAS_VECTORS(cos)
#if __GLIBC_PREREQ(2, 35)
FY_HAS_VECTORS(exp2) FY_HAS_VECTORS(expm1) FY_HAS_VECTORS(log2) FY_HAS_VECTORS(log10)
FY_HAS_VECTORS(log1p) FY_HAS_VECTORS(cbrt) FY_HAS_VECTORS(hypot) FY_HAS_VECTORS(erf)
FY_HAS_VECTORS(erfc) FY_HAS_VECTORS(tan) FY_HAS_VECTORS(asin) FY_HAS_VECTORS(acos)
FY_HAS_VECTORS(atan) FY_HAS_VECTORS(atan2) FY_HAS_VECTORS(sinh) FY_HAS_VECTORS(cosh)
FY_HAS_VECTORS(tanh) FY_HAS_VECTORS(asinh) FY_HAS_VECTORS(acosh) FY_HAS_VECTORS(atanh)
#endif
/* clang-format on */

#endif
