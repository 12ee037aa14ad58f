/* The CPU's inner loops. They are compiled once for any processor, and once for AVX2. */
#pragma once

#include "plan/move.h"

typedef enum {
    FY_WRITE_CACHED,
    FY_WRITE_STREAMED, /* past the caches, to memory */
    FY_WRITE_SHARED    /* into the cache that the cores share, where a GPU can read it */
} fy_writing;

typedef void (*fy_converter)(char *restrict dst, const char *restrict src, int64_t count);

/* A core reads several pages side by side faster than one after another. */
enum { FY_PARTS = 4 };

/* The source of a later box, which is fetched into the cache while this one is written. */
typedef struct {
    const char *run;
    int64_t run_bytes, fetched; /* `run_bytes` is 0 at the end */
    int slowness;       /* 1 where the box is written twice, so that each pass fetches half */
    int64_t part_bytes; /* if not 0, the runs repeat at this distance, FY_PARTS in all */
    int rank;
    int64_t n[FY_MAX_AXES], stride[FY_MAX_AXES], at[FY_MAX_AXES];
} fy_lookahead;

static inline void fy_next_run(fy_lookahead *ahead) {
    ahead->fetched = 0;
    for (int a = 0; a < ahead->rank; a++) {
        if (++ahead->at[a] < ahead->n[a]) {
            ahead->run += ahead->stride[a];
            return;
        }
        ahead->run -= (ahead->n[a] - 1) * ahead->stride[a];
        ahead->at[a] = 0;
    }
    ahead->run_bytes = 0;
}

typedef struct {
    /* Both take a move that is simplified for FY_DST. `copy` does not convert, and `convert` needs
     * packed rows. */
    void (*copy)(const fy_move *move, fy_writing writing, fy_lookahead *ahead);
    void (*convert)(const fy_move *move, fy_lookahead *ahead);
} fy_cpu_kernels;

extern const fy_cpu_kernels fy_portable_kernels, fy_avx2_kernels;
