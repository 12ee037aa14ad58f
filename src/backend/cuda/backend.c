/* CUDA's entries in the back-end table. */
#include <stdio.h>

#include "backend/cuda/array.h"
#include "backend/cuda/compute.h"
#include "backend/cuda/device.h"
#include "backend/cuda/fft.h"
#include "backend/cuda/filters.h"
#include "backend/cuda/launchers.h"
#include "backend/cuda/library.h"
#include "backend/cuda/memory.h"
#include "backend/cuda/pointers.h"
#include "backend/cuda/streams.h"

static ferry_status describe(ferry_place place, char *text, size_t size) {
    struct cudaDeviceProp gpu;
    FY_TRY(fy_cuda_status(cudaGetDeviceProperties(&gpu, fy_gpu_number(place)), "query a GPU"));
    snprintf(text, size, "%s, sm_%d%d, %.1f GiB; CUDA %d.%d%s", gpu.name, gpu.major, gpu.minor,
             (double)gpu.totalGlobalMem / (1 << 30), CUDART_VERSION / 1000,
             CUDART_VERSION % 1000 / 10,
             fy_cuda_check_kernels(place) ? ", with no kernels for it in this build" : "");
    return FERRY_OK;
}

static ferry_status launched(int error) {
    return fy_cuda_status((cudaError_t)error, "launch a kernel");
}

static int launch_rows_or_cells(const fy_rows_plan *plan, ferry_stream stream) {
    return (plan->cell.value ? fy_launch_cells : fy_launch_rows)(plan, stream);
}

static ferry_status launch_kernels(fy_queue queue, const fy_local_plan *plan) {
    FY_DEVICE_GUARD(queue.place);
    for (int64_t i = 0; i < plan->grid.boxes; i++) {
        fy_launch_plan launch;
        fy_plan_launch(&launch, plan, i);
        FY_TRY(launched(launch.is_tiled ? fy_launch_tiles(&launch.tiles, queue.stream)
                                        : launch_rows_or_cells(&launch.rows, queue.stream)));
    }
    return FERRY_OK;
}

static cudaError_t copy_pitched(const fy_dma *dma, ferry_stream stream) {
    struct cudaPitchedPtr side[2];
    for (int s = 0; s < 2; s++)
        side[s] = (struct cudaPitchedPtr){dma->data[s], (size_t)dma->pitch[s], (size_t)dma->width,
                                          (size_t)dma->plane_rows[s]};
    const struct cudaExtent extent = {(size_t)dma->width, (size_t)dma->rows, (size_t)dma->planes};
    if (fy_is_gpu(dma->place[FY_DST]) && fy_is_gpu(dma->place[FY_SRC])) {
        const struct cudaMemcpy3DPeerParms peers = {.dstPtr = side[FY_DST],
                                                    .dstDevice = fy_gpu_number(dma->place[FY_DST]),
                                                    .srcPtr = side[FY_SRC],
                                                    .srcDevice = fy_gpu_number(dma->place[FY_SRC]),
                                                    .extent = extent};
        return cudaMemcpy3DPeerAsync(&peers, stream);
    }
    const struct cudaMemcpy3DParms box = {.dstPtr = side[FY_DST],
                                          .srcPtr = side[FY_SRC],
                                          .extent = extent,
                                          .kind = cudaMemcpyDefault};
    return cudaMemcpy3DAsync(&box, stream);
}

static cudaError_t copy_dense(const fy_dma *dma, ferry_stream stream) {
    ferry_place to = dma->place[FY_DST], from = dma->place[FY_SRC];
    if (fy_is_gpu(to) && fy_is_gpu(from) && to != from)
        return cudaMemcpyPeerAsync(dma->data[FY_DST], fy_gpu_number(to), dma->data[FY_SRC],
                                   fy_gpu_number(from), (size_t)dma->width, stream);
    return cudaMemcpyAsync(dma->data[FY_DST], dma->data[FY_SRC], (size_t)dma->width,
                           cudaMemcpyDefault, stream);
}

static ferry_status transfer(fy_queue queue, const fy_dma *dma) {
    FY_DEVICE_GUARD(queue.place);
    const cudaError_t error = (dma->rows == 1 ? copy_dense : copy_pitched)(dma, queue.stream);
    const ferry_status status = fy_cuda_status(error, "copy");
    const bool has_host_side = dma->place[FY_DST] == FERRY_HOST || dma->place[FY_SRC] == FERRY_HOST;
    return error == cudaErrorInvalidValue && has_host_side ? FERRY_BAD_ARGUMENT : status;
}

static ferry_status run_move(fy_queue queue, const fy_local_plan *plan) {
    return plan->method == FY_GPU_MEMCPY ? transfer(queue, &plan->dma)
                                         : launch_kernels(queue, plan);
}

static ferry_status fill(fy_queue queue, const fy_move *move, const fy_element *value) {
    fy_local_plan plan;
    fy_plan_gpu_fill(&plan, move, value, &fy_gpu.limits);
    return launch_kernels(queue, &plan);
}

static ferry_status pad(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                        const fy_border *border, bool *is_done) {
    fy_rows_plan plan;
    *is_done = fy_plan_pad(&plan, dst, src, border);
    if (!*is_done) return FERRY_OK;
    FY_DEVICE_GUARD(queue.place);
    return launched(launch_rows_or_cells(&plan, queue.stream));
}

static ferry_status sweep(fy_queue queue, const fy_sweep_plan *plan) {
    FY_DEVICE_GUARD(queue.place);
    return launched(fy_launch_sweep(plan, queue.stream));
}

static ferry_status sample(fy_queue queue, const fy_sampling *sampling) {
    FY_DEVICE_GUARD(queue.place);
    return launched(fy_launch_sample(sampling, queue.stream));
}

const fy_gpu_backend fy_gpu = {
    .local = {.describe = describe,
              .capacity = fy_cuda_capacity,
              .free_bytes = fy_cuda_free_bytes,
              .allocate = fy_cuda_allocate,
              .release = fy_cuda_release,
              .allocate_scratch = fy_cuda_allocate_scratch,
              .free_scratch = fy_cuda_free_scratch,
              .move = run_move,
              .fill = fill,
              .prepare_transform = fy_cuda_prepare_transform,
              .transform = fy_cuda_transform,
              .sample = sample,
              .apply_stencil = fy_cuda_apply_stencil,
              .resample = fy_cuda_resample,
              .compute = fy_cuda_compute,
              /* Large enough to hide the launches, and small beside a GPU's memory. */
              .slab_bytes = 512 * FY_MIB},
    .describe_libraries = fy_describe_cuda_libraries,
    .count = fy_cuda_count,
    .is_started = fy_cuda_is_started,
    .current = fy_cuda_current,

    .check_kernels = fy_cuda_check_kernels,
    .nearest = fy_cuda_nearest,
    .pin = fy_cuda_pin,
    .unpin = fy_cuda_unpin,
    .trim_scratch = fy_cuda_trim_scratch,
    .resets = fy_cuda_resets,
    .locate = fy_cuda_locate,
    .locate_reserved = fy_cuda_locate_reserved,
    .enter = fy_enter,
    .leave = fy_leave,
    .is_foreign = fy_cuda_is_foreign,
    .wait_foreign = fy_cuda_wait_foreign,
    .pad = pad,
    .shared_bytes = fy_cuda_shared_bytes,
    .sweep = sweep,
    .sum_columns = fy_cuda_sum_columns,
    .transfer = transfer,
    .create_array = fy_cuda_create_array,
    .destroy_array = fy_cuda_destroy_array,
    .fill_array = fy_cuda_fill_array,
    .open_stream = fy_cuda_open_stream,
    .close_stream = fy_cuda_close_stream,
    .stream_place = fy_cuda_stream_place,
    .is_capturing = fy_cuda_is_capturing,
    .is_idle = fy_cuda_is_idle,
    .wait = fy_cuda_wait,
    .wait_for_all = fy_cuda_wait_for_all,
    .order = fy_cuda_order,
    .record_event = fy_cuda_record_event,
    .is_reached = fy_cuda_is_reached,
    .wait_for_event = fy_cuda_wait_for_event,
    .destroy_event = fy_cuda_destroy_event,
    .limits = {.launch_elements = FY_LAUNCH_ELEMENTS,
               /* A smaller move stays in L2, and is not worth the planning. */
               .least_tiled_bytes = 512 * FY_KIB,
               .in_place_bytes = FY_SMALL_SCRATCH_BYTES,
               /* Below this, the ring's threads and streams cost more than they gain. */
               .driver_bytes = 256 * FY_KIB,
               /* Waking the threads takes about 100 microseconds. The driver downloads twice as
                * fast as it uploads, so a download takes longer to repay that. */
               .idle_driver_bytes = {[FY_DST] = 3 * FY_MIB, [FY_SRC] = 640 * FY_KIB},
               /* The step by which CUDA's memory pool grows. */
               .relay_bytes = 32 * FY_MIB,
               /* A smaller chunk is bound by launch latency, and four larger ones overflow L3. */
               .least_chunk_bytes = FY_MIB,
               .staging_bytes = 4 * FY_MIB}};
