/* Prefetching the source of the next box while this one is written. */
#pragma once

#include "backend/cpu/simd.h"
#include "plan/move.h"

/* A core reads four pages side by side faster than one after another, so a long read is cut into
 * this many parts. */
enum { FY_PARTS = 4 };

/* The runs that are left to prefetch. */
typedef struct {
    const char *run;
    int64_t run_bytes, fetched; /* `run_bytes` is 0 at the end */
    int rate_shift;     /* 1 where the box is written twice, so that each pass fetches half */
    int64_t part_bytes; /* if not 0, the runs repeat at this distance, FY_PARTS in all */
    int rank;
    int64_t n[FY_MAX_AXES], stride[FY_MAX_AXES], at[FY_MAX_AXES];
} fy_prefetcher;

/* Clearing the unused axes too would take a tenth of a small copy's time. */
static inline void fy_prefetch_nothing(fy_prefetcher *ahead) {
    ahead->run_bytes = ahead->part_bytes = ahead->rate_shift = 0;
}

static inline void fy_next_run(fy_prefetcher *ahead) {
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

static inline fy_prefetcher fy_source_runs(const fy_move *box) {
    fy_prefetcher ahead = {.run = (const char *)fy_side_range(box, FY_SRC).begin,
                           .run_bytes = fy_side_size(box, FY_SRC)};
    fy_axis_list order = fy_side_order(box, FY_SRC);
    for (int i = 0; i < order.count; i++) {
        const fy_axis *axis = &box->axis[order.axis[i]];
        int64_t stride = fy_abs(axis->stride[FY_SRC]);
        if (stride == 0) break;
        if (ahead.rank == 0 && stride <= ahead.run_bytes + FY_CPU_LINE_BYTES / 2) {
            ahead.run_bytes += (axis->n - 1) * stride;
        } else {
            ahead.n[ahead.rank] = axis->n;
            ahead.stride[ahead.rank++] = stride;
        }
    }
    return ahead;
}

static inline void fy_divide_into_parts(fy_prefetcher *ahead) {
    int64_t *n = ahead->rank ? &ahead->n[ahead->rank - 1] : &ahead->run_bytes;
    /* Uneven parts would fetch too much beyond a short axis. */
    if (*n % FY_PARTS && *n < 8 * FY_PARTS) return;
    *n = fy_ceil_div(*n, FY_PARTS);
    ahead->part_bytes = *n * (ahead->rank ? ahead->stride[ahead->rank - 1] : 1);
}

static inline void fy_prefetch_parts(const fy_prefetcher *ahead, int64_t at) {
    const char *line = ahead->run + at;
    __builtin_prefetch(line, 0, 2);
    if (!ahead->part_bytes) return;
    for (int i = 1; i < FY_PARTS; i++) __builtin_prefetch(line + i * ahead->part_bytes, 0, 2);
}

/* Called with the bytes just written, so that reads and writes share the memory bus evenly. */
static inline void fy_prefetch(fy_prefetcher *ahead, int64_t bytes) {
    bytes >>= ahead->rate_shift;
    if (ahead->part_bytes) bytes /= FY_PARTS;
    while (bytes > 0 && ahead->run_bytes > 0) {
        int64_t at = ahead->fetched, end = fy_min(at + bytes, ahead->run_bytes);
        bytes -= end - at;
        for (; at < end; at += FY_CPU_LINE_BYTES) fy_prefetch_parts(ahead, at);
        ahead->fetched = at;
        if (at < ahead->run_bytes) return;
        fy_prefetch_parts(ahead, ahead->run_bytes - 1);
        fy_next_run(ahead);
    }
}
