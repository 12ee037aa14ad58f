/* Moves on the CPU: box by box through the cache, on the pool's threads. */
#pragma once

#include "cpu/pool.h"
#include "plan/grid.h"

typedef struct {
    fy_batch batch;
    fy_grid grid;
    int64_t boxes_per_piece;
    bool streams;
} fy_cpu_job;

/* Whether a destination of this size would only push other data out of the cache. */
bool fy_is_worth_streaming(int64_t bytes);

/* The job is complete when its batch is finished. */
void fy_start_cpu_move(fy_cpu_job *job, const fy_move *move, bool streams);

void fy_cpu_move(const fy_move *move);

/* On this thread alone, leaving the result in its cache. */
void fy_cpu_move_here(const fy_move *move);

fy_element fy_element_of(double value, ferry_dtype dtype);
