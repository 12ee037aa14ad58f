/* The elements of a .mat file of version 5. matio stops, or loses the name, at a class that it does
 * not know, so the variables are found here. */
#include <byteswap.h>
#include <unistd.h>
#ifdef HAS_ZLIB
#include <zlib.h>
#endif

#include "fail.h"
#include "mat_versions.h"

enum { HEAD_BYTES = 4096, CHUNK_BYTES = 1 << 18, OPAQUE_CLASS = 17 };

/* The start of a variable, which holds its flags, shape and name, and the tag of its values. */
typedef struct {
    const mat_file *file;
    int64_t at, bytes;
    unsigned char data[HEAD_BYTES];
} head;

typedef struct {
    uint32_t type, bytes;
    int64_t start; /* of its contents, in the head */
} field;

/* 0 past the end. */
static uint32_t word_at(const head *h, int64_t at) {
    uint32_t word = 0;
    if (at + 4 <= h->bytes) memcpy(&word, h->data + at, 4);
    return h->file->is_swapped ? bswap_32(word) : word;
}

/* Up to four bytes share their tag's two words. */
static field next_field(head *h) {
    const uint32_t first = word_at(h, h->at);
    field f = {first, word_at(h, h->at + 4), h->at + MAT_TAG_BYTES};
    if (first >> 16) f = (field){first & 0xffff, first >> 16, h->at + 4};
    h->at += MAT_TAG_BYTES + (first >> 16 ? 0 : ((int64_t)f.bytes + 7) / 8 * 8);
    return f;
}

/* Unpacks the start of a compressed element into the head; or all of it, to check its checksum.
 * Returns the damage that it has met, or null. */
static const char *unpack(head *h, int64_t offset, bool checks_all) {
#ifdef HAS_ZLIB
    static Bytef packed[CHUNK_BYTES], discarded[CHUNK_BYTES];
    z_stream stream = {.next_out = h->data, .avail_out = HEAD_BYTES};
    int result = inflateInit(&stream);
    while (result == Z_OK && (checks_all || stream.avail_out > 0)) {
        const ssize_t got =
            pread(h->file->descriptor, packed, checks_all ? CHUNK_BYTES : HEAD_BYTES,
                  offset + MAT_TAG_BYTES + (int64_t)stream.total_in);
        stream.next_in = packed;
        stream.avail_in = got > 0 ? (uInt)got : 0;
        if (stream.avail_out == 0) {
            stream.next_out = discarded;
            stream.avail_out = CHUNK_BYTES;
        }
        result = inflate(&stream, Z_NO_FLUSH);
    }
    h->bytes = stream.total_out < HEAD_BYTES ? (int64_t)stream.total_out : HEAD_BYTES;
    const char *damage = stream.msg ? stream.msg : zError(result);
    inflateEnd(&stream);
    return result == Z_OK || result == Z_STREAM_END ? NULL : damage;
#else
    errx(EXIT_FAILED, "%s needs zlib, which this build lacks; install zlib1g-dev and rebuild",
         h->file->name);
#endif
}

/* Returns the element's own tag. */
static field read_head(head *h, const mat_file *file, int64_t offset) {
    *h = (head){.file = file};
    h->bytes = pread(file->descriptor, h->data, HEAD_BYTES, offset);
    h->at = MAT_TAG_BYTES;
    return (field){word_at(h, 0), word_at(h, 4), MAT_TAG_BYTES};
}

static mat_variable *add_variable(mat_file *file, head *h) {
    const field flags_field = next_field(h);
    const uint32_t flags = word_at(h, flags_field.start), class_number = flags & 0xff;
    const field dims = class_number == OPAQUE_CLASS ? (field){0} : next_field(h);
    const field name = next_field(h);
    if (word_at(h, 0) != MI_MATRIX || flags_field.type != MI_UINT32 || name.start > h->bytes) {
        mat_variable *damaged = mat_add_variable(file, "?", 1);
        damaged->kind = "a damaged variable";
        damaged->is_numeric = true; /* it may have been, so another is not the only one */
        return damaged;
    }
    const int64_t room = h->bytes - name.start;
    mat_variable *added = mat_add_variable(file, (const char *)h->data + name.start,
                                           (size_t)(name.bytes < room ? name.bytes : room));
    ferry_shape shape = {(int32_t)(dims.bytes / 4), {0}};
    for (int a = 0; a < shape.rank && a < FERRY_MAX_RANK; a++)
        shape.dim[a] = word_at(h, dims.start + 4 * a);
    added->kind = mat_class_kind(class_number);
    mat_describe_array(added, mat_class_type(class_number), shape, flags & MAT_COMPLEX_FLAG,
                       flags & MAT_LOGICAL_FLAG);
    return added;
}

void mat5_find_variables(mat_file *file) {
    const int64_t size = lseek(file->descriptor, 0, SEEK_END);
    for (int64_t offset = MAT_HEADER_BYTES; offset + MAT_TAG_BYTES <= size;) {
        head h;
        const field element = read_head(&h, file, offset);
        const int64_t bytes = MAT_TAG_BYTES + (int64_t)element.bytes;
        if (offset + bytes > size)
            errx(EXIT_FAILED, "%s is cut short: it has %" PRId64 " of %" PRId64 " bytes",
                 file->name, size, offset + bytes);
        if (element.type == MI_COMPRESSED) unpack(&h, offset, false);
        if (element.bytes > 0) {
            mat_variable *added = add_variable(file, &h);
            added->offset = offset;
            added->bytes = bytes;
        }
        offset += bytes;
    }
}

static void check_values(const mat_file *file, const mat_variable *v, field values) {
    static const int64_t storage_bytes[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8};
    const int64_t size =
        values.type < sizeof storage_bytes / sizeof *storage_bytes ? storage_bytes[values.type] : 0;
    if (size == 0 || size * ferry_byte_count(FERRY_U8, v->form.shape) != values.bytes)
        errx(EXIT_FAILED,
             "%s is damaged: %s has the shape %s, but %" PRIu32 " bytes of type %" PRIu32,
             file->name, v->name, shape_words(v->form.shape).text, values.bytes, values.type);
}

void mat5_check(const mat_file *file) {
    const mat_variable *v = &file->variables[file->chosen];
    head h;
    const bool is_compressed = read_head(&h, file, v->offset).type == MI_COMPRESSED;
    const char *damage = is_compressed ? unpack(&h, v->offset, true) : NULL;
    if (damage)
        errx(EXIT_FAILED, "%s is damaged: cannot unpack %s: %s", file->name, v->name, damage);
    for (int skipped = 0; skipped < 3; skipped++) next_field(&h); /* flags, shape and name */
    check_values(file, v, next_field(&h));
}
