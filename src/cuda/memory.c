#include "cuda/memory.h"

#include <stdatomic.h>

#include "cuda/device.h"
#include "view/lock.h"

/* Scratch beyond this share of a GPU's memory goes back to the driver at the next wait. */
enum { KEPT_SHARE = 32 };

static _Atomic(cudaMemPool_t) pools[FY_MAX_GPUS];

/* A pool takes 32 MiB at a time, so blocking calls have one small block of their own. They all
 * queue on the same stream, so it is free again as soon as it is given back. */
static struct {
    atomic_bool is_taken;
    uint32_t resets;
    _Atomic(char *) memory;
} small_blocks[FY_MAX_GPUS];

static ferry_status report(cudaError_t error, ferry_place place, int64_t bytes) {
    if (error != cudaErrorMemoryAllocation) return fy_cuda_status(error, "allocate memory");
    cudaGetLastError();
    if (place == FERRY_PINNED)
        return FY_FAIL(FERRY_NO_MEMORY, "cannot pin %" PRId64 " bytes of host memory", bytes);
    size_t free_bytes = 0, total = 0;
    cudaMemGetInfo(&free_bytes, &total);
    return FY_FAIL(FERRY_NO_MEMORY, "cannot allocate %" PRId64 " bytes on %s, which has %zu free",
                   bytes, fy_place_text(place).text, free_bytes);
}

ferry_status fy_cuda_allocate(ferry_place place, int64_t bytes, char **memory) {
    FY_VISIT(place);
    void **out = (void **)memory;
    if (place == FERRY_PINNED)
        return report(cudaHostAlloc(out, (size_t)bytes, cudaHostAllocPortable), place, bytes);
    cudaError_t error = cudaMalloc(out, (size_t)bytes);
    cudaMemPool_t pool = pools[fy_gpu_number(place)];
    if (error == cudaErrorMemoryAllocation && pool) {
        cudaGetLastError();
        cudaMemPoolTrimTo(pool, 0);
        error = cudaMalloc(out, (size_t)bytes);
    }
    return report(error, place, bytes);
}

/* Both calls wait for the GPU's queued work. */
static ferry_status release(ferry_place place, char *memory) {
    FY_VISIT(place);
    return fy_cuda_status(place == FERRY_PINNED ? cudaFreeHost(memory) : cudaFree(memory),
                          "free memory");
}

void fy_cuda_release(ferry_place place, char *memory) {
    if (fy_cuda_is_started()) release(place, memory);
}

static cudaError_t create_pool(int number) {
    const struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = number}};
    size_t free_bytes = 0, total = 0;
    cudaMemPool_t pool = NULL;
    cudaError_t error = cudaMemGetInfo(&free_bytes, &total);
    if (!error) error = cudaMemPoolCreate(&pool, &properties);
    if (error) return error;
    pools[number] = pool;
    return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold,
                                   &(uint64_t){total / KEPT_SHARE});
}

ferry_status fy_cuda_borrow(fy_queue queue, int64_t bytes, char **memory) {
    FY_VISIT(queue.place);
    int number = fy_gpu_number(queue.place);
    if (!queue.stream && bytes <= FY_SMALL_SCRATCH_BYTES &&
        !atomic_exchange(&small_blocks[number].is_taken, true)) {
        uint32_t resets = fy_cuda_resets(queue.place);
        *memory = small_blocks[number].resets == resets ? small_blocks[number].memory : NULL;
        small_blocks[number].resets = resets;
        ferry_status status =
            *memory ? FERRY_OK : fy_cuda_allocate(queue.place, FY_SMALL_SCRATCH_BYTES, memory);
        small_blocks[number].memory = status == FERRY_OK ? *memory : NULL;
        small_blocks[number].is_taken = status == FERRY_OK;
        return status;
    }
    if (!pools[number]) {
        fy_lock(FY_LOCK_DEVICES);
        cudaError_t error = pools[number] ? cudaSuccess : create_pool(number);
        fy_unlock(FY_LOCK_DEVICES);
        FY_TRY(fy_cuda_status(error, "create a memory pool"));
    }
    return report(
        cudaMallocFromPoolAsync((void **)memory, (size_t)bytes, pools[number], queue.stream),
        queue.place, bytes);
}

static ferry_status give_back(fy_queue queue, char *memory) {
    FY_VISIT(queue.place);
    /* Only a GPU that has already failed refuses, and that failure's message should stay. */
    if (cudaFreeAsync(memory, queue.stream) != cudaSuccess) cudaGetLastError();
    return FERRY_OK;
}

void fy_cuda_give_back(fy_queue queue, char *memory) {
    if (!memory) return;
    int number = fy_gpu_number(queue.place);
    if (small_blocks[number].is_taken && memory == small_blocks[number].memory)
        small_blocks[number].is_taken = false;
    else
        give_back(queue, memory);
}
