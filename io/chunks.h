/* Chunks of one shape, as HDF5 and Zarr store them. One at an end of the array is whole too. */
#pragma once

#include "codecs.h"
#include "extent.h"

enum { IO_MOST_CODECS = 8 };

typedef struct {
    const char *name; /* of the file */
    ferry_shape shape;
    io_extent values; /* within a chunk, once it is decoded */
    int codecs;
    io_codec codec[IO_MOST_CODECS]; /* in the order of encoding */
} io_chunking;

/* Refuses chunks that are too large, or need a library that is missing. */
ferry_status io_check_chunking(const io_chunking *chunking);

/* The most that a chunk may take as it is stored. A part's scratch has two buffers of this size. */
int64_t io_chunk_room(const io_chunking *chunking);

/* Sets the cells and the scratch. Plain chunks are read in parts, with io_read_plain_chunk. */
void io_access_chunks(io_access *access, const io_chunking *chunking, bool are_plain);

/* The part's elements within the decoded chunk that holds it. */
ferry_view io_view_in_chunk(const io_chunking *chunking, const io_part *part, char *chunk);

/* Decodes the `bytes` at the start of the part's scratch. Bit i of `skipped` omits codec i. The
 * first gives all of the chunk, somewhere in the scratch, and the second fills the part. */
ferry_status io_decode_chunk(const io_chunking *chunking, const io_part *part, int64_t bytes,
                             char **chunk);
ferry_status io_unpack_chunk(const io_chunking *chunking, const io_part *part, int64_t bytes,
                             uint32_t skipped);

ferry_status io_read_plain_chunk(const io_chunking *chunking, const io_part *part, int descriptor,
                                 int64_t offset);

ferry_status io_refuse_chunk(const io_chunking *chunking, const io_part *part, const char *why);
