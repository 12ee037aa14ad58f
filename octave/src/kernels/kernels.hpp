// What formulas cannot say. Each runs where its first view lies, and all arrays are dense.
#pragma once

#include <ferry/ferry.h>

namespace gpu::kernels {

// The indices on one axis: a list, or if that is null a range. The stride is in elements.
struct Subscript {
    const int64_t *list;
    int64_t start, step, count, stride;
};

struct Selection {
    int rank;
    Subscript axis[FERRY_MAX_RANK];
};

ferry_status gather(const ferry_view &dst, const void *src, const Selection &selection,
                    ferry_stream stream);

// A negative index is skipped. With `repeats`, there is only one value.
ferry_status scatter(const ferry_view &dst, const void *values, bool repeats,
                     const Selection &selection, ferry_stream stream);

// Of equal indices, makes all but the last negative. `scratch` has an element for each index.
ferry_status keep_last(const ferry_view &list, int64_t *scratch, ferry_stream stream);

constexpr int warp_size = 32;

// A thread takes a chunk: `chunk` elements of the middle axis of a 3-D array. On a GPU, a whole
// warp takes one whose elements are adjacent, unless they are too few for it.
struct Scan {
    const void *src;
    int64_t length, chunk;
    bool multiplies;
};

// `totals` has one element for each chunk.
ferry_status total_chunks(const ferry_view &totals, Scan scan, ferry_stream stream);

// `carries` is null, or has the running totals of the chunks.
ferry_status scan_chunks(const ferry_view &dst, const void *carries, Scan scan,
                         ferry_stream stream);

// The same two steps find the positions of a mask's true elements. The counts are doubles.
ferry_status count_chunks(const ferry_view &counts, Scan mask, ferry_stream stream);
ferry_status list_chunks(const ferry_view &running_counts, int64_t *positions, Scan mask,
                         ferry_stream stream);

// Completes the 3-D spectrum of real data from the half that a real FFT gives. The axes from
// `first` to `last` were transformed, and `first` was halved.
ferry_status mirror(const ferry_view &dst, const void *half, int first, int last,
                    ferry_stream stream);

struct Interpolation {
    int rank;
    const void *values;
    int64_t length[FERRY_MAX_RANK];
    const void *grid[FERRY_MAX_RANK], *query[FERRY_MAX_RANK]; // a grid ascends
    bool has_double_points, is_nearest, counts_nan_as_outside, skips_zero_weights, extrapolates;
    ferry_c128 outside; // one element of dst's type
};

// dst has a row for each query, and a column for each grid of values.
ferry_status interpolate(const ferry_view &dst, const Interpolation &job, ferry_stream stream);

} // namespace gpu::kernels
