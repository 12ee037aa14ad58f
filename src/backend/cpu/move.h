/* Moves on the CPU: box by box through the cache, on the pool's threads. */
#pragma once

#include "backend/cpu/loops.h"
#include "plan/grid.h"
#include "system/pool.h"

typedef struct {
    fy_batch batch;
    fy_grid grid;
    int64_t boxes_per_piece;
    fy_writing writing;
    bool demotes_source;
} fy_cpu_job;

/* Whether a destination of this size would only push other data out of the cache. */
bool fy_is_worth_streaming(int64_t bytes);

/* A GPU writes slowly to lines that a core still holds. Once the threads have read this much more,
 * their caches hold none of a buffer. */
int64_t fy_forgotten_after_bytes(void);

/* Moves into and out of a ring of pinned buffers that a GPU uses next. They are complete when the
 * job's batch is finished. */
void fy_start_packing(fy_cpu_job *job, const fy_move *move, int64_t transfer_bytes);
void fy_start_unpacking(fy_cpu_job *job, const fy_move *move, int64_t ring_bytes);

void fy_cpu_move(const fy_move *move);

/* On this thread alone, leaving the result in its cache. */
void fy_cpu_move_here(const fy_move *move);
