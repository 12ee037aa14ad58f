// The GPU's side of FERRY_LAUNCH.
#ifndef FERRY_DETAIL_LAUNCH_CUH
#define FERRY_DETAIL_LAUNCH_CUH

#include <cuda_runtime.h>
#include <type_traits>

#include "element.h"
#include "strips.h"

namespace ferry {

// A launch cannot see into a struct, but a small one has no room for a texture or a view.
template <class T>
constexpr bool may_hold_texture_ = !is_view_<T> && sizeof(T) >= sizeof(ferry_texture);

template <class T>
constexpr bool may_hide_arrays_ = may_hold_texture_<T> && !std::is_same_v<T, ferry_texture> &&
                                  !std::is_same_v<T, ferry_planned_view_>;

template <class... Packed>
constexpr bool needs_workers_ = FERRY_IS_CHECKED_ || (may_hide_arrays_<Packed> || ...);

// Views and spans travel with their plans. They and textures carry the mailbox.
template <class T>
static auto pack_(const T &argument, const ferry_launch_ &launch) {
    const auto mailbox = reinterpret_cast<uint64_t>(launch.checks.mailbox);
    if constexpr (std::is_same_v<T, ferry_texture>) {
        ferry_texture texture = argument;
        texture.private_reserved[0] = mailbox;
        return texture;
    } else if constexpr (is_view_<T>) {
        const ferry_view &view = argument;
        ferry_planned_view_ planned = {view, {}, {}, false};
        planned.is_narrow = ferry_plan_strips_(&planned.strips, &view);
        for (int a = 0; a < FERRY_MAX_RANK; a++)
            planned.last_index[a] = static_cast<int32_t>(view.shape.dim[a] - 1);
        planned.view.private_reserved[0] = mailbox;
        return planned;
    } else {
        (void)mailbox;
        return argument;
    }
}

template <class T>
static bool is_narrow_(const T &) {
    return true;
}

static inline bool is_narrow_(const ferry_planned_view_ &planned) { return planned.is_narrow; }

template <bool IsNarrow, class T>
static __device__ __forceinline__ const T &unpack_(const T &argument, bool *) {
    return argument;
}

template <bool IsNarrow>
static __device__ __forceinline__ ferry_view unpack_(const ferry_planned_view_ &planned,
                                                     bool *is_in_loop) {
    ferry_view view = planned.view;
    view.private_plan = &planned;
    memcpy(&view.private_reserved[1], &is_in_loop, sizeof is_in_loop);
    __builtin_assume(view.private_plan != nullptr);
    __builtin_assume(view.private_reserved[0] != 0);
    view.private_flags = IsNarrow ? FERRY_IS_NARROW_ : 0;
    FERRY_UNROLL_ for (int a = 0; a < FERRY_MAX_RANK; a++) {
        view.shape.dim[a] = ferry_axis_length_(&planned, a, IsNarrow);
    }
    return view;
}

// 64-bit addresses take a GPU twice the instructions, so each kernel is compiled both ways.
template <auto Kernel, bool IsNarrow, class... Packed>
static __global__ void entry_(const __grid_constant__ ferry_checks_ checks,
                              const __grid_constant__ Packed... arguments) {
    bool own_flag = false, *is_in_loop = &own_flag;
    if constexpr (needs_workers_<Packed...>) {
        ferry_worker_ *worker = &ferry_shared_state_()->workers[threadIdx.x];
        *worker = {&checks, ferry_outside_the_loop_(nullptr), 0, false};
        is_in_loop = &worker->is_in_loop;
    }
    Kernel(unpack_<IsNarrow>(arguments, is_in_loop)...);
    if (FERRY_IS_CHECKED_ && *is_in_loop) ferry_post_unfinished_loop_();
}

template <auto Kernel>
static __global__ void judge_touches_(const __grid_constant__ ferry_checks_ checks) {
    ferry_judge_touch_(&checks, blockIdx.x * blockDim.x + threadIdx.x);
}

static inline ferry_status status_of_(const char *kernel, cudaError_t error) {
    if (error == cudaSuccess) return FERRY_OK;
    cudaGetLastError(); // or the caller's next launch would report it again
    return ferry_report_cuda_(kernel, cudaGetErrorString(error));
}

#ifdef FERRY_CHECKED
static inline ferry_status check_plain_kernels_() {
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess) cudaGetLastError();
    if (gpus == 0) return FERRY_OK;
    ferry_thread_ found = {};
    const ferry_thread_ clean = {};
    cudaError_t error = cudaDeviceSynchronize();
    if (!error) error = cudaMemcpyFromSymbol(&found, ferry_plain_kernels_, sizeof found);
    if (!error) error = cudaMemcpyToSymbol(ferry_plain_kernels_, &clean, sizeof clean);
    if (!error) error = cudaStreamSynchronize(nullptr);
    return error ? status_of_(nullptr, error) : ferry_report_fault_(nullptr, &found.mailbox.fault);
}
#endif

// The library has made the GPU current, and will put the thread's own context back.
template <auto Kernel, class... Packed>
static ferry_status launch_on_gpu_(ferry_launch_ &launch, Packed... packed) {
    void *arguments[] = {&launch.checks, &packed...};
    void *entry = reinterpret_cast<void *>((is_narrow_(packed) && ...)
                                               ? entry_<Kernel, !FERRY_IS_CHECKED_, Packed...>
                                               : entry_<Kernel, false, Packed...>);
    constexpr uint32_t threads = FERRY_BLOCK_THREADS_;
    ferry_strips_ strips;
    ferry_plan_strips_(&strips, launch.arguments[0].view);
    const uint32_t blocks = strips.count == 0 ? 1 : (strips.count + threads - 1) / threads;
    const size_t shared_bytes = needs_workers_<Packed...> ? ferry_whole_state_bytes_ : 0;
    const cudaStream_t queue = launch.stream ? launch.stream : cudaStreamLegacy;
    cudaError_t error = cudaLaunchKernel(entry, blocks, threads, arguments, shared_bytes, queue);
#if FERRY_FINDS_RACES_
    if (!error)
        error = cudaLaunchKernel(reinterpret_cast<void *>(judge_touches_<Kernel>),
                                 static_cast<uint32_t>(2 * launch.checks.slots / threads), threads,
                                 arguments, 0, queue);
#endif
    if (!error && (FERRY_IS_CHECKED_ || !launch.stream)) error = cudaStreamSynchronize(queue);
    return status_of_(launch.kernel, error);
}

} // namespace ferry

#endif
