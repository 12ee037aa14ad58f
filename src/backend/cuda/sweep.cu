#include <initializer_list>

#include "backend/cuda/launchers.h"
#include "backend/cuda/sweep.cuh"

template <class Real>
static __global__ void __launch_bounds__(FY_MOST_SWEEP_THREADS * sizeof(float) / sizeof(Real), 1)
    ferry_sweep(const __grid_constant__ fy_sweep_plan plan) {
    extern __shared__ __align__(FY_VECTOR_BYTES) char shared[];
    fy::sweep_block(plan, blockIdx.x, [&](auto work) {
        work(fy::Sweeper<Real>{{{{plan, shared, threadIdx.x}}}});
        __syncthreads();
    });
}

int fy_launch_sweep(const fy_sweep_plan *plan, ferry_stream stream) {
    const auto kernel = plan->is_double ? ferry_sweep<double> : ferry_sweep<float>;
    kernel<<<plan->blocks, plan->threads, plan->shared_bytes, stream>>>(*plan);
    return cudaGetLastError();
}

void fy_load_sweep(int shared_bytes) {
    for (const auto kernel : {ferry_sweep<float>, ferry_sweep<double>}) {
        cudaFuncAttributes unused;
        cudaFuncGetAttributes(&unused, kernel);
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    }
}
