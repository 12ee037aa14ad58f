/* What turns a chunk's values into its stored bytes, and back. */
#pragma once

#include "types.h"

typedef enum {
    IO_ZLIB,
    IO_GZIP,
    IO_ZSTD,
    IO_BLOSC,
    IO_LZ4,
    IO_LZF,
    IO_SHUFFLE,
    IO_DELTA,
    IO_FLETCHER32,
    IO_CRC32C,
    IO_CODECS
} io_codec_kind;

typedef struct {
    io_codec_kind kind;
    int64_t size;      /* of an element, for a shuffle */
    ferry_dtype dtype; /* for a delta, which has this machine's byte order */
} io_codec;

typedef struct {
    char *data;
    int64_t bytes;
} io_bytes;

/* NumPy's and Zarr's name for it. */
const char *io_codec_name(io_codec_kind kind);

/* Null if this build has the codec. */
const char *io_codec_needs(io_codec_kind kind);

/* A checksum is checked and dropped where it lies, and uses no `into`. */
static inline bool io_is_checksum(io_codec_kind kind) { return kind >= IO_FLETCHER32; }

/* Turns `bytes` into what they decode to. False if they are damaged, or do not fit. */
bool io_decode(const io_codec *codec, io_bytes *bytes, io_bytes into);

/* False for want of memory. */
bool io_encode_zstd(io_bytes *bytes, io_bytes into);
