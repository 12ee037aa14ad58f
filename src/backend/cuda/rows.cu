#include "backend/cuda/launchers.h"
#include <initializer_list>

#include "backend/cuda/rows.cuh"

template <class Size, int Count>
static __global__ void __launch_bounds__(FY_ROWS_THREADS)
    ferry_rows(const __grid_constant__ fy_rows_plan plan) {
    fy::move_rows<Size, Count>(plan, blockIdx.x, threadIdx.x);
}

int fy_launch_rows(const fy_rows_plan *plan, ferry_stream stream) {
    fy::with_rows_kernel(*plan, [&](auto size, auto count) {
        ferry_rows<decltype(size), decltype(count)::value>
            <<<plan->blocks, FY_ROWS_THREADS, 0, stream>>>(*plan);
    });
    return cudaGetLastError();
}

void fy_load_rows() {
    fy::for_each_pair([](ferry_dtype to, ferry_dtype from) {
        fy_rows_plan plan = {{}, {to, from}};
        for (bool has_vectors : {false, true}) {
            plan.has_vectors = has_vectors;
            fy::with_rows_kernel(plan, [](auto size, auto count) {
                cudaFuncAttributes unused;
                cudaFuncGetAttributes(&unused, ferry_rows<decltype(size), decltype(count)::value>);
            });
        }
    });
}
