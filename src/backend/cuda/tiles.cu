#include "backend/cuda/launchers.h"
#include "backend/cuda/tiles.cuh"

template <class Size>
static __global__ void __launch_bounds__(FY_TILE_THREADS)
    ferry_tiles(const __grid_constant__ fy_tile_plan plan) {
    extern __shared__ __align__(FY_VECTOR_BYTES) char shared[];
    const uint32_t thread = threadIdx.x;
    fy::write_tables(plan, shared, blockIdx.x, thread);
    __syncthreads();
    fy::load_tile<Size>(plan, shared, 0, thread);
    const uint32_t turns = fy::count_turns(plan, blockIdx.x);
    for (uint32_t turn = 0; turn < turns; turn++) {
        fy::await_fetches();
        __syncthreads();
        fy::rearrange_tile<Size>(plan, shared, turn, thread);
        __syncthreads();
        if (turn + 1 < turns) fy::load_tile<Size>(plan, shared, turn + 1, thread);
        fy::store_tile<Size>(plan, shared, turn, thread);
    }
}

int fy_launch_tiles(const fy_tile_plan *plan, ferry_stream stream) {
    fy::with_sizes(plan->type, [&](auto size) {
        ferry_tiles<decltype(size)>
            <<<plan->blocks, FY_TILE_THREADS, plan->shared_bytes, stream>>>(*plan);
    });
    return cudaGetLastError();
}

void fy_load_tiles() {
    fy::for_each_pair([](ferry_dtype to, ferry_dtype from) {
        fy::with_sizes({to, from}, [](auto size) {
            cudaFuncAttributes unused;
            cudaFuncGetAttributes(&unused, ferry_tiles<decltype(size)>);
            cudaFuncSetAttribute(ferry_tiles<decltype(size)>,
                                 cudaFuncAttributeMaxDynamicSharedMemorySize, FY_MOST_SHARED_BYTES);
        });
    });
}
