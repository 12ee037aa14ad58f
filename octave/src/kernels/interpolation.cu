#include <cstring>

#include "common.cuh"

namespace gpu::kernels {
namespace {

template <class Real, class Point>
FERRY_KERNEL Real scaled(Real x, Point weight) {
    return x * static_cast<Real>(weight);
}

template <class Real, class Point>
FERRY_KERNEL Pair<Real> scaled(Pair<Real> z, Point weight) {
    return {scaled(z.re, weight), scaled(z.im, weight)};
}

// The last interval that starts at or before x. Most grids are even, so a guess saves the search.
template <class Point>
FERRY_KERNEL int64_t interval_of(const Point *grid, int64_t length, Point x) {
    int64_t low = 0, high = length - 1;
    const Point place = (x - grid[0]) / (grid[high] - grid[0]) * static_cast<Point>(high);
    if (place >= 0 && place < static_cast<Point>(high)) {
        const auto guess = static_cast<int64_t>(place);
        if (grid[guess] <= x && x < grid[guess + 1]) return guess;
    }
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        (x < grid[middle] ? high : low) = middle;
    }
    return low;
}

// A rank that is known keeps the weights in registers. `most_rank` is that, or else the limit.
template <class T, class Point, int most_rank>
FERRY_KERNEL void interpolate_points(ferry_view dst, Interpolation job, T outside) {
    const int rank = most_rank < FERRY_MAX_RANK ? most_rank : job.rank;
    FERRY_FOR_EACH(dst, i, column) {
        Point weight[most_rank];
        int64_t stride[most_rank], offset = 0, count = 1;
        bool is_outside = false;
        for (int a = 0; a < rank; count *= job.length[a++]) {
            const auto *grid = static_cast<const Point *>(job.grid[a]);
            const Point x = static_cast<const Point *>(job.query[a])[i];
            is_outside |= !job.extrapolates && (x < grid[0] || x > grid[job.length[a] - 1] ||
                                                (job.counts_nan_as_outside && x != x));
            const int64_t low = interval_of(grid, job.length[a], x);
            weight[a] = (x - grid[low]) / (grid[low + 1] - grid[low]);
            stride[a] = count;
            offset += count * (low + (job.is_nearest && x - grid[low] >= grid[low + 1] - x));
        }
        const T *values = static_cast<const T *>(job.values) + offset + column * count;
        T result = is_outside ? outside : job.is_nearest ? *values : T();
        for (int corner = 0; corner < 1 << rank && !is_outside && !job.is_nearest; corner++) {
            Point share = 1;
            int64_t at = 0;
            for (int a = 0; a < rank; a++) {
                share *= corner >> a & 1 ? weight[a] : 1 - weight[a];
                at += corner >> a & 1 ? stride[a] : 0;
            }
            if (share != 0 || !job.skips_zero_weights) result = result + scaled(values[at], share);
        }
        static_cast<T *>(dst.data)[i + column * dst.shape.dim[0]] = result;
    }
}

template <class T, class Point, int most_rank = 1>
ferry_status launch(const ferry_view &dst, const Interpolation &job, ferry_stream stream) {
    if constexpr (most_rank < FERRY_MAX_RANK)
        if (job.rank > most_rank)
            return launch<T, Point, (most_rank < 3 ? most_rank + 1 : FERRY_MAX_RANK)>(dst, job,
                                                                                      stream);
    T outside;
    std::memcpy(&outside, &job.outside, sizeof outside);
    constexpr auto kernel = interpolate_points<T, Point, most_rank>;
    return FERRY_LAUNCH(kernel, dst, stream, dst, job, outside);
}

} // namespace

ferry_status interpolate(const ferry_view &dst, const Interpolation &job, ferry_stream stream) {
    return with_float_type(dst.dtype, [&](auto element) {
        using T = decltype(element);
        return job.has_double_points ? launch<T, double>(dst, job, stream)
                                     : launch<T, float>(dst, job, stream);
    });
}

} // namespace gpu::kernels
