/* The CPU's inner loops. */
#pragma once

#include "backend/cpu/builds.h"
#include "backend/cpu/prefetch.h"

typedef enum {
    FY_WRITE_CACHED,
    FY_WRITE_NON_TEMPORAL, /* past the caches, to memory */
    FY_WRITE_TO_L3         /* where a GPU reads it sooner than in a core's own cache */
} fy_writing;

typedef void (*fy_converter)(char *restrict dst, const char *restrict src, int64_t count);

typedef struct {
    /* Both take a move that is simplified for FY_DST. `copy` does not convert, and `convert` is
     * quick only in long rows. */
    void (*copy)(const fy_move *move, fy_writing writing, fy_prefetcher *ahead);
    void (*convert)(const fy_move *move, fy_prefetcher *ahead);
    /* One element at a time, in any rows. False for a pair of types that has no such loop. */
    bool (*convert_stepped)(const fy_move *move);
    const fy_converter (*converters)[FY_DTYPE_END]; /* by the type that they write, and then read */
} fy_cpu_kernels;

extern const fy_cpu_kernels fy_portable_kernels, fy_avx2_kernels;
