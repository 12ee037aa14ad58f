/* GPU and pinned memory, and scratch from a pool of Ferry's own on each GPU. */
#pragma once

#include "backend/table.h"

enum { FY_SMALL_SCRATCH_BYTES = 8 * FY_MIB };

int64_t fy_cuda_capacity(ferry_place gpu);
int64_t fy_cuda_free_bytes(ferry_place gpu);
void fy_cuda_trim_scratch(void);
ferry_status fy_cuda_allocate(ferry_place place, int64_t bytes, char **memory);
void fy_cuda_release(ferry_place place, char *memory);
ferry_status fy_cuda_pin(ferry_place gpu, int64_t bytes, char **memory);
void fy_cuda_unpin(ferry_place gpu, char *memory);
ferry_status fy_cuda_wait_for_all(ferry_place gpu);
ferry_status fy_cuda_allocate_scratch(fy_queue queue, int64_t bytes, char **memory);
void fy_cuda_free_scratch(fy_queue queue, char *memory);
