/* Moves on the CPU: box by box through the cache, on the pool's threads. */
#pragma once

#include "backend/cpu/loops.h"
#include "backend/table.h"

/* The next four are entries of the table. */
int64_t fy_least_bypassing_bytes(void);
int64_t fy_l2_eviction_bytes(void);
void fy_start_packing(fy_cpu_job *job, const fy_move *move, int64_t transfer_bytes);
void fy_start_unpacking(fy_cpu_job *job, const fy_move *move, int64_t ring_bytes);

fy_converter fy_cpu_converter(ferry_dtype to, ferry_dtype from);

void fy_run_cpu_plan(const fy_local_plan *plan);
void fy_cpu_move(const fy_move *move);

/* On this thread alone, leaving the result in its cache. */
void fy_cpu_move_here(const fy_move *move);
