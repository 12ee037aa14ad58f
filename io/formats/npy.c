#include "npy.h"

#include <stdlib.h>
#include <string.h>

#include "output.h"

ferry_status npy_parse_prefix(const unsigned char *prefix, const char *name, int64_t *start,
                              int64_t *bytes) {
    const unsigned char *version = prefix + 6;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        return IO_FAIL("%s has .npy version %d.%d; Ferry reads 1.0, 2.0 and 3.0", name, version[0],
                       version[1]);
    *start = version[0] == 1 ? NPY_PREFIX_BYTES - 2 : NPY_PREFIX_BYTES;
    *bytes = (int64_t)io_load(version + 2, (int)*start - 8, false);
    if (*bytes <= NPY_MOST_HEADER_BYTES) return FERRY_OK;
    return IO_FAIL("%s has a header of %" PRId64 " bytes; the limit is %d", name, *bytes,
                   NPY_MOST_HEADER_BYTES);
}

ferry_status npy_read_header(io_source *source, io_array *array, io_words *problem) {
    int64_t start = 0, bytes = 0;
    IO_TRY(io_require(source, NPY_PREFIX_BYTES));
    IO_TRY(npy_parse_prefix(source->head, source->name, &start, &bytes));
    IO_TRY(io_reach(source, start + bytes));
    if (source->size < start + bytes)
        return IO_FAIL("%s is cut short: its header has %" PRId64 " of %" PRId64 " bytes",
                       source->name, source->size - start, bytes);
    char *text = calloc((size_t)bytes + 1, 1);
    if (!text) return IO_NO_MEMORY(source->name);
    const ferry_status status = io_read(source, text, bytes, start);
    if (status == FERRY_OK && npy_parse(text, &array->info, problem))
        array->extent = io_dense_extent(&array->info, array->info.dtype, start + bytes);
    free(text);
    return status;
}

ferry_status npy_settle_size(ferry_array_info *info, bool is_raw, int64_t present, bool is_exact,
                             const char *name) {
    int64_t *length = &info->shape.dim[io_slowest_axis(info->order, info->shape.rank)];
    if (*length == -1) {
        *length = 1;
        const int64_t frame = io_bytes_of(info->dtype, info->shape);
        if (frame == 0 || present % frame != 0)
            return IO_FAIL("%s has %" PRId64
                           " bytes of data, which is not a whole number of frames of %" PRId64,
                           name, present, frame);
        *length = present / frame;
    }
    const int64_t bytes = io_bytes_of(info->dtype, info->shape);
    if (present == bytes) return FERRY_OK;
    if (is_raw)
        return IO_FAIL("%s has %s%" PRId64 " bytes of data, but %s %s takes %" PRId64 "%s", name,
                       is_exact ? "" : "at least ", present, io_shape_words(info->shape).text,
                       ferry_dtype_name(info->dtype), bytes,
                       is_exact ? "" : "; a length of -1 takes all there is");
    if (present < bytes)
        return IO_FAIL("%s is cut short: its data has %" PRId64 " of %" PRId64 " bytes", name,
                       present, bytes);
    /* Either several arrays were saved to one file, or a text-mode transfer has damaged it. */
    return IO_FAIL("%s has more data than the one array that its header describes", name);
}

/* A pipe that never ends is read only as far as it takes to refuse it. */
static ferry_status take_array(io_file *file, const io_listing *listing, io_array *array,
                               int64_t offset) {
    io_source *source = file->source;
    ferry_array_info *info = &array->info;
    const int64_t bytes = io_bytes_of(info->dtype, info->shape);
    if (bytes > 0 && !source->is_whole) IO_TRY(io_expect(source, offset + bytes));
    IO_TRY(io_reach(source, bytes < 0 ? INT64_MAX : offset + bytes + 1));
    if (offset > source->size)
        return IO_FAIL("the offset is %" PRId64 ", but %s has only %" PRId64 " bytes", offset,
                       file->path, (int64_t)source->size);
    IO_TRY(npy_settle_size(info, file->raw.dtype, source->size - offset, source->is_whole,
                           file->path));
    array->extent = io_dense_extent(info, info->dtype, offset);
    return listing->take(array, listing->user);
}

ferry_status io_list_npy(io_file *file, const io_listing *listing) {
    io_array array = {0};
    io_words problem = {""};
    IO_TRY(npy_read_header(file->source, &array, &problem));
    if (*problem.text) return IO_FAIL("%s %s", file->path, problem.text);
    IO_TRY(io_check_size(array.info.dtype, array.info.shape, file->path));
    return take_array(file, listing, &array, array.extent.offset);
}

ferry_status npy_describe_raw(ferry_array_info *info, const ferry_open_options *raw,
                              const char *name) {
    *info = (ferry_array_info){.dtype = raw->dtype,
                               .shape = raw->shape,
                               .order = raw->order ? raw->order : FERRY_ROW_MAJOR,
                               .is_swapped = raw->is_swapped && io_size(raw->dtype) > 1};
    if (!io_size(raw->dtype) || raw->shape.rank < 0 || raw->shape.rank > FERRY_MAX_RANK ||
        (info->order != FERRY_ROW_MAJOR && info->order != FERRY_COL_MAJOR) || raw->offset < 0 ||
        raw->offset > IO_MOST_BYTES)
        return IO_REFUSE(FERRY_BAD_ARGUMENT, "the dtype, rank, order or offset of %s is not valid",
                         name);
    const int slowest = io_slowest_axis(info->order, info->shape.rank);
    for (int a = info->shape.rank; a < FERRY_MAX_RANK; a++) info->shape.dim[a] = 0;
    ferry_shape known = info->shape;
    if (known.dim[slowest] == -1) known.dim[slowest] = 1;
    for (int a = 0; a < known.rank; a++)
        if (known.dim[a] < 0)
            return IO_REFUSE(FERRY_BAD_ARGUMENT,
                             "the shape of %s may have -1 only on the slowest axis, which is %d",
                             name, slowest);
    return io_check_size(info->dtype, known, name);
}

ferry_status io_list_raw(io_file *file, const io_listing *listing) {
    io_array array = {0};
    IO_TRY(npy_describe_raw(&array.info, &file->raw, file->path));
    return take_array(file, listing, &array, file->raw.offset);
}

ferry_status io_plan_raw(io_output *out) {
    memset(out->info.chunk, 0, sizeof out->info.chunk);
    memset(out->info.spacing, 0, sizeof out->info.spacing);
    return io_refuse_name(out);
}

ferry_status io_plan_npy(io_output *out) {
    if (io_kind_of(out->info.dtype)) return io_plan_raw(out);
    return io_refuse_type(out, "NumPy");
}

ferry_status io_lay_out_raw(io_output *out) { return io_reserve_values(out, 0); }

ferry_status io_lay_out_npy(io_output *out) {
    char header[NPY_HEADER_BYTES];
    npy_format(&out->info, header);
    IO_TRY(io_write(&out->draft, header, sizeof header, 0));
    return io_reserve_values(out, sizeof header);
}
