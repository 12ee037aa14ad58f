// FERRY_LAUNCH in C++. Under nvcc it also launches on a GPU, through the caller's own runtime.
#ifndef FERRY_DETAIL_LAUNCH_HPP
#define FERRY_DETAIL_LAUNCH_HPP

#include <exception>
#include <type_traits>

#include "shares.h"
#ifdef __CUDACC__
#include "launch.cuh"
#endif

namespace ferry {

template <class T>
ferry_argument_ describe_argument_(const T &) {
    static_assert(!std::is_convertible_v<T, const ferry_view *> || std::is_null_pointer_v<T>,
                  "a GPU cannot follow a pointer to a view; pass the view itself");
    return {};
}
inline ferry_argument_ describe_argument_(const ferry_view &view) {
    return {&view, nullptr, 0, 0, false};
}
inline ferry_argument_ describe_argument_(const ferry_texture &texture) {
    return {nullptr, &texture, 0, 0, false};
}

template <int Density, class T>
static inline __attribute__((always_inline)) decltype(auto) with_density_(T &argument) {
    if constexpr (is_view_<T>)
        return T(ferry_with_density_(argument, Density));
    else
        return argument;
}

template <auto Kernel, class... T>
static inline __attribute__((always_inline, flatten)) void call_(T &&...arguments) {
    Kernel(arguments...);
}

#define FERRY_CALL_(density, arguments) call_<Kernel>(with_density_<density>(arguments)...)

template <auto Kernel, class... T>
static __attribute__((flatten, noinline)) void run_share_(const ferry_launch_ *launch,
                                                          T &...arguments) {
    FERRY_FOR_DENSITY_(launch, FERRY_CALL_, arguments)
}

// The first exception of any thread is thrown again on the caller's.
template <auto Kernel, class... T>
static void launch_on_cpu_(const ferry_launch_ &launch, T &...arguments) {
    std::exception_ptr thrown;
    auto run = [&, has_thrown = false]() mutable {
#ifdef __cpp_exceptions
        try {
            run_share_<Kernel>(&launch, arguments...);
        } catch (...) {
            if (!__atomic_exchange_n(&has_thrown, true, __ATOMIC_RELAXED))
                thrown = std::current_exception();
        }
#else
        (void)has_thrown;
        run_share_<Kernel>(&launch, arguments...);
#endif
    };
    ferry_run_on_cpu_(
        &launch, [](const ferry_launch_ *, void *it) { (*static_cast<decltype(run) *>(it))(); },
        &run);
    if (thrown) std::rethrow_exception(thrown);
}

// The arguments take the types of the kernel's parameters, as in a plain call.
template <auto Kernel, class... Parameter>
static FERRY_MUST_CHECK ferry_status launch_(void (*)(Parameter...), const char *name,
                                             const ferry_view &cover, ferry_stream stream,
                                             std::decay_t<Parameter>... arguments) {
    const ferry_argument_ described[] = {describe_argument_(cover),
                                         describe_argument_(arguments)...};
    __attribute__((cleanup(ferry_abandon_launch_))) ferry_launch_ launch = {};
    launch.kernel = name;
    launch.arguments = described;
    launch.count = 1 + sizeof...(arguments);
    launch.flags = FERRY_LAUNCH_FLAGS_;
    launch.stream = stream;
#ifdef __CUDACC__
    launch.flags |= FERRY_HAS_GPU_CODE_;
    if ((may_hold_texture_<std::decay_t<Parameter>> || ...))
        launch.flags |= FERRY_MAY_HOLD_TEXTURE_;
#endif
    const ferry_status opened = ferry_open_launch_(&launch);
    if (!launch.is_open) return opened;
#ifdef __CUDACC__
    if (cover.place >= FERRY_GPU(0))
        return ferry_close_launch_(&launch,
                                   launch_on_gpu_<Kernel>(launch, pack_(arguments, launch)...));
#endif
    launch_on_cpu_<Kernel>(launch, arguments...);
    return ferry_close_launch_(&launch, FERRY_OK);
}

} // namespace ferry

#define FERRY_LAUNCH_(kernel, cover, stream, ...)                                                  \
    ferry::launch_<kernel>(kernel, #kernel, cover, stream, __VA_ARGS__)

static inline ferry_status ferry_check_kernels_() {
    ferry_status status = ferry_take_fault_("ferry_check_kernels", true);
#if defined(__CUDACC__) && defined(FERRY_CHECKED)
    if (status == FERRY_OK) status = ferry::check_plain_kernels_();
#endif
    return status;
}

#endif
