/* Starting CUDA, and using a GPU's primary context without disturbing the calling thread. */
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "backend/table.h"

/* Turns a CUDA error into a status and a message. `action` completes "cannot ...". */
ferry_status fy_cuda_status(cudaError_t error, const char *action);

ferry_status fy_cuda_count(int *count);
bool fy_cuda_is_started(void);
bool fy_cuda_is_in_use(ferry_place gpu); /* by any library */
bool fy_cuda_is_forked(void);
uint32_t fy_cuda_resets(ferry_place gpu);
ferry_status fy_cuda_check_kernels(ferry_place gpu);
ferry_place fy_cuda_current(void);
ferry_place fy_cuda_nearest(ferry_place preferred);
ferry_status fy_cuda_stream_place(ferry_stream stream, ferry_place *place);

bool fy_cuda_is_foreign(fy_queue queue);

ferry_status fy_enter(fy_device_guard *guard, ferry_place place);
void fy_leave(fy_device_guard *guard);

/* Makes the place current until the end of the enclosing scope, or returns the failure. */
#define FY_DEVICE_GUARD(place)                                                                     \
    __attribute__((cleanup(fy_leave))) fy_device_guard guard = {0};                                \
    FY_TRY(fy_enter(&guard, place))

/* The same in a function that returns no status. `result` is empty where it returns nothing. */
#define FY_DEVICE_GUARD_OR(place, result)                                                          \
    __attribute__((cleanup(fy_leave))) fy_device_guard guard = {0};                                \
    if (fy_enter(&guard, place) != FERRY_OK) return result
