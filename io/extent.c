#include "extent.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

/* A gap of this size takes about as long to read as another system call does. */
enum { MOST_GAP_BYTES = 4096, RUNS_IN_A_CALL = 256 };

/* The bytes of a box that lie side by side in the file, in the order of their offsets. */
typedef struct {
    int64_t offset, bytes, left;
    int axes;
    int64_t length[FERRY_MAX_RANK], stride[FERRY_MAX_RANK], index[FERRY_MAX_RANK];
} runs;

static runs runs_of(const io_extent *extent, const io_part *part) {
    const ferry_shape *shape = &part->view.shape;
    runs r = {.offset = extent->offset, .bytes = io_size(extent->dtype), .left = 1};
    int axis[FERRY_MAX_RANK];
    io_sort_axes(axis, extent->stride, shape->rank);
    for (int i = 0; i < shape->rank; i++) {
        const int64_t n = shape->dim[axis[i]], stride = extent->stride[axis[i]];
        r.offset += part->origin[axis[i]] * stride;
        if (n == 1) continue;
        if (r.axes == 0 && stride == r.bytes) {
            r.bytes *= n;
            continue;
        }
        r.length[r.axes] = n;
        r.stride[r.axes++] = stride;
        r.left *= n;
    }
    return r;
}

static void next_run(runs *r) {
    r->left--;
    for (int i = 0; i < r->axes; i++) {
        r->offset += r->stride[i];
        if (++r->index[i] < r->length[i]) return;
        r->offset -= r->length[i] * r->stride[i];
        r->index[i] = 0;
    }
}

/* Takes the next runs in one call, with the short gaps between them. False if that falls short. */
static bool read_close_runs(int descriptor, runs *r, char **into) {
    char gap[MOST_GAP_BYTES];
    struct iovec pieces[2 * RUNS_IN_A_CALL];
    const int64_t start = r->offset;
    int64_t end = start;
    int count = 0;
    for (; r->left > 0 && count < IO_COUNT(pieces) && r->offset - end <= MOST_GAP_BYTES;
         next_run(r)) {
        pieces[count++] = (struct iovec){gap, (size_t)(r->offset - end)};
        pieces[count++] = (struct iovec){*into, (size_t)r->bytes};
        *into += r->bytes;
        end = r->offset + r->bytes;
    }
    return preadv(descriptor, pieces, count, start) == end - start;
}

static ferry_status read_runs(int descriptor, const char *name, runs r, char *into) {
    bool are_close = r.axes > 0 && r.stride[0] - r.bytes <= MOST_GAP_BYTES;
    while (r.left > 0 && are_close) {
        runs after = r;
        char *end = into;
        are_close = read_close_runs(descriptor, &after, &end);
        if (!are_close) break; /* one run at a time finds the cause */
        r = after;
        into = end;
    }
    for (; r.left > 0; next_run(&r), into += r.bytes)
        IO_TRY(io_read_all(descriptor, into, r.bytes, r.offset, name));
    return FERRY_OK;
}

/* The part itself where it lies as the file's runs do, and otherwise its scratch. */
static ferry_view buffer_of(const io_extent *extent, const io_part *part) {
    ferry_view dense =
        io_dense_like(part->scratch, extent->dtype, part->view.shape, extent->stride);
    if (dense.dtype == part->view.dtype && io_has_strides(&part->view, dense.stride))
        dense.data = part->view.data;
    return dense;
}

static ferry_status read_values(int descriptor, const char *name, const io_extent *extent,
                                const io_part *part) {
    const ferry_view buffer = buffer_of(extent, part);
    const int64_t bytes = io_bytes_of(buffer.dtype, buffer.shape);
    IO_TRY(read_runs(descriptor, name, runs_of(extent, part), buffer.data));
    if (extent->is_swapped) io_swap_bytes(buffer.dtype, buffer.data, bytes);
    if (extent->decode) extent->decode(buffer.data, bytes / io_size(buffer.dtype));
    if (extent->slope == 0)
        return buffer.data == part->view.data ? FERRY_OK : ferry_copy(part->view, buffer, NULL);
    const double slope = extent->slope, intercept = extent->intercept;
    return FERRY_COMPUTE(part->view, "buffer * slope + intercept", NULL, buffer, slope, intercept);
}

static ferry_status write_values(int descriptor, const char *name, const io_extent *extent,
                                 const io_part *part) {
    const ferry_view buffer = buffer_of(extent, part);
    if (buffer.data != part->view.data) IO_TRY(ferry_copy(buffer, part->view, NULL));
    const char *from = buffer.data;
    for (runs r = runs_of(extent, part); r.left > 0; next_run(&r), from += r.bytes)
        IO_TRY(io_write_all(descriptor, from, r.bytes, r.offset, name));
    return FERRY_OK;
}

static io_extent imaginary_parts(const io_extent *extent) {
    io_extent own = *extent;
    own.dtype = extent->imaginary_dtype;
    own.offset = extent->imaginary_offset;
    for (int a = 0; a < FERRY_MAX_RANK; a++)
        own.stride[a] = extent->stride[a] / io_size(extent->dtype) * io_size(own.dtype);
    return own;
}

static ferry_status move_planes(__typeof__(read_values) *move, int descriptor, const char *name,
                                const io_extent *extent, const io_part *part) {
    if (!extent->imaginary_dtype) return move(descriptor, name, extent, part);
    io_part plane = *part;
    plane.view.dtype = io_part_type(part->view.dtype);
    IO_TRY(move(descriptor, name, extent, &plane));
    plane.view.data = (char *)plane.view.data + io_size(plane.view.dtype);
    const io_extent imaginary = imaginary_parts(extent);
    return move(descriptor, name, &imaginary, &plane);
}

ferry_status io_read_extent(int descriptor, const char *name, const io_extent *extent,
                            const io_part *part) {
    return move_planes(read_values, descriptor, name, extent, part);
}

ferry_status io_write_extent(int descriptor, const char *name, const io_extent *extent,
                             const io_part *part) {
    return move_planes(write_values, descriptor, name, extent, part);
}

io_extent io_dense_extent(const ferry_array_info *info, ferry_dtype dtype, int64_t offset) {
    io_extent extent = {.dtype = dtype, .offset = offset, .is_swapped = info->is_swapped};
    if (io_bytes_of(info->dtype, info->shape) > 0)
        io_dense_strides(extent.stride, dtype, info->shape, info->order);
    return extent;
}

static int64_t end_of_plane(const io_extent *extent, ferry_shape shape) {
    int64_t end = extent->offset + io_size(extent->dtype);
    for (int a = 0; a < shape.rank; a++) {
        if (shape.dim[a] == 0) return extent->offset;
        end += (shape.dim[a] - 1) * extent->stride[a];
    }
    return end;
}

int64_t io_extent_end(const io_extent *extent, ferry_shape shape) {
    if (!extent->imaginary_dtype) return end_of_plane(extent, shape);
    const io_extent imaginary = imaginary_parts(extent);
    return io_max(end_of_plane(extent, shape), end_of_plane(&imaginary, shape));
}

int64_t io_extent_scratch_bytes(const io_extent *extent, ferry_dtype dtype) {
    if (extent->dtype == dtype) return 0;
    return IO_PART_BYTES / io_size(dtype) *
           io_max(io_size(extent->dtype), io_size(extent->imaginary_dtype));
}

typedef struct {
    io_source *source;
    bool owns_source;
    io_extent extent;
    int64_t end;
    pthread_mutex_t lock;
    atomic_bool is_spooled;
} reader;

/* A compressed stream is unpacked to its end, whose checksum vouches for all of it. */
static ferry_status spool(reader *own) {
    if (own->is_spooled) return FERRY_OK;
    pthread_mutex_lock(&own->lock);
    ferry_status status = io_spool(own->source);
    if (status == FERRY_OK) status = io_require(own->source, own->end);
    own->is_spooled = status == FERRY_OK;
    pthread_mutex_unlock(&own->lock);
    return status;
}

static ferry_status read_part(void *state, const io_part *part) {
    reader *own = state;
    IO_TRY(spool(own));
    return io_read_extent(own->source->descriptor, own->source->name, &own->extent, part);
}

static void close_reader(void *state) {
    reader *own = state;
    if (own->owns_source) io_close_source(own->source);
    free(own);
}

ferry_status io_access_extent(io_access *access, io_source *source, bool owns_source,
                              const io_extent *extent, const ferry_array_info *info) {
    reader *own = malloc(sizeof *own);
    if (!own) {
        const ferry_status status = IO_NO_MEMORY(source->name);
        if (owns_source) io_close_source(source);
        return status;
    }
    *own = (reader){source, owns_source, *extent, 0, PTHREAD_MUTEX_INITIALIZER, false};
    *access = (io_access){.scratch_bytes = io_extent_scratch_bytes(extent, info->dtype),
                          .read = read_part,
                          .close = close_reader,
                          .state = own};
    if (extent->offset < 0 || extent->offset > IO_MOST_BYTES)
        return IO_FAIL("%s is damaged: its data lies outside it", source->name);
    own->end = io_extent_end(extent, info->shape);
    return io_expect(source, own->end);
}
