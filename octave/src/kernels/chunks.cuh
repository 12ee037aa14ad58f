#pragma once

#include "common.cuh"

namespace gpu::kernels {

// The offsets of one chunk's elements are first, first + step, and so on.
struct Chunk {
    int64_t first, step, count;
};

FERRY_KERNEL Chunk chunk_at(const Scan &scan, int64_t inner, int64_t i, int64_t c, int64_t k) {
    const int64_t start = c * scan.chunk, rest = scan.length - start;
    return {i + inner * (start + scan.length * k), inner, rest < scan.chunk ? rest : scan.chunk};
}

} // namespace gpu::kernels
