// Scans in which a warp takes a chunk of adjacent elements, so that its accesses coalesce.
#pragma once

#include "chunks.cuh"

namespace gpu::kernels {

constexpr unsigned all_lanes = ~0U;
constexpr int warps_in_block = 8;

template <class T>
__device__ T from_lane(T x, int lane) {
    return __shfl_sync(all_lanes, x, lane);
}

template <class Real>
__device__ Pair<Real> from_lane(Pair<Real> z, int lane) {
    return {from_lane(z.re, lane), from_lane(z.im, lane)};
}

inline __device__ int64_t own_warp() {
    return int64_t{blockIdx.x} * warps_in_block + threadIdx.x / warp_size;
}

template <class T>
__global__ void accumulate_in_warps(int64_t warps, int64_t chunks, T *dst, T *totals,
                                    const T *carries, Scan scan) {
    const int64_t own = own_warp();
    if (own >= warps) return;
    const int lane = static_cast<int>(threadIdx.x % warp_size);
    const Chunk chunk = chunk_at(scan, 1, 0, own % chunks, own / chunks);
    const T *src = static_cast<const T *>(scan.src) + chunk.first;
    bool has_carry = carries && own % chunks > 0;
    T carry = has_carry ? carries[own - 1] : T(), next = lane < chunk.count ? src[lane] : T();
    for (int64_t n = lane; n - lane < chunk.count; n += warp_size, has_carry = true) {
        T x = next;
        if (n + warp_size < chunk.count) next = src[n + warp_size];
        for (int reach = 1; reach < warp_size; reach *= 2) {
            const T before = from_lane(x, lane - reach);
            if (lane >= reach) x = scan.multiplies ? before * x : before + x;
        }
        if (has_carry) x = scan.multiplies ? carry * x : carry + x;
        if (dst && n < chunk.count) dst[chunk.first + n] = x;
        if (!dst && n == chunk.count - 1) totals[own] = x;
        carry = from_lane(x, warp_size - 1);
    }
}

// With no positions, it writes each chunk's count. With them, it reads the running counts.
static __global__ void find_in_warps(int64_t warps, double *counts, int64_t *positions, Scan mask) {
    const int64_t own = own_warp();
    if (own >= warps) return;
    const unsigned lane = threadIdx.x % warp_size;
    const Chunk chunk = chunk_at(mask, 1, 0, own, 0);
    const uint8_t *__restrict__ truths = static_cast<const uint8_t *>(mask.src) + chunk.first;
    auto found = static_cast<int64_t>(positions && own > 0 ? counts[own - 1] : 0);
#pragma unroll 4
    for (int64_t n = lane; n - lane < chunk.count; n += warp_size) {
        const bool is_true = n < chunk.count && truths[n];
        const unsigned votes = __ballot_sync(all_lanes, is_true);
        if (positions && is_true)
            positions[found + __popc(votes & ((1U << lane) - 1))] = chunk.first + n;
        found += __popc(votes);
    }
    if (!positions && lane == 0) counts[own] = static_cast<double>(found);
}

inline bool suits_warps(const ferry_view &grid, const Scan &scan) {
    return grid.place >= FERRY_GPU(0) && scan.chunk >= warp_size;
}

// There is a warp for each element of the grid.
template <class Kernel, class... Arguments>
ferry_status launch_warps(Kernel kernel, const ferry_view &grid, ferry_stream stream,
                          Arguments... arguments) {
    const int64_t warps = ferry_byte_count(FERRY_U8, grid.shape);
    const auto blocks = static_cast<unsigned>((warps + warps_in_block - 1) / warps_in_block);
    kernel<<<blocks, warps_in_block * warp_size, 0, stream>>>(warps, arguments...);
    const cudaError_t error = cudaGetLastError();
    return error ? ferry_fail(FERRY_DEVICE_FAILED, cudaGetErrorString(error)) : FERRY_OK;
}

} // namespace gpu::kernels
