#include "harness.hpp"
#include "noise.hpp"
#include "plain.hpp"

namespace {

constexpr int blocks = 4096, threads = 256;
__managed__ bool has_wrong_element;

__global__ void write_noise(uint64_t *words, int64_t count) {
    for (int64_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads)
        words[i] = noise_word(reinterpret_cast<uintptr_t>(words + i));
}

__global__ void check_elements(const Expectation e, int64_t count) {
    for (int64_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads)
        if (!piece_is_right(e, i, 1)) has_wrong_element = true;
}

__device__ float element(const ferry_view &view, int64_t i) {
    const char *at = static_cast<const char *>(view.data);
    for (int a = 2; a >= 0; i /= view.shape.dim[a--]) at += i % view.shape.dim[a] * view.stride[a];
    return *reinterpret_cast<const float *>(at);
}

__global__ void compare_elements(const ferry_view a, const ferry_view b, int64_t count) {
    for (int64_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads)
        if (element(a, i) != element(b, i)) has_wrong_element = true;
}

} // namespace

void write_noise_on_gpu(void *memory, int64_t bytes) {
    write_noise<<<blocks, threads>>>(static_cast<uint64_t *>(memory), bytes / 8);
    cudaDeviceSynchronize();
}

bool is_right_on_gpu(const Expectation &e, int64_t elements) {
    check_elements<<<blocks, threads>>>(e, elements);
    return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess &&
           !has_wrong_element;
}

void check_equal(const ferry_view &a, const ferry_view &b) {
    compare_elements<<<blocks, threads>>>(a, b, element_count(a.shape));
    cuda(cudaGetLastError());
    cuda(cudaDeviceSynchronize());
    if (has_wrong_element) fail("a result on the GPU differs from plain CUDA's");
}
