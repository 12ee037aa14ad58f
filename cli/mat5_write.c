#include "mat5_write.h"

#include <stdio.h>
#include <string.h>

#include "mat_versions.h"
#include "output.h"

enum { MOST_HEAD_BYTES = 512 };

static int64_t padded(int64_t bytes) { return (bytes + 7) / 8 * 8; }

static int64_t plane_bytes(const form *f) {
    return ferry_byte_count(part_type(f->dtype), f->shape);
}

bool fits_version_5(const form *f) {
    for (int a = 0; a < f->shape.rank; a++)
        if (f->shape.dim[a] > INT32_MAX) return false;
    return ferry_byte_count(f->dtype, f->shape) <= INT32_MAX - MOST_HEAD_BYTES;
}

/* With no data it puts only the tag. */
static char *put(char *at, uint32_t type, int64_t bytes, const void *data) {
    const uint32_t tag[2] = {type, (uint32_t)bytes};
    memcpy(at, tag, MAT_TAG_BYTES);
    if (data) memcpy(at + MAT_TAG_BYTES, data, (size_t)bytes);
    return at + MAT_TAG_BYTES + (data ? padded(bytes) : 0);
}

void write_mat_header(const char *text, uint16_t version) {
    char header[MAT_HEADER_BYTES] = "";
    snprintf(header, MAT_TEXT_BYTES + 1, "%-*s", MAT_TEXT_BYTES, text);
    memcpy(header + MAT_VERSION_OFFSET, (uint16_t[]){version, MAT_ORDER_MARK}, 4);
    output_write(header, sizeof header, 0);
}

void begin_version_5(const form *f, const char *variable, int64_t start[2]) {
    write_mat_header("MATLAB 5.0 MAT-file, written by Ferry", MAT_VERSION_5);
    char head[MOST_HEAD_BYTES] = "";
    const mat_type type = mat_type_of(f->dtype);
    const uint32_t flags[2] = {type.class_number | (is_complex(f->dtype) ? MAT_COMPLEX_FLAG : 0) |
                               (f->dtype == FERRY_BOOL ? MAT_LOGICAL_FLAG : 0)};
    int32_t dims[FERRY_MAX_RANK] = {1, 1};
    for (int a = 0; a < f->shape.rank; a++) dims[a] = (int32_t)f->shape.dim[a];
    char *at = put(head + MAT_HEADER_BYTES + MAT_TAG_BYTES, MI_UINT32, sizeof flags, flags);
    at = put(at, MI_INT32, 4 * (f->shape.rank < 2 ? 2 : f->shape.rank), dims);
    at = put(at, MI_INT8, (int64_t)strlen(variable), variable);
    at = put(at, type.storage_number, plane_bytes(f), NULL);

    start[0] = at - head;
    start[1] = start[0] + padded(plane_bytes(f)) + MAT_TAG_BYTES;
    int64_t end = start[is_complex(f->dtype)] + padded(plane_bytes(f));
    put(head + MAT_HEADER_BYTES, MI_MATRIX, end - MAT_HEADER_BYTES - MAT_TAG_BYTES, NULL);
    output_write(head + MAT_HEADER_BYTES, start[0] - MAT_HEADER_BYTES, MAT_HEADER_BYTES);
}

int64_t end_version_5_plane(const form *f, int64_t start, bool has_another) {
    char tail[2 * MAT_TAG_BYTES] = "";
    int64_t bytes = plane_bytes(f), gap = padded(bytes) - bytes;
    put(tail + gap, mat_type_of(f->dtype).storage_number, bytes, NULL);
    output_write(tail, gap + (has_another ? MAT_TAG_BYTES : 0), start + bytes);
    return start + bytes + gap;
}
