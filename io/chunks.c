#include "chunks.h"

#include <string.h>

/* No codec takes more. */
#define MOST_CHUNK_BYTES ((int64_t)INT32_MAX)

static int64_t chunk_bytes(const io_chunking *chunking) {
    return io_bytes_of(chunking->values.dtype, chunking->shape);
}

ferry_status io_check_chunking(const io_chunking *chunking) {
    const int64_t bytes = chunk_bytes(chunking);
    if (bytes <= 0 || (chunking->codecs > 0 && bytes > MOST_CHUNK_BYTES))
        return IO_FAIL(
            "%s has chunks of %s; they must not be empty, nor take 2 GiB if they are compressed",
            chunking->name, io_shape_words(chunking->shape).text);
    for (int i = 0; i < chunking->codecs; i++)
        if (io_codec_needs(chunking->codec[i].kind))
            return IO_LACKS(chunking->name, io_codec_needs(chunking->codec[i].kind));
    return FERRY_OK;
}

/* Noise grows a little when it is compressed. */
int64_t io_chunk_room(const io_chunking *chunking) {
    enum { HEADERS = 4096 };
    return (chunk_bytes(chunking) / 8 * 9 / HEADERS + 2) * HEADERS;
}

void io_access_chunks(io_access *access, const io_chunking *chunking, bool are_plain) {
    memcpy(access->cell, chunking->shape.dim, sizeof access->cell);
    access->keeps_cells = !are_plain;
    access->scratch_bytes =
        are_plain ? io_min(chunk_bytes(chunking), IO_PART_BYTES) : 2 * io_chunk_room(chunking);
}

ferry_view io_view_in_chunk(const io_chunking *chunking, const io_part *part, char *chunk) {
    ferry_view view = {
        .shape = part->view.shape, .dtype = chunking->values.dtype, .place = FERRY_HOST};
    for (int a = 0; a < view.shape.rank; a++) {
        view.stride[a] = chunking->values.stride[a];
        chunk += part->origin[a] % chunking->shape.dim[a] * view.stride[a];
    }
    view.data = chunk;
    return view;
}

ferry_status io_refuse_chunk(const io_chunking *chunking, const io_part *part, const char *why) {
    ferry_shape corner = chunking->shape;
    for (int a = 0; a < corner.rank; a++) corner.dim[a] *= part->origin[a] / corner.dim[a];
    return IO_FAIL("%s is damaged or cut short: the chunk at %s %s", chunking->name,
                   io_shape_words(corner).text, why);
}

/* The last codec that moves the bytes puts them at `wanted`, unless that is null. */
static ferry_status decode(const io_chunking *chunking, const io_part *part, io_bytes *bytes,
                           uint32_t skipped, char *wanted) {
    const int64_t room = io_chunk_room(chunking), whole = chunk_bytes(chunking);
    for (int i = chunking->codecs - 1; i >= 0; i--) {
        if (skipped >> i & 1) continue;
        io_bytes into = {part->scratch + (bytes->data == part->scratch ? room : 0), room};
        if (i == 0 && wanted) into = (io_bytes){wanted, whole};
        if (io_decode(&chunking->codec[i], bytes, into)) continue;
        char why[64];
        IO_PRINT(why, "fails in %s", io_codec_name(chunking->codec[i].kind));
        return io_refuse_chunk(chunking, part, why);
    }
    if (bytes->bytes != whole) return io_refuse_chunk(chunking, part, "has the wrong size");
    if (chunking->values.is_swapped) io_swap_bytes(chunking->values.dtype, bytes->data, whole);
    return FERRY_OK;
}

ferry_status io_decode_chunk(const io_chunking *chunking, const io_part *part, int64_t bytes,
                             char **chunk) {
    io_bytes decoded = {part->scratch, bytes};
    IO_TRY(decode(chunking, part, &decoded, 0, NULL));
    *chunk = decoded.data;
    return FERRY_OK;
}

ferry_status io_unpack_chunk(const io_chunking *chunking, const io_part *part, int64_t bytes,
                             uint32_t skipped) {
    const ferry_view *view = &part->view;
    const bool is_chunk = io_bytes_of(view->dtype, view->shape) == chunk_bytes(chunking) &&
                          io_has_strides(view, chunking->values.stride);
    io_bytes decoded = {part->scratch, bytes};
    IO_TRY(decode(chunking, part, &decoded, skipped, is_chunk ? view->data : NULL));
    if (decoded.data == view->data) return FERRY_OK;
    return ferry_copy(*view, io_view_in_chunk(chunking, part, decoded.data), NULL);
}

ferry_status io_read_plain_chunk(const io_chunking *chunking, const io_part *part, int descriptor,
                                 int64_t offset) {
    io_extent extent = chunking->values;
    extent.offset = offset;
    io_part within = *part;
    for (int a = 0; a < chunking->shape.rank; a++) within.origin[a] %= chunking->shape.dim[a];
    return io_read_extent(descriptor, chunking->name, &extent, &within);
}
