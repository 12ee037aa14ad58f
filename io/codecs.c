#include "codecs.h"

#include <pthread.h>
#include <string.h>

/* Each decoder gives the number of bytes, or -1. */
typedef int64_t decoder(const io_codec *codec, io_bytes from, io_bytes into);

#ifdef HAS_DEFLATE
#include <libdeflate.h>

static int64_t inflate(const io_codec *codec, io_bytes from, io_bytes into) {
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    size_t got = 0;
    const bool is_sound =
        state && (codec->kind == IO_GZIP ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
                     state, from.data, (size_t)from.bytes, into.data, (size_t)into.bytes, &got) ==
                     LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return is_sound ? (int64_t)got : -1;
}
#else
#define inflate NULL
#endif

#ifdef HAS_ZSTD
#include <zstd.h>

static int64_t unzstd(const io_codec *codec, io_bytes from, io_bytes into) {
    const size_t got =
        ZSTD_decompress(into.data, (size_t)into.bytes, from.data, (size_t)from.bytes);
    return ZSTD_isError(got) ? -1 : (int64_t)got;
}

/* Higher levels gain little on measured data, and would be slower than the disk. */
bool io_encode_zstd(io_bytes *bytes, io_bytes into) {
    ZSTD_CCtx *state = ZSTD_createCCtx();
    if (!state) return false;
    ZSTD_CCtx_setParameter(state, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(state, ZSTD_c_checksumFlag, 1);
    const size_t got =
        ZSTD_compress2(state, into.data, (size_t)into.bytes, bytes->data, (size_t)bytes->bytes);
    ZSTD_freeCCtx(state);
    *bytes = (io_bytes){into.data, (int64_t)got};
    return !ZSTD_isError(got);
}
#else
#define unzstd NULL
bool io_encode_zstd(io_bytes *bytes, io_bytes into) { return false; }
#endif

#ifdef HAS_BLOSC
#include <blosc.h>

static int64_t unblosc(const io_codec *codec, io_bytes from, io_bytes into) {
    if (blosc_cbuffer_validate(from.data, (size_t)from.bytes, &(size_t){0}) != 0) return -1;
    return io_max(
        blosc_decompress_ctx(from.data, into.data, (size_t)io_min(into.bytes, INT32_MAX), 1), -1);
}
#else
#define unblosc NULL
#endif

#ifdef HAS_LZ4
#include <lz4.h>

/* numcodecs puts the length before the block. */
static int64_t unlz4(const io_codec *codec, io_bytes from, io_bytes into) {
    if (from.bytes < 4 || from.bytes > INT32_MAX) return -1;
    return io_max(LZ4_decompress_safe(from.data + 4, into.data, (int)from.bytes - 4,
                                      (int)io_min(into.bytes, INT32_MAX)),
                  -1);
}
#else
#define unlz4 NULL
#endif

#ifdef HAS_LZF
#include <liblzf/lzf.h>

static int64_t unlzf(const io_codec *codec, io_bytes from, io_bytes into) {
    if (from.bytes == 0) return -1;
    const int64_t got =
        lzf_decompress(from.data, (unsigned)from.bytes, into.data, (unsigned)into.bytes);
    return got ? got : -1;
}
#else
#define unlzf NULL
#endif

static inline __attribute__((always_inline)) void
interleave(char *restrict into, const char *restrict from, int64_t count, int64_t size) {
    for (int64_t i = 0; i < count; i++)
        for (int64_t byte = 0; byte < size; byte++) into[i * size + byte] = from[byte * count + i];
}

static int64_t unshuffle(const io_codec *codec, io_bytes from, io_bytes into) {
    if (from.bytes > into.bytes) return -1;
    const int64_t size = io_max(codec->size, 1), count = from.bytes / size;
    /* A size that the compiler knows lets it use vectors. */
    switch (size) {
    case 2: interleave(into.data, from.data, count, 2); break;
    case 4: interleave(into.data, from.data, count, 4); break;
    case 8: interleave(into.data, from.data, count, 8); break;
    default: interleave(into.data, from.data, count, size);
    }
    memcpy(into.data + count * size, from.data + count * size, (size_t)(from.bytes % size));
    return from.bytes;
}

#define ADD_UP(type)                                                                               \
    for (int64_t i = 1; i < from.bytes / (int64_t)sizeof(type); i++)                               \
        ((type *)into.data)[i] = (type)(((type *)into.data)[i] + ((type *)into.data)[i - 1]);      \
    break

static int64_t undo_delta(const io_codec *codec, io_bytes from, io_bytes into) {
    if (from.bytes > into.bytes) return -1;
    memcpy(into.data, from.data, (size_t)from.bytes);
    const bool is_real = io_kind_of(codec->dtype) == 'f';
    switch (io_dtype_of_kind(is_real ? 'f' : 'u', io_size(codec->dtype))) {
    case FERRY_U8: ADD_UP(uint8_t);
    case FERRY_U16: ADD_UP(uint16_t);
    case FERRY_U32: ADD_UP(uint32_t);
    case FERRY_U64: ADD_UP(uint64_t);
    case FERRY_F32: ADD_UP(float);
    case FERRY_F64: ADD_UP(double);
    default: return -1;
    }
    return from.bytes;
}

/* HDF5's, over big-endian pairs of bytes. Its sums are modulo 65535, where 65535 may stand for 0.
 */
static int64_t check_fletcher32(const io_codec *codec, io_bytes from, io_bytes into) {
    enum { MODULUS = 65535, BYTES_BEFORE_OVERFLOW = 1 << 20 };
    const int64_t bytes = from.bytes - 4;
    if (bytes < 0) return -1;
    const uint8_t *data = (const uint8_t *)from.data;
    uint64_t low = 0, high = 0;
    for (int64_t at = 0; at < bytes; low %= MODULUS, high %= MODULUS)
        for (const int64_t end = io_min(at + BYTES_BEFORE_OVERFLOW, bytes); at < end; at += 2) {
            low += (uint64_t)data[at] << 8 | (at + 1 < bytes ? data[at + 1] : 0);
            high += low;
        }
    const bool is_sound = io_load(data + bytes, 2, false) % MODULUS == low &&
                          io_load(data + bytes + 2, 2, false) % MODULUS == high;
    return is_sound ? bytes : -1;
}

static uint32_t crc32c_table[256];

static void fill_crc32c_table(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t sum = byte;
        for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (sum & 1 ? 0x82f63b78 : 0);
        crc32c_table[byte] = sum;
    }
}

static int64_t check_crc32c(const io_codec *codec, io_bytes from, io_bytes into) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc32c_table);
    const int64_t bytes = from.bytes - 4;
    uint32_t sum = UINT32_MAX;
    for (int64_t i = 0; i < bytes; i++)
        sum = sum >> 8 ^ crc32c_table[(uint8_t)sum ^ (uint8_t)from.data[i]];
    return bytes >= 0 && io_load(from.data + bytes, 4, false) == ~sum ? bytes : -1;
}

static const struct {
    const char *name;
    decoder *decode;
    const char *library;
} codecs[IO_CODECS] = {[IO_ZLIB] = {"zlib", inflate, "libdeflate (libdeflate-dev)"},
                       [IO_GZIP] = {"gzip", inflate, "libdeflate (libdeflate-dev)"},
                       [IO_ZSTD] = {"zstd", unzstd, "zstd (libzstd-dev)"},
                       [IO_BLOSC] = {"blosc", unblosc, "c-blosc (libblosc-dev)"},
                       [IO_LZ4] = {"lz4", unlz4, "LZ4 (liblz4-dev)"},
                       [IO_LZF] = {"lzf", unlzf, "LibLZF (liblzf-dev)"},
                       [IO_SHUFFLE] = {"shuffle", unshuffle, NULL},
                       [IO_DELTA] = {"delta", undo_delta, NULL},
                       [IO_FLETCHER32] = {"fletcher32", check_fletcher32, NULL},
                       [IO_CRC32C] = {"crc32c", check_crc32c, NULL}};

const char *io_codec_name(io_codec_kind kind) { return codecs[kind].name; }

const char *io_codec_needs(io_codec_kind kind) {
    return codecs[kind].decode ? NULL : codecs[kind].library;
}

bool io_decode(const io_codec *codec, io_bytes *bytes, io_bytes into) {
    bytes->bytes = codecs[codec->kind].decode(codec, *bytes, into);
    if (!io_is_checksum(codec->kind)) bytes->data = into.data;
    return bytes->bytes >= 0;
}
