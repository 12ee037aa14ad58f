/* From an index beyond an array's ends to the element that a mode puts there. */
#ifndef FERRY_DETAIL_FOLD_H
#define FERRY_DETAIL_FOLD_H

#include <ferry/detail/macros.h>
#include <ferry/ferry.h>

/* On a GPU, a 64-bit division would cost every kernel that samples a dozen registers. */
FERRY_INLINE_ int64_t ferry_remainder_(int64_t i, int64_t period) {
#ifdef __CUDA_ARCH__
    FERRY_ROLLED_ while (i >= period) i -= period << max(__clzll(period) - __clzll(i) - 1, 0);
    return i;
#else
    return i % period;
#endif
}

/* The element that the padded array has at index i. For the constant, it is -1 or n. */
FERRY_INLINE_ int64_t ferry_fold_(int64_t i, int64_t n, ferry_mode mode) {
    if (i >= 0 && i < n) return i;
    if (mode == FERRY_CONSTANT) return i < 0 ? -1 : n;
    if (mode == FERRY_EDGE || n == 1) return i < 0 ? 0 : n - 1;
    const int64_t period = mode == FERRY_WRAP ? n : mode == FERRY_REFLECT ? 2 * n - 2 : 2 * n;
    const int64_t rest = ferry_remainder_(i < 0 ? -1 - i : i, period);
    i = i < 0 ? period - 1 - rest : rest;
    return i < n ? i : period - i - (mode == FERRY_SYMMETRIC);
}

#endif
