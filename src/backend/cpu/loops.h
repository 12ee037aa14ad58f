/* The CPU's inner loops. They are compiled once for any processor, and once for AVX2. */
#pragma once

#include "backend/cpu/lookahead.h"

typedef enum {
    FY_WRITE_CACHED,
    FY_WRITE_STREAMED, /* past the caches, to memory */
    FY_WRITE_SHARED    /* into the cache that the cores share, where a GPU can read it */
} fy_writing;

typedef void (*fy_converter)(char *restrict dst, const char *restrict src, int64_t count);

typedef struct {
    /* Both take a move that is simplified for FY_DST. `copy` does not convert, and `convert` needs
     * packed rows. */
    void (*copy)(const fy_move *move, fy_writing writing, fy_lookahead *ahead);
    void (*convert)(const fy_move *move, fy_lookahead *ahead);
} fy_cpu_kernels;

extern const fy_cpu_kernels fy_portable_kernels, fy_avx2_kernels;
