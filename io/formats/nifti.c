/* NIfTI 1 and 2, as nibabel gives them: the first axis is fastest, and scaled values are doubles.
 */
#include <math.h>
#include <string.h>

#include "format.h"

enum { MOST_RANK = 7, LONGEST_HEADER = 540, EXTENSION_FLAG_BYTES = 4, SPACE_UNIT_MASK = 7 };

/* Where a version keeps the fields that Ferry reads, by their names in the standard. */
typedef struct {
    int sizeof_hdr, magic, datatype, dim, pixdim, vox_offset, scl_slope, scl_inter, xyzt_units;
} offsets;

static const offsets version_1 = {348, 344, 70, 40, 76, 108, 112, 116, 123},
                     version_2 = {LONGEST_HEADER, 4, 12, 16, 104, 168, 176, 184, 500};

typedef struct {
    unsigned char bytes[LONGEST_HEADER];
    const offsets *at;
    bool is_wide, is_big_endian; /* version 2 is the wide one */
} header;

static uint64_t field(const header *h, int offset, int bytes) {
    return io_load(h->bytes + offset, bytes, h->is_big_endian);
}

static int64_t dim(const header *h, int i) {
    return h->is_wide ? (int64_t)field(h, h->at->dim + 8 * i, 8)
                      : (int16_t)field(h, h->at->dim + 2 * i, 2);
}

static double real(const header *h, int offset, int i) {
    const union {
        uint64_t bits;
        double value;
    } wide = {field(h, offset + 8 * i, 8)};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)field(h, offset + 4 * i, 4)};
    return h->is_wide ? wide.value : narrow.value;
}

/* The values of a pair are in a file of their own. */
static bool is_pair(const header *h) { return h->bytes[h->at->magic + 1] == 'i'; }

static ferry_status read_header(const io_file *file, header *h, int64_t *values_offset) {
    h->is_wide = file->source->head[4] == 'n' && file->source->head[6] == '2';
    h->at = h->is_wide ? &version_2 : &version_1;
    h->is_big_endian = file->source->head[0] == 0;
    if ((int64_t)io_load(file->source->head, 4, h->is_big_endian) != h->at->sizeof_hdr)
        return IO_FAIL("%s is damaged: its header has the wrong size", file->path);
    IO_TRY(io_read(file->source, h->bytes, h->at->sizeof_hdr, 0));
    const double least = is_pair(h) ? 0 : h->at->sizeof_hdr + EXTENSION_FLAG_BYTES;
    double offset =
        h->is_wide ? (double)field(h, h->at->vox_offset, 8) : real(h, h->at->vox_offset, 0);
    if (offset >= 0 && offset < 1) offset = least;
    if (!(offset >= least && offset <= (double)IO_MOST_BYTES) || dim(h, 0) < 1 ||
        dim(h, 0) > MOST_RANK)
        return IO_FAIL("%s is damaged: its header has an impossible rank or offset", file->path);
    *values_offset = (int64_t)offset;
    return FERRY_OK;
}

static ferry_status find_dtype(const io_file *file, int code, ferry_dtype *dtype) {
    static const struct {
        int code;
        ferry_dtype dtype;
        const char *name; /* of a type that Ferry lacks */
    } types[] = {{2, FERRY_U8, NULL},     {256, FERRY_I8, NULL},   {4, FERRY_I16, NULL},
                 {512, FERRY_U16, NULL},  {8, FERRY_I32, NULL},    {768, FERRY_U32, NULL},
                 {1024, FERRY_I64, NULL}, {1280, FERRY_U64, NULL}, {16, FERRY_F32, NULL},
                 {64, FERRY_F64, NULL},   {32, FERRY_C64, NULL},   {1792, FERRY_C128, NULL},
                 {1, 0, "BINARY"},        {128, 0, "RGB24"},       {2304, 0, "RGBA32"},
                 {1536, 0, "FLOAT128"},   {2048, 0, "COMPLEX256"}};
    for (int i = 0; i < IO_COUNT(types); i++) {
        if (types[i].code != code) continue;
        *dtype = types[i].dtype;
        return *dtype ? FERRY_OK
                      : IO_FAIL("%s has the type %s, which is not a numeric type that Ferry has",
                                file->path, types[i].name);
    }
    return IO_FAIL("%s is damaged: NIfTI has no type with the code %d", file->path, code);
}

ferry_status io_list_nifti(io_file *file, const io_listing *listing) {
    static const char *const units[SPACE_UNIT_MASK + 1] = {"", "m", "mm", "um", "", "", "", ""};
    header h = {0};
    int64_t offset = 0;
    ferry_dtype stored = 0;
    IO_TRY(read_header(file, &h, &offset));
    IO_TRY(find_dtype(file, (int)field(&h, h.at->datatype, 2), &stored));
    io_array array = {.info = {.dtype = stored,
                               .shape.rank = (int32_t)dim(&h, 0),
                               .order = FERRY_COL_MAJOR,
                               .is_swapped = h.is_big_endian != IO_IS_BIG_ENDIAN},
                      .where = {is_pair(&h)}};
    ferry_array_info *info = &array.info;
    const char *unit = units[field(&h, h.at->xyzt_units, h.is_wide ? 4 : 1) & SPACE_UNIT_MASK];
    for (int a = 0; a < info->shape.rank; a++) {
        info->shape.dim[a] = dim(&h, a + 1);
        const double spacing = fabs(real(&h, h.at->pixdim, a + 1));
        if (a < 3) io_set_spacing(info, a, h.is_wide ? spacing : io_widen((float)spacing), unit);
    }
    if (file->outer) IO_PRINT(info->compression, "gzip");
    IO_TRY(io_check_size(stored, info->shape, file->path));
    array.extent = io_dense_extent(info, stored, offset);
    if (!is_pair(&h)) IO_TRY(io_expect(file->source, io_extent_end(&array.extent, info->shape)));
    const double slope = real(&h, h.at->scl_slope, 0), intercept = real(&h, h.at->scl_inter, 0);
    if (isfinite(slope) && slope != 0 && (slope != 1 || intercept != 0)) {
        if (!isfinite(intercept))
            return IO_FAIL("%s is damaged: its intercept is not finite", file->path);
        array.extent.slope = slope;
        array.extent.intercept = intercept;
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
