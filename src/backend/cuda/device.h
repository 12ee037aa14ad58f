/* Starting CUDA, and using a GPU's primary context without disturbing the calling thread. */
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "backend/table.h"

/* The runtime has no way to restore a thread that had no context, or one of its own, and before
 * CUDA 12.8 none to load a kernel. These are set once CUDA has started. */
typedef struct {
    CUresult (*get_context)(CUcontext *);
    CUresult (*set_context)(CUcontext);
    CUresult (*retain_primary)(CUcontext *, CUdevice);
    CUresult (*get_primary_state)(CUdevice, unsigned *, int *);
    CUresult (*get_context_id)(CUcontext, unsigned long long *);
    CUresult (*get_stream_context)(CUstream, CUcontext *);
    __typeof__(cuModuleLoadData) *load_module;
    __typeof__(cuModuleUnload) *unload_module;
    __typeof__(cuModuleGetFunction) *get_function;
    __typeof__(cuLaunchKernelEx) *launch;
} fy_driver_calls;

extern fy_driver_calls fy_driver;

/* Turns a CUDA error into a status and a message. `action` completes "cannot ...". */
ferry_status fy_cuda_status(cudaError_t error, const char *action);

ferry_status fy_cuda_count(int *count);
bool fy_cuda_is_started(void);
bool fy_cuda_is_in_use(ferry_place gpu); /* by any library */
bool fy_cuda_is_forked(void);
uint32_t fy_cuda_resets(ferry_place gpu);
int fy_cuda_architecture(ferry_place gpu); /* such as 86, for sm_86 */
int64_t fy_cuda_shared_bytes(ferry_place gpu);
ferry_status fy_cuda_check_kernels(ferry_place gpu);
ferry_place fy_cuda_current(void);
ferry_place fy_cuda_nearest(ferry_place preferred);
ferry_status fy_cuda_stream_place(ferry_stream stream, ferry_place *place);

bool fy_cuda_captures(ferry_stream stream); /* of the current GPU */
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
