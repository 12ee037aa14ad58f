// FERRY_LAUNCH in C++. Under nvcc it also launches on a GPU, through the caller's own runtime.
#ifndef FERRY_DETAIL_LAUNCH_HPP
#define FERRY_DETAIL_LAUNCH_HPP

#include <type_traits>

#include "lanes.h"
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

// The arguments take the types of the kernel's parameters, as in a plain call.
template <auto Kernel, class... Parameter>
static FERRY_MUST_CHECK ferry_status launch_(void (*)(Parameter...), const char *name,
                                             const ferry_view &cover, ferry_stream stream,
                                             std::decay_t<Parameter>... arguments) {
    const ferry_argument_ described[] = {describe_argument_(cover),
                                         describe_argument_(arguments)...};
#ifdef __CUDACC__
    constexpr bool has_gpu_code = true;
#else
    constexpr bool has_gpu_code = false;
#endif
    ferry_status status =
        ferry_begin_launch_(name, described, 1 + sizeof...(arguments), stream, has_gpu_code);
    if (status != FERRY_OK || ferry_is_empty_(&cover)) return status;
#ifdef __CUDACC__
    if (cover.place >= FERRY_GPU(0))
        return launch_on_gpu_<Kernel>(name, cover, stream, pack_(arguments)...);
#endif
    FERRY_RUN_LANES_(status, name, Kernel(arguments...))
    return status;
}

} // namespace ferry

#define FERRY_LAUNCH_(kernel, cover, stream, ...)                                                  \
    ferry::launch_<kernel>(kernel, #kernel, cover, stream, __VA_ARGS__)

static inline ferry_status ferry_check_kernels_() {
    ferry_status status = ferry_take_fault_(nullptr, &ferry_own_record_()->fault);
#if defined(__CUDACC__) && defined(FERRY_CHECKED)
    if (status == FERRY_OK) status = ferry::check_plain_kernels_();
#endif
    return status;
}

#endif
