/* A zlib or gzip stream as a feed. */
#include "source.h"

#ifdef HAS_ZLIB
#include <stdlib.h>
#include <zlib.h>

enum { PACKED_BYTES = 64 << 10, BEST_RATIO = 1032, EITHER_HEADER = MAX_WBITS + 32 };

typedef struct {
    io_source *packed;
    int64_t offset, end;
    bool has_ended;
    z_stream stream;
    Bytef buffer[PACKED_BYTES];
} inflater;

static ferry_status refill(inflater *own) {
    if (own->stream.avail_in > 0) return FERRY_OK;
    /* Most streams are opened only for their first bytes. */
    const int64_t most = own->stream.total_in ? PACKED_BYTES : IO_HEAD_BYTES;
    IO_TRY(io_reach(own->packed, own->offset + most));
    const int64_t bytes = io_min(io_min(own->end, own->packed->size) - own->offset, most);
    IO_TRY(io_read(own->packed, own->buffer, io_max(bytes, 0), own->offset));
    own->stream.next_in = own->buffer;
    own->stream.avail_in = (uInt)io_max(bytes, 0);
    own->offset += own->stream.avail_in;
    return FERRY_OK;
}

static ferry_status pull(void *state, void *into, int64_t most, int64_t *got) {
    inflater *own = state;
    own->stream.next_out = into;
    own->stream.avail_out = (uInt)most;
    while (own->stream.avail_out > 0 && !own->has_ended) {
        IO_TRY(refill(own));
        const int result = inflate(&own->stream, Z_NO_FLUSH);
        if (result == Z_BUF_ERROR)
            return IO_FAIL("%s is cut short or damaged: its compressed data has no end",
                           own->packed->name);
        if (result != Z_OK && result != Z_STREAM_END)
            return IO_FAIL("%s is damaged: %s", own->packed->name,
                           own->stream.msg ? own->stream.msg : zError(result));
        if (result == Z_OK) continue;
        /* bgzip and cat put one gzip stream after another. */
        IO_TRY(refill(own));
        own->has_ended = own->stream.avail_in == 0 || *own->stream.next_in != 0x1f;
        inflateReset(&own->stream);
    }
    *got = most - own->stream.avail_out;
    return FERRY_OK;
}

static void close_inflater(void *state) {
    inflateEnd(&((inflater *)state)->stream);
    free(state);
}

ferry_status io_open_inflated(io_source **source, io_source *packed, int64_t offset,
                              int64_t bytes) {
    inflater *own = calloc(1, sizeof *own);
    if (!own || inflateInit2(&own->stream, EITHER_HEADER) != Z_OK) {
        free(own);
        return IO_NO_MEMORY(packed->name);
    }
    own->packed = packed;
    own->offset = offset;
    own->end = offset + bytes;
    return io_open_feed(source, (io_feed){pull, close_inflater, own, bytes * BEST_RATIO},
                        packed->name);
}
#else
ferry_status io_open_inflated(io_source **source, io_source *packed, int64_t offset,
                              int64_t bytes) {
    return IO_LACKS(packed->name, "zlib (zlib1g-dev)");
}
#endif
