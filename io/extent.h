/* Values that lie in a file as they are, at even strides. They go straight from the page cache to
 * the store's box, unless they must be converted. */
#pragma once

#include "parts.h"
#include "source.h"

typedef struct {
    ferry_dtype dtype; /* in the file. Values convert to the array's type */
    int64_t offset;
    int64_t stride[FERRY_MAX_RANK];
    bool is_swapped;
    /* If not 0, `dtype` is that of the real parts, and the imaginary ones lie apart. */
    ferry_dtype imaginary_dtype;
    int64_t imaginary_offset;
    double slope, intercept;                   /* a slope of 0 scales nothing */
    void (*decode)(void *data, int64_t count); /* may be null */
} io_extent;

/* A dense one, in the array's order and byte order. */
io_extent io_dense_extent(const ferry_array_info *info, ferry_dtype dtype, int64_t offset);

/* The offset after its last byte. */
int64_t io_extent_end(const io_extent *extent, ferry_shape shape);

int64_t io_extent_scratch_bytes(const io_extent *extent, ferry_dtype dtype);

/* The part's origin counts from the extent's first element. Its scratch serves a part that has
 * another type than the extent, or is not dense. */
ferry_status io_read_extent(int descriptor, const char *name, const io_extent *extent,
                            const io_part *part);
ferry_status io_write_extent(int descriptor, const char *name, const io_extent *extent,
                             const io_part *part);

/* Fails if the source cannot hold the extent. With `owns_source`, it closes that too. */
ferry_status io_access_extent(io_access *access, io_source *source, bool owns_source,
                              const io_extent *extent, const ferry_array_info *info);
