// Allocating and freeing an array on the GPU, beside cudaMalloc and cudaFree.
#include "plain.hpp"
#include "suites.hpp"

namespace {

constexpr int pairs = 200;

template <class Free>
Action ferry_pairs(int64_t bytes, Free free_array) {
    return [=] {
        for (int i = 0; i < pairs; i++) {
            ferry_view array =
                ferry_alloc(FERRY_U8, FERRY_SHAPE(bytes), FERRY_ROW_MAJOR, FERRY_GPU(0));
            require(array.status);
            free_array(&array);
        }
    };
}

Action cuda_pairs(int64_t bytes) {
    return [=] {
        for (int i = 0; i < pairs; i++) {
            void *memory = nullptr;
            cuda(cudaMalloc(&memory, bytes));
            cuda(cudaFree(memory));
        }
    };
}

} // namespace

void run_allocations() {
    cudaStream_t stream = nullptr;
    cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    auto free_async = [=](ferry_view *array) { ferry_free_async(array, stream); };
    for (const int64_t kib : {4, 4096, 512 * 1024}) {
        const int64_t bytes = kib * KiB;
        const std::vector<double> times = race(
            {ferry_pairs(bytes, free_async), ferry_pairs(bytes, ferry_free), cuda_pairs(bytes)}, 5);
        const std::string size = std::to_string(kib) + " KiB, ";
        report("allocations",
               {size + "ferry_free_async", times[0] / pairs, times[2] / pairs, "cudaMalloc"});
        report("allocations",
               {size + "ferry_free", times[1] / pairs, times[2] / pairs, "cudaMalloc"});
    }
    cuda(cudaStreamDestroy(stream));
}
