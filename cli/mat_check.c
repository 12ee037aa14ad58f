#include "mat_check.h"

#include <byteswap.h>
#include <unistd.h>
#include <zlib.h>

#include "fail.h"

enum { HEADER_BYTES = 128, TAG_BYTES = 8, MI_COMPRESSED = 15, CHUNK_BYTES = 1 << 18 };

typedef struct {
    uint32_t type, bytes;
} tag;

static bool read_tag(const input *in, int64_t offset, tag *t) {
    uint16_t mark = 0;
    if (pread(in->descriptor, &mark, 2, HEADER_BYTES - 2) != 2 ||
        pread(in->descriptor, t, TAG_BYTES, offset) != TAG_BYTES)
        return false;
    if (mark != ('M' << 8 | 'I')) *t = (tag){bswap_32(t->type), bswap_32(t->bytes)};
    return true;
}

void check_version_5_length(const input *in) {
    int64_t size = lseek(in->descriptor, 0, SEEK_END), end = HEADER_BYTES;
    for (tag t; read_tag(in, end, &t);) end += TAG_BYTES + (int64_t)t.bytes;
    if (end > size)
        errx(EXIT_FAILED, "%s is cut short: it has %" PRId64 " of %" PRId64 " bytes", in->name,
             size, end);
}

/* The fourth element of a variable is its data, after its flags, shape and name. */
static void check_data_size(const input *in, int64_t at) {
    static const int64_t storage_bytes[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8};
    tag t = {0};
    at += TAG_BYTES;
    for (int element = 0; element < 4 && read_tag(in, at, &t); element++) {
        const bool is_within_tag = t.type >> 16;
        if (is_within_tag) t = (tag){t.type & 0xffff, t.type >> 16};
        at += TAG_BYTES + (is_within_tag ? 0 : ((int64_t)t.bytes + 7) / 8 * 8);
    }
    const int64_t size =
        t.type < sizeof storage_bytes / sizeof *storage_bytes ? storage_bytes[t.type] : 0;
    if (size == 0 || size * byte_count(FERRY_U8, in->form.shape) != t.bytes)
        errx(EXIT_FAILED,
             "%s is damaged: %s has the shape %s, but %" PRIu32 " bytes of type %" PRIu32, in->name,
             in->variable, shape_words(in->form.shape).text, t.bytes, t.type);
}

static void check_sum(const input *in, int64_t at) {
    static Bytef packed[CHUNK_BYTES], unpacked[CHUNK_BYTES];
    z_stream stream = {0};
    int result = inflateInit(&stream);
    while (result == Z_OK) {
        ssize_t got =
            pread(in->descriptor, packed, CHUNK_BYTES, at + TAG_BYTES + (int64_t)stream.total_in);
        stream.next_in = packed;
        stream.avail_in = got > 0 ? (uInt)got : 0;
        stream.next_out = unpacked;
        stream.avail_out = CHUNK_BYTES;
        result = inflate(&stream, Z_NO_FLUSH);
    }
    if (result != Z_STREAM_END)
        errx(EXIT_FAILED, "%s is damaged: cannot unpack %s: %s", in->name, in->variable,
             stream.msg ? stream.msg : zError(result));
    inflateEnd(&stream);
}

void check_version_5_variable(const input *in, int position) {
    int64_t at = HEADER_BYTES;
    tag t = {0};
    while (read_tag(in, at, &t) && position-- > 0) at += TAG_BYTES + (int64_t)t.bytes;
    (t.type == MI_COMPRESSED ? check_sum : check_data_size)(in, at);
}
