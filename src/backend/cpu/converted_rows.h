/* A row with any stride, converted to or from a dense one of another type. Both are real. */
#pragma once

#include <string.h>

#include "backend/cpu/loops.h"

static inline __attribute__((always_inline)) void fy_copy_stepped(char *dst, int64_t dst_stride,
                                                                  const char *src,
                                                                  int64_t src_stride, int64_t count,
                                                                  int64_t size) {
#define FY_STEP(bytes)                                                                             \
    for (int64_t i = 0; i < count && size == (bytes); i++)                                         \
        memcpy(dst + i * dst_stride, src + i * src_stride, bytes);
    FY_STEP(1) FY_STEP(2) FY_STEP(4) FY_STEP(8)
#undef FY_STEP
}

enum { FY_STEPPED_RUN = 256 };

static inline void fy_read_row(char *dense, ferry_dtype to, const char *row, int64_t stride,
                               ferry_dtype from, int64_t count) {
    const fy_converter convert = FY_BEST_BUILD(kernels)->converters[to][from];
    const int64_t size = fy_size(from);
    if (stride == size) convert(dense, row, count);
    for (int64_t x = 0; x < count && stride != size; x += FY_STEPPED_RUN) {
        uint64_t run[FY_STEPPED_RUN];
        const int64_t length = fy_min(count - x, FY_STEPPED_RUN);
        fy_copy_stepped((char *)run, size, row + x * stride, stride, length, size);
        convert(dense + x * fy_size(to), (const char *)run, length);
    }
}

static inline void fy_write_row(char *row, int64_t stride, ferry_dtype to, const char *dense,
                                ferry_dtype from, int64_t count) {
    const fy_converter convert = FY_BEST_BUILD(kernels)->converters[to][from];
    const int64_t size = fy_size(to);
    if (stride == size) convert(row, dense, count);
    for (int64_t x = 0; x < count && stride != size; x += FY_STEPPED_RUN) {
        uint64_t run[FY_STEPPED_RUN];
        const int64_t length = fy_min(count - x, FY_STEPPED_RUN);
        convert((char *)run, dense + x * fy_size(from), length);
        fy_copy_stepped(row + x * stride, stride, (const char *)run, size, length, size);
    }
}
