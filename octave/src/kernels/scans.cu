#include "chunks.cuh"
#ifdef __CUDACC__
#include "warp_scans.cuh"
#endif

namespace gpu::kernels {
namespace {

// With no dst, it gives each chunk's total.
template <class T>
FERRY_KERNEL void accumulate(ferry_view grid, T *dst, T *totals, const T *carries, Scan scan) {
    const int64_t inner = grid.shape.dim[0], chunks = grid.shape.dim[1];
    FERRY_FOR_EACH(grid, i, c, k) {
        const Chunk chunk = chunk_at(scan, inner, i, c, k);
        const int64_t own = i + inner * (c + chunks * k);
        const bool has_carry = carries && c > 0;
        T total = has_carry ? carries[own - inner] : T();
        for (int64_t n = 0, at = chunk.first; n < chunk.count; n++, at += chunk.step) {
            const T x = static_cast<const T *>(scan.src)[at];
            total = n == 0 && !has_carry ? x : scan.multiplies ? total * x : total + x;
            if (dst) dst[at] = total;
        }
        if (!dst) totals[own] = total;
    }
}

FERRY_KERNEL void count_true(ferry_view counts, Scan mask) {
    FERRY_FOR_EACH(counts, c) {
        const Chunk chunk = chunk_at(mask, 1, 0, c, 0);
        int count = 0;
        for (int64_t n = 0; n < chunk.count; n++)
            count += static_cast<const uint8_t *>(mask.src)[chunk.first + n] != 0;
        FERRY_AT(double, counts, c) = count;
    }
}

FERRY_KERNEL void list_true(ferry_view running_counts, int64_t *positions, Scan mask) {
    FERRY_FOR_EACH(running_counts, c) {
        const Chunk chunk = chunk_at(mask, 1, 0, c, 0);
        auto next = static_cast<int64_t>(c > 0 ? FERRY_AT(double, running_counts, c - 1) : 0);
        for (int64_t at = chunk.first; at < chunk.first + chunk.count; at++)
            if (static_cast<const uint8_t *>(mask.src)[at]) positions[next++] = at;
    }
}

ferry_status launch(const ferry_view &array, bool gives_totals, const void *carries, Scan scan,
                    ferry_stream stream) {
    const int64_t chunks = (scan.length + scan.chunk - 1) / scan.chunk;
    const ferry_view grid = grid_of(array, array.shape.dim[0], chunks, array.shape.dim[2]);
    return with_float_type(array.dtype, [&](auto element) {
        using T = decltype(element);
        T *const out = static_cast<T *>(array.data);
#ifdef __CUDACC__
        if (suits_warps(grid, scan) && grid.shape.dim[0] == 1)
            return launch_warps(accumulate_in_warps<T>, grid, stream, chunks,
                                gives_totals ? nullptr : out, out, static_cast<const T *>(carries),
                                scan);
#endif
        return FERRY_LAUNCH(accumulate<T>, grid, stream, grid, gives_totals ? nullptr : out, out,
                            static_cast<const T *>(carries), scan);
    });
}

} // namespace

ferry_status total_chunks(const ferry_view &totals, Scan scan, ferry_stream stream) {
    return launch(totals, true, nullptr, scan, stream);
}

ferry_status scan_chunks(const ferry_view &dst, const void *carries, Scan scan,
                         ferry_stream stream) {
    return launch(dst, false, carries, scan, stream);
}

ferry_status count_chunks(const ferry_view &counts, Scan mask, ferry_stream stream) {
#ifdef __CUDACC__
    if (suits_warps(counts, mask))
        return launch_warps(find_in_warps, counts, stream, static_cast<double *>(counts.data),
                            nullptr, mask);
#endif
    return FERRY_LAUNCH(count_true, counts, stream, counts, mask);
}

ferry_status list_chunks(const ferry_view &running_counts, int64_t *positions, Scan mask,
                         ferry_stream stream) {
#ifdef __CUDACC__
    if (suits_warps(running_counts, mask))
        return launch_warps(find_in_warps, running_counts, stream,
                            static_cast<double *>(running_counts.data), positions, mask);
#endif
    return FERRY_LAUNCH(list_true, running_counts, stream, running_counts, positions, mask);
}

} // namespace gpu::kernels
