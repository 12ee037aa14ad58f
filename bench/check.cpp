// The buffers that the benchmarks copy between, and the check of each result.
#include <atomic>
#include <map>

#include "harness.hpp"
#include "noise.hpp"

namespace {

void write_noise(const ferry_view &buffer) {
#ifdef BENCH_HAS_CUDA
    if (is_gpu(buffer.place)) return write_noise_on_gpu(buffer.data, byte_count(buffer));
#endif
    auto *words = static_cast<uint64_t *>(buffer.data);
    const int64_t count = byte_count(buffer) / 8;
    on_all_threads([&](int thread, int threads) {
        for (int64_t i = count * thread / threads; i < count * (thread + 1) / threads; i++)
            words[i] = noise_word(reinterpret_cast<uintptr_t>(words + i));
    });
}

ferry_view view_of(ferry_view &buffer, ferry_place place, ferry_dtype dtype, ferry_shape shape) {
    int64_t bytes = element_count(shape) * static_cast<int64_t>(ferry_dtype_size(dtype));
    if (!buffer.data || byte_count(buffer) < bytes) {
        ferry_free(&buffer);
        buffer = ferry_alloc(FERRY_U8, FERRY_SHAPE(bytes / MiB * MiB + bytes / 8 / MiB * MiB + MiB),
                             FERRY_ROW_MAJOR, place);
        require(buffer.status);
        write_noise(buffer);
    }
    return ferry_wrap(buffer.data, dtype, shape, FERRY_ROW_MAJOR, place);
}

// The checker walks the last axis, so that should be the destination's fastest.
void sort_axes(Expectation &e) {
    for (int a = 1; a < e.dst.shape.rank; a++)
        for (int b = a; b > 0 && std::abs(e.dst.stride[b - 1]) < std::abs(e.dst.stride[b]); b--)
            for (ferry_view *view : {&e.dst, &e.src}) {
                std::swap(view->stride[b - 1], view->stride[b]);
                std::swap(view->shape.dim[b - 1], view->shape.dim[b]);
            }
}

bool is_right_on_host(const Expectation &e) {
    const int64_t count = 4096, length = e.dst.shape.dim[e.dst.shape.rank - 1];
    const int64_t pieces = element_count(e.dst.shape) / length * ((length + count - 1) / count);
    std::atomic<bool> all_right{true};
    on_all_threads([&](int thread, int threads) {
        for (int64_t i = pieces * thread / threads; i < pieces * (thread + 1) / threads; i++)
            if (!piece_is_right(e, i, count)) all_right = false;
    });
    return all_right;
}

} // namespace

ferry_view source(ferry_place place, ferry_dtype dtype, ferry_shape shape) {
    static std::map<ferry_place, ferry_view> buffers;
    return view_of(buffers[place], place, dtype, shape);
}

ferry_view target(ferry_place place, ferry_dtype dtype, ferry_shape shape) {
    static std::map<ferry_place, ferry_view> buffers;
    return view_of(buffers[place], place, dtype, shape);
}

void wipe(const ferry_view &dst) { require(ferry_fill(dst, 77, nullptr)); }

void check(const ferry_view &dst, const ferry_view &src) {
    Expectation e = {dst, src, static_cast<int>(ferry_dtype_size(dst.dtype))};
    sort_axes(e);
#ifdef BENCH_HAS_CUDA
    if (is_gpu(dst.place)) {
        if (!is_right_on_gpu(e, element_count(dst.shape))) fail("a result on the GPU is wrong");
        return;
    }
#endif
    if (!is_right_on_host(e)) fail("a result on the host is wrong");
}
