/* NIfTI 1 and 2, as nibabel gives them: the first axis is fastest, and scaled values are doubles.
 * nifticlib's readers print, and look for other files by name, so only its headers are used. */
#include <math.h>
#include <nifti2_io.h>

#include "format.h"

enum { LEAST_OFFSET_1 = 352, LEAST_OFFSET_2 = 544 };

static ferry_dtype dtype_of(int code) {
    static const struct {
        int code;
        ferry_dtype dtype;
    } types[] = {{DT_UINT8, FERRY_U8},    {DT_INT8, FERRY_I8},       {DT_INT16, FERRY_I16},
                 {DT_UINT16, FERRY_U16},  {DT_INT32, FERRY_I32},     {DT_UINT32, FERRY_U32},
                 {DT_INT64, FERRY_I64},   {DT_UINT64, FERRY_U64},    {DT_FLOAT32, FERRY_F32},
                 {DT_FLOAT64, FERRY_F64}, {DT_COMPLEX64, FERRY_C64}, {DT_COMPLEX128, FERRY_C128}};
    for (int i = 0; i < IO_COUNT(types); i++)
        if (types[i].code == code) return types[i].dtype;
    return 0;
}

static void widen(nifti_2_header *wide, const nifti_1_header *header) {
    const bool has_offset = header->vox_offset >= 0 && header->vox_offset <= (float)IO_MOST_BYTES;
    *wide = (nifti_2_header){.datatype = header->datatype,
                             .vox_offset = has_offset ? (int64_t)header->vox_offset : -1,
                             .scl_slope = header->scl_slope,
                             .scl_inter = header->scl_inter,
                             .xyzt_units = header->xyzt_units};
    memcpy(wide->magic, header->magic, sizeof header->magic);
    for (int i = 0; i < IO_COUNT(wide->dim); i++) {
        wide->dim[i] = header->dim[i];
        wide->pixdim[i] = io_widen(header->pixdim[i]);
    }
}

/* Gives either version as version 2. */
static ferry_status read_header(const io_file *file, nifti_2_header *wide, int32_t *is_swapped) {
    nifti_1_header narrow;
    const bool is_wide = file->source->head[4] == 'n' && file->source->head[6] == '2';
    const int64_t bytes = is_wide ? sizeof *wide : sizeof narrow;
    *is_swapped = (int64_t)io_load(file->source->head, 4, !IO_IS_BIG_ENDIAN) == bytes;
    if (!*is_swapped && (int64_t)io_load(file->source->head, 4, IO_IS_BIG_ENDIAN) != bytes)
        return IO_FAIL("%s is damaged: its header has the wrong size", file->path);
    IO_TRY(io_read(file->source, is_wide ? (void *)wide : &narrow, bytes, 0));
    if (*is_swapped && is_wide) nifti_swap_as_nifti2(wide);
    if (*is_swapped && !is_wide) nifti_swap_as_nifti1(&narrow);
    if (!is_wide) widen(wide, &narrow);
    const int64_t least = wide->magic[1] == 'i' ? 0 : is_wide ? LEAST_OFFSET_2 : LEAST_OFFSET_1;
    if (wide->vox_offset == 0) wide->vox_offset = least;
    if (wide->vox_offset < least || wide->vox_offset > IO_MOST_BYTES || wide->dim[0] < 1 ||
        wide->dim[0] > 7)
        return IO_FAIL("%s is damaged: its header has an impossible rank or offset", file->path);
    return FERRY_OK;
}

ferry_status io_list_nifti(io_file *file, const io_listing *listing) {
    static const char *const units[] = {[NIFTI_UNITS_METER] = "m",
                                        [NIFTI_UNITS_MM] = "mm",
                                        [NIFTI_UNITS_MICRON] = "um",
                                        [7] = NULL};
    nifti_2_header header;
    io_array array = {.info.order = FERRY_COL_MAJOR};
    ferry_array_info *info = &array.info;
    IO_TRY(read_header(file, &header, &info->is_swapped));
    const ferry_dtype stored = info->dtype = dtype_of(header.datatype);
    if (!stored)
        return IO_FAIL("%s has the type %s, which is not a numeric type that Ferry has", file->path,
                       nifti_datatype_string(header.datatype));
    info->shape.rank = (int32_t)header.dim[0];
    const char *unit = units[XYZT_TO_SPACE(header.xyzt_units)];
    for (int a = 0; a < info->shape.rank; a++) {
        info->shape.dim[a] = header.dim[a + 1];
        if (a < 3) io_set_spacing(info, a, fabs(header.pixdim[a + 1]), unit ? unit : "");
    }
    if (file->outer) IO_PRINT(info->compression, "gzip");
    IO_TRY(io_check_size(stored, info->shape, file->path));
    array.extent = io_dense_extent(info, stored, header.vox_offset);
    array.where[0] = header.magic[1] == 'i'; /* the values are in a file of their own */
    if (!array.where[0]) IO_TRY(io_expect(file->source, io_extent_end(&array.extent, info->shape)));
    if (isfinite(header.scl_slope) && header.scl_slope != 0 &&
        (header.scl_slope != 1 || header.scl_inter != 0)) {
        if (!isfinite(header.scl_inter))
            return IO_FAIL("%s is damaged: its intercept is not finite", file->path);
        array.extent.slope = header.scl_slope;
        array.extent.intercept = header.scl_inter;
        info->dtype = io_is_complex(stored) ? FERRY_C128 : FERRY_F64;
    }
    return listing->take(&array, listing->user);
}

ferry_status io_open_nifti(io_file *file, const io_array *array, io_access *access) {
    if (!array->where[0])
        return io_access_extent(access, file->source, false, &array->extent, &array->info);
    const size_t length = strlen(file->path);
    if (!io_has_ending(file->path, length, ".hdr"))
        return IO_FAIL("%s has only a header; Ferry reads a pair as NAME.hdr and NAME.img",
                       file->path);
    /* From here on the file is the one with the values. */
    memcpy(file->path + length - 3, file->path[length - 1] == 'R' ? "IMG" : "img", sizeof "img");
    io_close_source(file->source);
    file->source = NULL;
    IO_TRY(io_open_source(&file->source, file->path));
    return io_access_extent(access, file->source, false, &array->extent, &array->info);
}
