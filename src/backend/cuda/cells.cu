#include "backend/cuda/cells.cuh"
#include "backend/cuda/launchers.h"

template <class Size>
static __global__ void __launch_bounds__(FY_ROWS_THREADS)
    ferry_cells(const __grid_constant__ fy_rows_plan plan) {
    fy::move_cells<Size>(plan, blockIdx.x, threadIdx.x);
}

int fy_launch_cells(const fy_rows_plan *plan, ferry_stream stream) {
    fy::with_sizes(plan->type, [&](auto size) {
        ferry_cells<decltype(size)><<<plan->blocks, FY_ROWS_THREADS, 0, stream>>>(*plan);
    });
    return cudaGetLastError();
}

void fy_load_cells() {
    fy::for_each_pair([](ferry_dtype to, ferry_dtype from) {
        fy::with_sizes({to, from}, [](auto size) {
            cudaFuncAttributes unused;
            cudaFuncGetAttributes(&unused, ferry_cells<decltype(size)>);
        });
    });
}
