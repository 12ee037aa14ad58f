/* The CPU's inner loops. They are compiled once for any processor, and once for AVX2. */
#pragma once

#include "plan/move.h"

typedef void (*fy_converter)(char *restrict dst, const char *restrict src, int64_t count);

/* The source of a later box, which is fetched into the cache while this one is written. */
typedef struct {
    const char *run;
    int64_t run_bytes, fetched; /* `run_bytes` is 0 at the end */
    int rank;
    int64_t n[FY_MAX_AXES], stride[FY_MAX_AXES], at[FY_MAX_AXES];
} fy_lookahead;

typedef struct {
    /* Both take a move that is simplified for FY_DST. `copy` does not convert, and `convert` needs
     * packed rows. Streaming writes bypass the cache. */
    void (*copy)(const fy_move *move, bool streams, fy_lookahead *ahead);
    void (*convert)(const fy_move *move, fy_lookahead *ahead);
} fy_cpu_kernels;

extern const fy_cpu_kernels fy_portable_kernels, fy_avx2_kernels;
