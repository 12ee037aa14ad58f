#include "noise.hpp"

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
