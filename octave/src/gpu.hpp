// What gpuArray needs from CUDA itself: gpu.cpp has it, and no_gpu.cpp stands in without nvcc.
#pragma once

#include <ferry/ferry.h>
#include <string>

namespace gpu {

struct Properties {
    std::string name, compute_capability;
    double total_bytes = 0, multiprocessors = 0, clock_khz = 0;
};

// These fail as Ferry's verbs do. A GPU is given by its number.
ferry_status select_gpu(int number);
ferry_status read_properties(int number, Properties &properties);
ferry_status read_free_bytes(int64_t &bytes);

// A dense, column-major matrix, which counts as its transpose if `is_transposed`.
struct Factor {
    const void *data;
    bool is_transposed;
};

// Queues dst = a * b on the default stream. All have dst's type, and a has `inner` columns.
ferry_status multiply_matrices(const ferry_view &dst, Factor a, Factor b, int64_t inner);

} // namespace gpu
