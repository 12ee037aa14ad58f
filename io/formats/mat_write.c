/* A .mat file as the output. One variable is written, and any others are kept. */
#include <string.h>

#include "mat.h"
#include "output.h"

enum { MOST_HEAD_BYTES = 512, MOST_NAME_BYTES = 63 };

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

bool mat_is_variable_name(const char *name) {
    const size_t length = strspn(name, LETTERS "0123456789_");
    return strspn(name, LETTERS) > 0 && !name[length] && length <= MOST_NAME_BYTES;
}

static bool fits_version_5(const ferry_array_info *info) {
    for (int a = 0; a < info->shape.rank; a++)
        if (info->shape.dim[a] > INT32_MAX) return false;
    return io_bytes_of(info->dtype, info->shape) <= INT32_MAX - MOST_HEAD_BYTES;
}

static bool is_version_7_3(const io_output *out) {
    return out->keeps_old ? io_is(out->old->format, IO_MAT_7_3) : !fits_version_5(&out->info);
}

static ferry_status plan_keeping(io_output *out) {
    const io_file *old = out->old;
    if (old->outer) return io_refuse_to_lose(out, "Ferry cannot add to a zipped file");
    if (io_is(old->format, IO_MAT_4))
        return io_refuse_to_lose(out, "Ferry cannot add to a file of version 4");
    if (io_is(old->format, IO_MAT) &&
        (old->source->head[MAT_HEADER_BYTES - 1] == 'I') != IO_IS_BIG_ENDIAN)
        return io_refuse_to_lose(out, "it has the other byte order");
    if (io_is(old->format, IO_MAT) && !fits_version_5(&out->info))
        return io_refuse_to_lose(out, "it is of version 5, which cannot hold 2 GiB or more");
    out->keeps_old = io_is(old->format, IO_MAT) || io_is(old->format, IO_MAT_7_3);
    return FERRY_OK;
}

ferry_status io_plan_mat(io_output *out) {
    ferry_array_info *info = &out->info;
    if (!mat_type_of(info->dtype).class_number) return io_refuse_type(out, "MATLAB");
    if (!mat_is_variable_name(info->name))
        return IO_REFUSE(FERRY_BAD_ARGUMENT, "'%s' is not a name that MATLAB allows for a variable",
                         info->name);
    info->order = FERRY_COL_MAJOR;
    memset(info->chunk, 0, sizeof info->chunk);
    memset(info->spacing, 0, sizeof info->spacing);
    if (*out->others.text) IO_TRY(plan_keeping(out));
    if (!is_version_7_3(out) || mat73_lay_out) return FERRY_OK;
    return IO_LACKS(out->draft.name, io_formats[IO_MAT_7_3].library);
}

static ferry_status write_header(io_output *out, const char *text, uint16_t version) {
    char header[MAT_HEADER_BYTES] = "";
    io_print(header, MAT_TEXT_BYTES + 1, "%-*s", MAT_TEXT_BYTES, text);
    memcpy(header + MAT_VERSION_OFFSET, (uint16_t[]){version, MAT_ORDER_MARK}, 4);
    return io_write(&out->draft, header, sizeof header, 0);
}

static int64_t padded(int64_t bytes) { return (bytes + 7) / 8 * 8; }

/* With no data it puts only the tag. */
static char *put(char *at, uint32_t type, int64_t bytes, const void *data) {
    const uint32_t tag[2] = {type, (uint32_t)bytes};
    memcpy(at, tag, MAT_TAG_BYTES);
    if (data) memcpy(at + MAT_TAG_BYTES, data, (size_t)bytes);
    return at + MAT_TAG_BYTES + (data ? padded(bytes) : 0);
}

/* Writes what stands around the values, and gives the offset of the element's end. */
static ferry_status lay_out_element(io_output *out, int64_t *end) {
    const ferry_array_info *info = &out->info;
    const mat_type type = mat_type_of(info->dtype);
    const ferry_dtype part = io_part_type(info->dtype);
    const int64_t plane_bytes = io_bytes_of(part, info->shape);
    const uint32_t flags[2] = {type.class_number |
                               (io_is_complex(info->dtype) ? MAT_COMPLEX_FLAG : 0) |
                               (info->dtype == FERRY_BOOL ? MAT_LOGICAL_FLAG : 0)};
    int32_t dims[FERRY_MAX_RANK] = {1, 1};
    for (int a = 0; a < info->shape.rank; a++) dims[a] = (int32_t)info->shape.dim[a];
    char head[MOST_HEAD_BYTES] = "";
    char *at = put(head + MAT_TAG_BYTES, MI_UINT32, sizeof flags, flags);
    at = put(at, MI_INT32, 4 * io_max(info->shape.rank, 2), dims);
    at = put(at, MI_INT8, (int64_t)strlen(info->name), info->name);
    at = put(at, type.storage_number, plane_bytes, NULL);
    out->extent = io_dense_extent(info, part, MAT_HEADER_BYTES + (at - head));
    *end = out->extent.offset + padded(plane_bytes);
    if (io_is_complex(info->dtype)) {
        IO_TRY(io_write(&out->draft, at - MAT_TAG_BYTES, MAT_TAG_BYTES, *end));
        out->extent.imaginary_dtype = part;
        out->extent.imaginary_offset = *end + MAT_TAG_BYTES;
        *end = out->extent.imaginary_offset + padded(plane_bytes);
    }
    put(head, MI_MATRIX, *end - MAT_HEADER_BYTES - MAT_TAG_BYTES, NULL);
    return io_write(&out->draft, head, at - head, MAT_HEADER_BYTES);
}

typedef struct {
    io_output *out;
    int64_t end;
} keeper;

/* The header has the offset of the element that holds the innards of objects. */
static ferry_status keep_element(const io_array *array, void *user) {
    keeper *k = user;
    const io_source *old = k->out->old->source;
    if (strcmp(array->info.name, k->out->info.name) == 0) return FERRY_OK;
    if ((uint64_t)array->where[0] == io_load(old->head + MAT_TEXT_BYTES, 8, IO_IS_BIG_ENDIAN))
        IO_TRY(io_write(&k->out->draft, &k->end, sizeof k->end, MAT_TEXT_BYTES));
    k->end += array->where[1];
    return io_copy(&k->out->draft, old->descriptor, array->where[0], array->where[1],
                   k->end - array->where[1]);
}

ferry_status io_lay_out_mat(io_output *out) {
    if (is_version_7_3(out)) {
        IO_TRY(mat73_lay_out(out));
        if (out->keeps_old) return FERRY_OK;
        return write_header(out, "MATLAB 7.3 MAT-file, written by Ferry, HDF5 schema 1.00 .",
                            MAT_VERSION_7_3);
    }
    keeper k = {out, 0};
    IO_TRY(write_header(out, "MATLAB 5.0 MAT-file, written by Ferry", MAT_VERSION_5));
    IO_TRY(lay_out_element(out, &k.end));
    if (out->keeps_old)
        IO_TRY(mat5_list_elements(out->old, &(io_listing){NULL, true, keep_element, &k}));
    return io_resize(&out->draft, k.end);
}
