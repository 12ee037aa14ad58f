/* The kernels' launchers. Each queues on the current context, and returns a cudaError_t. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "plan/gpu_kernels.h"
#include "plan/sampling.h"
#include "plan/sweep_kernel.h"

/* CUDA loads a kernel at its first launch, and waits for all the GPU's work to do so. These load
 * them beforehand. A failure shows at the launch. */
void fy_load_rows(void);
void fy_load_cells(void);
void fy_load_tiles(void);
void fy_load_sweep(int shared_bytes);
void fy_load_scale(void);
void fy_load_sample(void);

int fy_launch_rows(const fy_rows_plan *plan, ferry_stream stream);
int fy_launch_cells(const fy_rows_plan *plan, ferry_stream stream);
int fy_launch_tiles(const fy_tile_plan *plan, ferry_stream stream);
int fy_launch_sweep(const fy_sweep_plan *plan, ferry_stream stream);
int fy_launch_scale(void *data, ferry_dtype real_type, int64_t count, double factor,
                    ferry_stream stream);
int fy_launch_sample(const fy_sampling *sampling, ferry_stream stream);

#ifdef __cplusplus
}
#endif
