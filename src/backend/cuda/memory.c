#include "backend/cuda/memory.h"

#include <stdatomic.h>

#include "backend/cuda/device.h"
#include "system/lock.h"

/* Scratch beyond this share of a GPU's memory goes back to the driver at the next wait. */
enum { KEPT_SHARE = 32 };

static _Atomic(cudaMemPool_t) pools[FY_MAX_GPUS];

/* A fractional vGPU has no memory pools. Its scratch is then plain memory, whose return waits for
 * the GPU. */
static atomic_bool lacks_pools[FY_MAX_GPUS];

/* A pool takes 32 MiB at a time, so blocking calls have one small allocation of their own. They all
 * queue on the same stream, so it can be reused as soon as it is freed. */
static struct {
    atomic_bool is_taken;
    uint32_t resets;
    _Atomic(char *) memory;
} small_scratch[FY_MAX_GPUS];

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

static int64_t ask_memory(ferry_place gpu, bool wants_total) {
    FY_DEVICE_GUARD_OR(gpu, 0);
    size_t free_bytes = 0, total = 0;
    if (cudaMemGetInfo(&free_bytes, &total)) cudaGetLastError();
    return (int64_t)(wants_total ? total : free_bytes);
}

int64_t fy_cuda_capacity(ferry_place gpu) { return ask_memory(gpu, true); }
int64_t fy_cuda_free_bytes(ferry_place gpu) { return ask_memory(gpu, false); }

static void trim_pool(ferry_place gpu) {
    cudaMemPool_t pool = pools[fy_gpu_number(gpu)];
    if (!pool || !fy_cuda_is_in_use(gpu)) return;
    FY_DEVICE_GUARD_OR(gpu, );
    if (cudaMemPoolTrimTo(pool, 0)) cudaGetLastError();
}

void fy_cuda_trim_scratch(void) {
    for (int number = 0; number < FY_MAX_GPUS; number++) trim_pool(FERRY_GPU(number));
}

ferry_status fy_cuda_allocate(ferry_place place, int64_t bytes, char **memory) {
    FY_DEVICE_GUARD(place);
    return report(cudaMalloc((void **)memory, (size_t)bytes), place, bytes);
}

ferry_status fy_cuda_pin(ferry_place gpu, int64_t bytes, char **memory) {
    FY_DEVICE_GUARD(gpu);
    return report(cudaHostAlloc((void **)memory, (size_t)bytes, cudaHostAllocPortable),
                  FERRY_PINNED, bytes);
}

/* Both of CUDA's calls wait for the GPU's queued work. */
static ferry_status release(ferry_place gpu, cudaError_t (*free_memory)(void *), char *memory) {
    FY_DEVICE_GUARD(gpu);
    return fy_cuda_status(free_memory(memory), "free memory");
}

void fy_cuda_release(ferry_place place, char *memory) {
    if (fy_cuda_is_started()) release(place, cudaFree, memory);
}

void fy_cuda_unpin(ferry_place gpu, char *memory) {
    if (fy_cuda_is_started()) release(gpu, cudaFreeHost, memory);
}

/* cudaDeviceSynchronize spoils the capture of any stream, even another thread's. cudaFree waits for
 * the same work and spoils none. A byte that is never freed keeps the driver's page of small
 * allocations mapped, so that this takes 3 microseconds and not 70. */
ferry_status fy_cuda_wait_for_all(ferry_place gpu) {
    static _Atomic(uint32_t) anchored_context[FY_MAX_GPUS];
    if (!fy_cuda_is_in_use(gpu)) return FERRY_OK;
    FY_DEVICE_GUARD(gpu);
    const uint32_t context_number = fy_cuda_resets(gpu) + 1;
    void *byte = NULL;
    if (atomic_exchange(&anchored_context[fy_gpu_number(gpu)], context_number) != context_number)
        cudaMalloc(&byte, 1);
    const cudaError_t error = cudaMalloc(&byte, 1) ? cudaDeviceSynchronize() : cudaFree(byte);
    cudaGetLastError();
    return fy_cuda_status(error, "finish the GPU's work");
}

static cudaError_t create_pool(int number) {
    const struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = number}};
    size_t free_bytes = 0, total = 0;
    cudaMemPool_t pool = NULL;
    int has_pools = 0;
    cudaError_t error = cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, number);
    if (!error) error = cudaMemGetInfo(&free_bytes, &total);
    if (!error) error = has_pools ? cudaMemPoolCreate(&pool, &properties) : cudaErrorNotSupported;
    lacks_pools[number] = error == cudaErrorNotSupported;
    if (lacks_pools[number]) cudaGetLastError();
    if (error) return lacks_pools[number] ? cudaSuccess : error;
    pools[number] = pool;
    return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold,
                                   &(uint64_t){total / KEPT_SHARE});
}

static ferry_status allocate_without_pool(fy_queue queue, int64_t bytes, char **memory) {
    if (!fy_cuda_captures(queue.stream)) return fy_cuda_allocate(queue.place, bytes, memory);
    return FY_FAIL(FERRY_UNSUPPORTED,
                   "the stream is capturing, and %s has no memory pools for a graph's scratch",
                   fy_place_text(queue.place).text);
}

ferry_status fy_cuda_allocate_scratch(fy_queue queue, int64_t bytes, char **memory) {
    FY_DEVICE_GUARD(queue.place);
    int number = fy_gpu_number(queue.place);
    if (!queue.stream && bytes <= FY_SMALL_SCRATCH_BYTES &&
        !atomic_exchange(&small_scratch[number].is_taken, true)) {
        uint32_t resets = fy_cuda_resets(queue.place);
        *memory = small_scratch[number].resets == resets ? small_scratch[number].memory : NULL;
        small_scratch[number].resets = resets;
        ferry_status status =
            *memory ? FERRY_OK : fy_cuda_allocate(queue.place, FY_SMALL_SCRATCH_BYTES, memory);
        small_scratch[number].memory = status == FERRY_OK ? *memory : NULL;
        small_scratch[number].is_taken = status == FERRY_OK;
        return status;
    }
    if (!pools[number] && !lacks_pools[number]) {
        fy_lock(FY_LOCK_DEVICES);
        cudaError_t error = pools[number] ? cudaSuccess : create_pool(number);
        fy_unlock(FY_LOCK_DEVICES);
        FY_TRY(fy_cuda_status(error, "create a memory pool"));
    }
    if (lacks_pools[number]) return allocate_without_pool(queue, bytes, memory);
    return report(
        cudaMallocFromPoolAsync((void **)memory, (size_t)bytes, pools[number], queue.stream),
        queue.place, bytes);
}

static void free_scratch(fy_queue queue, char *memory) {
    FY_DEVICE_GUARD_OR(queue.place, );
    /* Only a GPU that has already failed refuses, and that failure's message should stay. */
    if (lacks_pools[fy_gpu_number(queue.place)] ? cudaFree(memory)
                                                : cudaFreeAsync(memory, queue.stream))
        cudaGetLastError();
}

void fy_cuda_free_scratch(fy_queue queue, char *memory) {
    if (!memory) return;
    int number = fy_gpu_number(queue.place);
    if (small_scratch[number].is_taken && memory == small_scratch[number].memory)
        small_scratch[number].is_taken = false;
    else
        free_scratch(queue, memory);
}
