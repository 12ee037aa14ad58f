// The library's kernels, for the mock runtime. It has no FFTs or textures.
#include <cuda_runtime_api.h>

#include "../simulator/on_the_cpu.hpp"
#include "backend/cuda/launchers.h"

void fy_load_rows() {}
void fy_load_cells() {}
void fy_load_tiles() {}
void fy_load_sweep(int) {}
void fy_load_scale() {}
void fy_load_sample() {}

static cudaError_t launch() { return cudaLaunchKernel(nullptr, 1, 1, nullptr, 0, nullptr); }

int fy_launch_rows(const fy_rows_plan *plan, ferry_stream) {
    run_rows(*plan);
    return launch();
}

int fy_launch_cells(const fy_rows_plan *plan, ferry_stream) {
    run_cells(*plan);
    return launch();
}

int fy_launch_tiles(const fy_tile_plan *plan, ferry_stream) {
    run_tiles(*plan);
    return launch();
}

int fy_launch_sweep(const fy_sweep_plan *, ferry_stream) { return cudaErrorNotSupported; }

int fy_launch_scale(void *, ferry_dtype, int64_t, double, ferry_stream) {
    return cudaErrorNotSupported;
}

int fy_launch_sample(const fy_sampling *, ferry_stream) { return cudaErrorNotSupported; }
