#include "cuda/launch.h"
#include "cuda/tiles.cuh"

template <class Size>
static __global__ void __launch_bounds__(FY_TILE_THREADS)
    ferry_tiles(const __grid_constant__ fy_tile_plan plan) {
    extern __shared__ __align__(FY_VECTOR_BYTES) char shared[];
    const fy::Tile tile = fy::locate_tile(plan, blockIdx.x);
    fy::load_tile<Size>(plan, tile, shared, threadIdx.x);
    fy::await_fetches();
    __syncthreads();
    fy::rearrange_tile<Size>(plan, tile, shared, threadIdx.x);
    __syncthreads();
    fy::store_tile<Size>(plan, tile, shared, threadIdx.x);
}

int fy_launch_tiles(const fy_tile_plan *plan, ferry_stream stream) {
    fy::with_sizes(plan->type, [&](auto size) {
        ferry_tiles<decltype(size)>
            <<<plan->blocks, FY_TILE_THREADS, plan->shared_bytes, stream>>>(*plan);
    });
    return cudaGetLastError();
}
