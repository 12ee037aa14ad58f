/* Loops over rows whose elements do not lie side by side: steps, flips and fills. */
#pragma once

#include "backend/cpu/planes.h"

FY_SPECIALISED void copy_strided(char *restrict dst, int64_t dst_step, const char *restrict src,
                                 int64_t src_step, int64_t count, int size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(dst + i * dst_step, src + i * src_step, (size_t)size);
}

FY_SPECIALISED void copy_stepped_rows(const plane *p, char *dst, const char *src, int64_t step,
                                      int size) {
    const fy_axis x = p->x, y = p->y;
    for (int64_t row = 0; row < y.n; row++) {
        fy_prefetch(p->ahead, x.n * size);
        copy_strided(dst + row * y.stride[FY_DST], size, src + row * y.stride[FY_SRC], step * size,
                     x.n, size);
    }
}

/* The last vector overlaps the one before. On long rows of bytes, memset is quicker. */
FY_SPECIALISED void fill_rows(const plane *p, char *dst, const char *src, int size) {
    const int64_t last = p->x.n * size - FY_SIMD_DST_BYTES;
    const fy_axis y = p->y;
    for (int64_t row = 0; row < y.n; row++) {
        uint64_t word[2] = {0, 0};
        memcpy(word, src + row * y.stride[FY_SRC], (size_t)size);
        for (int bits = 8 * size; bits < 64; bits *= 2) word[0] |= word[0] << bits;
        const uint64_t __attribute__((vector_size(FY_SIMD_DST_BYTES)))
        pattern = {word[0], word[size == 16], word[0], word[size == 16]};
        char *to = dst + row * y.stride[FY_DST];
        if (size == 1 && last >= 2 * (int64_t)FY_LONG_RUN_BYTES) {
            memset(to, (int)(word[0] & 0xff), (size_t)p->x.n);
            continue;
        }
        memcpy(to, &pattern, sizeof pattern);
#pragma GCC unroll 4
        for (int64_t at = (int64_t)(-(uintptr_t)to % sizeof pattern) / size * size; at < last;
             at += FY_SIMD_DST_BYTES)
            memcpy(to + at, &pattern, sizeof pattern);
        memcpy(to + last, &pattern, sizeof pattern);
    }
}

FY_SPECIALISED void copy_any_rows(const plane *p, char *dst, const char *src, int size) {
    const fy_axis x = p->x, y = p->y;
    for (int64_t row = 0; row < y.n; row++) {
        char *to = dst + row * y.stride[FY_DST];
        const char *from = src + row * y.stride[FY_SRC];
        fy_prefetch(p->ahead, x.n * size);
        int64_t i = 0;
        for (; i + 4 <= x.n; i += 4)
            copy_strided(to + i * x.stride[FY_DST], x.stride[FY_DST], from + i * x.stride[FY_SRC],
                         x.stride[FY_SRC], 4, size);
        copy_strided(to + i * x.stride[FY_DST], x.stride[FY_DST], from + i * x.stride[FY_SRC],
                     x.stride[FY_SRC], (x.n - i) % 4, size);
    }
}

/* The compiler vectorises the loops whose steps it knows. They repay their set-up in a long row. */
FY_SPECIALISED void copy_elements(const plane *p, char *dst, const char *src, int size) {
    const int64_t bytes = p->x.n * size, src_step = p->x.stride[FY_SRC];
    const int64_t least_bytes = src_step ? 2 * FY_SIMD_DST_BYTES : FY_SIMD_DST_BYTES;
    const bool has_vectors =
        p->x.stride[FY_DST] == size && src_step % size == 0 && bytes >= least_bytes;
    switch (has_vectors ? src_step / size : 1) {
    case -1: copy_stepped_rows(p, dst, src, -1, size); break;
    case 0: fill_rows(p, dst, src, size); break;
    case 2: copy_stepped_rows(p, dst, src, 2, size); break;
    case 3: copy_stepped_rows(p, dst, src, 3, size); break;
    case 4: copy_stepped_rows(p, dst, src, 4, size); break;
    default: copy_any_rows(p, dst, src, size);
    }
}

FOR_EACH_SIZE(copy_elements);
