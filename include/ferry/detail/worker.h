/* Where a thread keeps its part in a launch: on the CPU in the library, and on a GPU in its block's
 * shared memory. */
#ifndef FERRY_DETAIL_WORKER_H
#define FERRY_DETAIL_WORKER_H

#include "exports.h"
#include "macros.h"

#ifdef __CUDACC__
enum { FERRY_BLOCK_THREADS_ = 256 };

/* Most launches need none of it, since their arguments carry what they need. */
struct ferry_block_state_ {
    ferry_worker_ workers[FERRY_BLOCK_THREADS_];
};

/* This odd size tells a launch with workers from a plain __global__ function. */
constexpr uint32_t ferry_whole_state_bytes_ = sizeof(ferry_block_state_) + 7;

static __device__ __forceinline__ ferry_block_state_ *ferry_shared_state_() {
    extern __shared__ ferry_block_state_ ferry_block_states_[];
    return ferry_block_states_;
}
#endif

/* Null outside a launch, and in one on a GPU that has no workers. */
FERRY_INLINE_ ferry_worker_ *ferry_launched_worker_(void) {
#ifdef __CUDA_ARCH__
    uint32_t bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return bytes == ferry_whole_state_bytes_ ? &ferry_shared_state_()->workers[threadIdx.x] : NULL;
#else
    ferry_worker_ *worker = &ferry_this_thread_()->worker;
    return worker->checks ? worker : NULL;
#endif
}

#endif
