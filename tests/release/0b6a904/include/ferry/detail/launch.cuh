// The GPU's side of FERRY_LAUNCH.
#ifndef FERRY_DETAIL_LAUNCH_CUH
#define FERRY_DETAIL_LAUNCH_CUH

#include <cuda_runtime.h>
#include <type_traits>
#ifdef FERRY_CHECKED
#include <mutex>
#endif

#include "walk.h"

namespace ferry {

constexpr uint32_t block_threads_ = 256;

// Views and spans travel with their plans.
template <class T>
static auto pack_(const T &argument) {
    if constexpr (std::is_convertible_v<T, ferry_view> && std::is_convertible_v<ferry_view, T>) {
        const ferry_view &view = argument;
        ferry_planned_view_ planned = {view, ferry_cut_runs_(view, view.shape.rank, true), {}};
        for (int a = 0; a < FERRY_MAX_RANK; a++)
            planned.last_index[a] = static_cast<int32_t>(view.shape.dim[a] - 1);
        return planned;
    } else {
        return argument;
    }
}

template <class T>
static bool is_narrow_(const T &) {
    return true;
}

static inline bool is_narrow_(const ferry_planned_view_ &planned) {
    const ferry_view &view = planned.view;
    const auto size = static_cast<int64_t>(ferry_dtype_size(view.dtype));
    int64_t reach = 0;
    for (int a = 0; a < view.shape.rank; a++) {
        if (view.shape.dim[a] < 2) continue;
        if (view.shape.dim[a] > INT32_MAX / 2 || view.stride[a] % size != 0) return false;
        reach += (view.shape.dim[a] - 1) * (ferry_gap_(&view, a) / size);
    }
    return reach < INT32_MAX;
}

template <bool IsNarrow, class T>
static __device__ __forceinline__ const T &unpack_(const T &argument) {
    return argument;
}

template <bool IsNarrow>
static __device__ __forceinline__ ferry_view unpack_(const ferry_planned_view_ &planned) {
    ferry_view view = planned.view;
    view.private_plan = &planned;
    __builtin_assume(view.private_plan != nullptr);
    view.private_flags = IsNarrow ? FERRY_IS_NARROW_ : 0;
    FERRY_UNROLL_ for (int a = 0; a < FERRY_MAX_RANK; a++) {
        view.shape.dim[a] = ferry_axis_length_(&planned, a, IsNarrow);
    }
    return view;
}

// 64-bit addresses take a GPU twice the instructions, so each kernel is compiled both ways.
template <auto Kernel, bool IsNarrow, class... Packed>
static __global__ void entry_(const __grid_constant__ Packed... arguments) {
    Kernel(unpack_<IsNarrow>(arguments)...);
}

static inline ferry_status status_of_(const char *kernel, cudaError_t error) {
    if (error == cudaSuccess) return FERRY_OK;
    cudaGetLastError(); // or the caller's next launch would report it again
    return ferry_report_cuda_(kernel, cudaGetErrorString(error));
}

#ifdef FERRY_CHECKED
// This file's launches share one record on each GPU, so they take turns.
static std::mutex record_lock_;

static inline ferry_status collect_fault_(const char *kernel) {
    ferry_record_ record = {};
    const ferry_record_ clean = {};
    cudaError_t error = cudaMemcpyFromSymbol(&record, ferry_gpu_record_, sizeof record);
    if (!error) error = cudaMemcpyToSymbol(ferry_gpu_record_, &clean, sizeof clean);
    if (!error) error = cudaStreamSynchronize(nullptr);
    return error ? status_of_(kernel, error) : ferry_report_fault_(kernel, &record.fault);
}

static inline ferry_status check_plain_kernels_() {
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess) cudaGetLastError();
    if (gpus == 0) return FERRY_OK;
    const std::lock_guard<std::mutex> turn(record_lock_);
    const cudaError_t error = cudaDeviceSynchronize();
    return error ? status_of_(nullptr, error) : collect_fault_(nullptr);
}
#endif

static inline ferry_status launch_here_(void *entry, const char *kernel, const ferry_view &cover,
                                        ferry_stream stream, void **arguments) {
    const uint32_t runs = ferry_cut_runs_(cover, cover.shape.rank, true).count;
    const uint32_t blocks = runs == 0 ? 1 : (runs + block_threads_ - 1) / block_threads_;
    const cudaStream_t queue = stream ? stream : cudaStreamLegacy;
#ifdef FERRY_CHECKED
    const std::lock_guard<std::mutex> turn(record_lock_);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    if (stream && cudaStreamIsCapturing(stream, &capture) == cudaSuccess && capture)
        return ferry_fail(FERRY_UNSUPPORTED, "FERRY_LAUNCH: the stream is capturing, and a graph "
                                             "cannot replay the wait of FERRY_CHECKED");
#endif
    cudaError_t error = cudaLaunchKernel(entry, blocks, block_threads_, arguments, 0, queue);
    if (!error && (FERRY_IS_CHECKED_ || !stream)) error = cudaStreamSynchronize(queue);
#ifdef FERRY_CHECKED
    if (!error) return collect_fault_(kernel);
#endif
    return status_of_(kernel, error);
}

template <auto Kernel, class... Packed>
static ferry_status launch_on_gpu_(const char *kernel, const ferry_view &cover, ferry_stream stream,
                                   Packed... packed) {
    void *arguments[] = {&packed...};
    void *entry = reinterpret_cast<void *>((is_narrow_(packed) && ...)
                                               ? entry_<Kernel, !FERRY_IS_CHECKED_, Packed...>
                                               : entry_<Kernel, false, Packed...>);
    const int wanted = cover.place - FERRY_GPU(0);
    int current = 0;
    cudaError_t error = cudaGetDevice(&current);
    if (!error && current != wanted) error = cudaSetDevice(wanted);
    if (error) return status_of_(kernel, error);
    const ferry_status status = launch_here_(entry, kernel, cover, stream, arguments);
    if (current != wanted) cudaSetDevice(current);
    return status;
}

} // namespace ferry

#endif
