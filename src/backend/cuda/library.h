/* CUDA's large libraries are loaded on first use, so that a program without them still starts. */
#pragma once

#include <stdatomic.h>

#include "system/lock.h"
#include "view/error.h"

typedef enum { FY_NVRTC, FY_CUFFT, FY_CUDA_LIBRARIES } fy_cuda_library;

/* Sets a handle for dlsym, which is never closed. A failure says what to install. */
ferry_status fy_open_cuda_library(fy_cuda_library library, void **handle);

/* For ferry_describe_libraries. */
void fy_describe_cuda_libraries(char *text, size_t size);

/* Calls `load` under the lock, until it has once succeeded. */
ferry_status fy_load_once(atomic_bool *is_loaded, fy_lock_id lock, ferry_status (*load)(void));
