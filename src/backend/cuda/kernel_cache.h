/* The formulas' kernels that are loaded on the GPUs. Each call needs the kernel's GPU current. */
#pragma once

#include "backend/cuda/device.h"
#include "plan/formula_kernel.h"

typedef struct fy_kernel fy_kernel;

/* Finds the kernel, or builds and loads it. It stays loaded until it is returned. */
ferry_status fy_take_kernel(fy_queue queue, const fy_kernel_form *form, const fy_program *program,
                            fy_kernel **kernel);
void fy_return_kernel(fy_kernel *kernel);

/* The function for a launch of the plan. */
CUfunction fy_kernel_function(const fy_kernel *kernel, int launch);
