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

void check_version_5_sum(const input *in, int position) {
    int64_t at = HEADER_BYTES;
    tag t = {0};
    while (read_tag(in, at, &t) && position-- > 0) at += TAG_BYTES + (int64_t)t.bytes;
    if (t.type != MI_COMPRESSED) return;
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
