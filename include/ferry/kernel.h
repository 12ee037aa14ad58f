/* Your own kernels, with no pitch, grid or axis arithmetic. One source runs where its view lives:
 * on a GPU if nvcc compiles it, and on the CPU with any C11 or C++17 compiler.
 *
 *     FERRY_KERNEL void ramp(ferry_view a) {
 *         FERRY_FOR_EACH(a, i, j, k) FERRY_AT(int32_t, a, i, j, k) = (int32_t)(i - j + k);
 *     }
 *     ferry_status status = FERRY_LAUNCH(ramp, a, NULL, a);
 *
 * A wrong type or rank is an error that names it and its line, and the access is not made. With
 * -DFERRY_CHECKED, so is a wrong index; a race or a write to a read-only view is an error too, and
 * every launch waits. */
#ifndef FERRY_KERNEL_H
#define FERRY_KERNEL_H

#include <ferry/ferry.h>

#include "detail/atomics.h"
#include "detail/complex.h"
#include "detail/element.h"
#include "detail/fetch.h"
#include "detail/nvcc.h"
#ifdef __CUDA_ARCH__
#include "detail/loop_gpu.h"
#else
#include "detail/loop_cpu.h"
#endif
#ifdef __cplusplus
#include "detail/launch.hpp"
#else
#include "detail/launch.h"
#endif

/* Last, since it renames functions that the others use. */
#include "detail/other_atomics.h"

/* Marks a kernel, and each function that it calls. */
#define FERRY_KERNEL static inline FERRY_INTO_LAUNCH_ FERRY_ANYWHERE_

/* Runs the next statement once for every index of the view, in no fixed order. It declares one
 * const int64_t for each axis. A kernel has one such loop, and no iteration may read what another
 * writes. Leave an iteration with `continue`, never with `return`. A loop inside that one is a
 * plain loop over all of its view. */
#define FERRY_FOR_EACH(view, ...)                                                                  \
    FERRY_FOR_EACH_(view, FERRY_LENGTH_(__VA_ARGS__),                                              \
                    FERRY_SITE_("FERRY_FOR_EACH(" #view ", " #__VA_ARGS__ ")"), __VA_ARGS__)

/* The element at these indices, to read or to assign. `type` must be the view's own. */
#define FERRY_AT(type, view, ...)                                                                  \
    FERRY_ELEMENT_(type, view, FERRY_SHAPE(__VA_ARGS__),                                           \
                   FERRY_SITE_("FERRY_AT(" #type ", " #view ", " #__VA_ARGS__ ")"))

/* Runs kernel(...) where `view` lives, with enough threads to cover it, and gives a ferry_status.
 * Of its 1 to 16 arguments, each view and texture must be valid, aligned and in that same place.
 * The stream works as in a verb; a launch that returns early leaves its mistakes to the next call
 * that waits for its GPU. On the CPU it runs on Ferry's threads, or with -fopenmp on OpenMP's. */
#define FERRY_LAUNCH(kernel, view, stream, ...) FERRY_LAUNCH_(kernel, view, stream, __VA_ARGS__)

/* Updates of an element that several iterations share, as in ferry_atomic_add(&FERRY_AT(...), 1).
 * Each gives the value before it. They take integers of 32 and 64 bits, float and double; the sum
 * also takes complex values, part by part. A NaN is never a new minimum or maximum. */
#define ferry_atomic_add(element, ...) FERRY_ATOMIC_(add, element)(element, __VA_ARGS__)
#define ferry_atomic_min(element, value) FERRY_ATOMIC_(min, element)(element, value)
#define ferry_atomic_max(element, value) FERRY_ATOMIC_(max, element)(element, value)

/* Arithmetic on ferry_c64 or ferry_c128, in C and C++. The first two functions make such values. */
#define ferry_make_c64(re, im) ferry_single_complex_((float)(re), (float)(im))
#define ferry_make_c128(re, im) ferry_double_complex_((double)(re), (double)(im))
#define ferry_cadd(a, ...) FERRY_COMPLEX_(cadd, a)(a, __VA_ARGS__)
#define ferry_csub(a, ...) FERRY_COMPLEX_(csub, a)(a, __VA_ARGS__)
#define ferry_cmul(a, ...) FERRY_COMPLEX_(cmul, a)(a, __VA_ARGS__)
#define ferry_cdiv(a, ...) FERRY_COMPLEX_(cdiv, a)(a, __VA_ARGS__)
#define ferry_cscale(z, real) FERRY_COMPLEX_(cscale, z)(z, real)
#define ferry_conj(z) FERRY_COMPLEX_(conj, z)(z)
#define ferry_cabs(z) FERRY_COMPLEX_(cabs, z)(z)
#define ferry_carg(z) FERRY_COMPLEX_(carg, z)(z)
#define ferry_cexp(z) FERRY_COMPLEX_(cexp, z)(z)

/* A texture's value at fractional indices: float ferry_tex3(ferry_texture, float, float, float). */
#define ferry_tex1(texture, i) FERRY_REAL_TEXEL_(texture, 1, i, 0, 0)
#define ferry_tex2(texture, i, j) FERRY_REAL_TEXEL_(texture, 2, i, j, 0)
#define ferry_tex3(texture, i, j, k) FERRY_REAL_TEXEL_(texture, 3, i, j, k)

/* The same, as a ferry_c64. */
#define ferry_tex1_complex(texture, i) FERRY_TEXEL_(texture, 1, true, i, 0, 0)
#define ferry_tex2_complex(texture, i, j) FERRY_TEXEL_(texture, 2, true, i, j, 0)
#define ferry_tex3_complex(texture, i, j, k) FERRY_TEXEL_(texture, 3, true, i, j, k)

/* Reports the first mistake that no status has carried: of this thread outside a FERRY_LAUNCH, of a
 * launch that returned early and has ended since, or under FERRY_CHECKED of this file's plain
 * __global__ functions on the current GPU. */
static inline FERRY_MUST_CHECK ferry_status ferry_check_kernels(void) {
    return ferry_check_kernels_();
}

#ifdef __cplusplus
#include "span.hpp"
#endif

#endif
