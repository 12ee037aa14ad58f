/* A TIFF stack as ImageJ lays it out: the first directory, all the values, and then the other
 * directories. libtiff cannot leave room for values that threads and ranks fill in any order. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"

enum { ASCII = 2, SHORT = 3, LONG = 4, RATIONAL = 5, LONG8 = 16 };
enum {
    WIDTH = 256,
    HEIGHT,
    BITS,
    COMPRESSION,
    PHOTOMETRIC = 262,
    DESCRIPTION = 270,
    STRIP_OFFSETS = 273
};
enum {
    SAMPLES = 277,
    ROWS_PER_STRIP,
    STRIP_BYTES,
    X_RESOLUTION = 282,
    Y_RESOLUTION,
    RESOLUTION_UNIT = 296
};
enum { SAMPLE_FORMAT = 339, GREY = 1, RGB = 2, NO_UNIT = 1, CENTIMETRE = 3 };

/* Each directory has this much, with the values that do not fit its entries. The first has more. */
enum {
    DIRECTORY_BYTES = 320,
    FIRST_DIRECTORY = 16,
    VALUES_OFFSET = 4096,
    DIRECTORIES_IN_A_WRITE = 4096
};

typedef struct {
    int64_t height, width, samples, pages, page_bytes;
    int row_axis;
    bool is_big, is_imagej;
    const ferry_array_info *info;
} stack;

/* Bytes with a last axis of 3 are colours, as they are to tifffile. */
static stack stack_of(const ferry_array_info *info) {
    const ferry_shape *shape = &info->shape;
    const bool is_rgb =
        info->dtype == FERRY_U8 && shape->rank >= 3 && shape->dim[shape->rank - 1] == 3;
    stack s = {.samples = is_rgb ? 3 : 1, .row_axis = shape->rank - 2 - is_rgb, .info = info};
    s.height = s.row_axis >= 0 ? shape->dim[s.row_axis] : 1;
    s.width = s.row_axis >= -1 ? shape->dim[s.row_axis + 1] : 1;
    s.page_bytes = s.height * s.width * s.samples * io_size(info->dtype);
    s.pages = io_bytes_of(info->dtype, *shape) / io_max(s.page_bytes, 1);
    s.is_big = s.pages * (s.page_bytes + DIRECTORY_BYTES) + 2 * VALUES_OFFSET > UINT32_MAX;

    /* ImageJ's description has frames, slices and channels, and drops what it has no word for. */
    const ferry_dtype dtype = info->dtype;
    s.is_imagej =
        (dtype == FERRY_U8 || dtype == FERRY_I16 || dtype == FERRY_U16 || dtype == FERRY_F32) &&
        s.row_axis >= 0 && s.row_axis <= 3 - is_rgb;
    for (int a = 0; a < shape->rank; a++) {
        const bool is_in_page = a == s.row_axis || a == s.row_axis + 1,
                   is_z = a == (s.row_axis > 1) && a < s.row_axis;
        const bool has_spacing = info->spacing[a] > 0;
        s.is_imagej &= shape->dim[a] > 1 &&
                       (is_in_page ? has_spacing == io_has_spacing(info) : is_z || !has_spacing);
    }
    return s;
}

static void describe_for_imagej(char *text, size_t size, const stack *s) {
    static const char *const names[][3] = {
        {0}, {"slices"}, {"frames", "slices"}, {"frames", "slices", "channels"}};
    const ferry_array_info *info = s->info;
    io_print(text, size, "ImageJ=1.11a\nimages=%" PRId64 "\n", s->pages);
    for (int a = 0; a < s->row_axis; a++) {
        io_append(text, size, "%s=%" PRId64 "\n", names[s->row_axis][a], info->shape.dim[a]);
        if (info->spacing[a] > 0)
            io_append(text, size, "spacing=%s\n", io_real_words(info->spacing[a]).text);
    }
    if (s->row_axis > 1) io_append(text, size, "hyperstack=true\n");
    if (*info->unit)
        io_append(text, size, "unit=%s\n", strcmp(info->unit, "um") == 0 ? "micron" : info->unit);
}

static void describe_for_tifffile(char *text, size_t size, const ferry_array_info *info) {
    io_print(text, size, "{\"shape\": [");
    for (int a = 0; a < info->shape.rank; a++)
        io_append(text, size, "%s%" PRId64, a ? ", " : "", info->shape.dim[a]);
    for (int a = 0; a < info->shape.rank && io_has_spacing(info); a++)
        io_append(text, size, "%s%s", a ? ", " : "], \"spacing\": [",
                  io_real_words(info->spacing[a]).text);
    io_append(text, size, *info->unit ? "], \"spacing_unit\": \"%s\"}" : "]}", info->unit);
}

/* A directory that is being made in memory. Long values go to its end, backwards. */
typedef struct {
    char *start, *entry, *spare;
    int64_t offset;
    size_t word; /* the bytes of an offset */
} directory;

static char *put_number(char *at, uint64_t number, size_t bytes) {
    memcpy(at, (char *)&number + (IO_IS_BIG_ENDIAN ? 8 - bytes : 0), bytes);
    return at + bytes;
}

static void put_values(directory *d, int tag, int type, size_t count, const void *values) {
    const size_t bytes = count * (type == ASCII ? 1 : type == SHORT ? 2 : type == LONG ? 4 : 8);
    char *at = put_number(put_number(put_number(d->entry, (uint64_t)tag, 2), (uint64_t)type, 2),
                          count, d->word);
    d->entry = at + d->word;
    if (bytes > d->word) {
        d->spare -= (bytes + 1) / 2 * 2;
        put_number(at, (uint64_t)(d->offset + (d->spare - d->start)), d->word);
    }
    memcpy(bytes > d->word ? d->spare : at, values, bytes);
}

static void put(directory *d, int tag, int type, size_t count, int64_t number) {
    char values[8];
    const size_t bytes = type == SHORT ? 2 : type == LONG ? 4 : 8;
    for (size_t i = 0; i < count; i++) put_number(values + i * bytes, (uint64_t)number, bytes);
    put_values(d, tag, type, count, values);
}

/* Pixels in a unit, as a fraction whose larger term is a power of ten. */
static void put_resolution(directory *d, int tag, double spacing) {
    const double most = 1e9, own = spacing > 0 ? spacing : 1;
    const double scale = own <= 1 ? most : most / pow(10, ceil(log10(own)));
    const uint32_t fraction[] = {(uint32_t)fmax(round(scale), 1),
                                 (uint32_t)fmin(fmax(round(scale * own), 1), most)};
    put_values(d, tag, RATIONAL, 1, fraction);
}

static int64_t offset_of_directory(const stack *s, int64_t page) {
    const int64_t after_values = (VALUES_OFFSET + s->pages * s->page_bytes + 7) / 8 * 8;
    return page == s->pages ? 0
           : page == 0      ? FIRST_DIRECTORY
                            : after_values + (page - 1) * DIRECTORY_BYTES;
}

/* The memory is zeros. Only the first has a description. */
static void make_directory(char *memory, size_t bytes, const stack *s, int64_t page,
                           const char *description) {
    const ferry_array_info *info = s->info;
    const size_t word = s->is_big ? 8 : 4, count_bytes = s->is_big ? 8 : 2,
                 samples = (size_t)s->samples;
    directory d = {memory, memory + count_bytes, memory + bytes, offset_of_directory(s, page),
                   word};
    put(&d, WIDTH, LONG, 1, s->width);
    put(&d, HEIGHT, LONG, 1, s->height);
    put(&d, BITS, SHORT, samples, 8 * io_size(info->dtype));
    put(&d, COMPRESSION, SHORT, 1, 1);
    put(&d, PHOTOMETRIC, SHORT, 1, samples > 1 ? RGB : GREY);
    if (description) put_values(&d, DESCRIPTION, ASCII, strlen(description) + 1, description);
    put(&d, STRIP_OFFSETS, s->is_big ? LONG8 : LONG, 1, VALUES_OFFSET + page * s->page_bytes);
    put(&d, SAMPLES, SHORT, 1, s->samples);
    put(&d, ROWS_PER_STRIP, LONG, 1, s->height);
    put(&d, STRIP_BYTES, s->is_big ? LONG8 : LONG, 1, s->page_bytes);
    /* ImageJ's description has the unit. Without it, TIFF's own unit must do. */
    const double centimetres =
        s->is_imagej ? 0 : io_micrometres_in(info->unit) / io_micrometres_in("cm");
    for (int i = 0; i < 2; i++)
        put_resolution(&d, X_RESOLUTION + i,
                       s->row_axis < 0 ? 0
                                       : info->spacing[s->row_axis + 1 - i] *
                                             (centimetres > 0 ? centimetres : 1));
    put(&d, RESOLUTION_UNIT, SHORT, 1, centimetres > 0 ? CENTIMETRE : NO_UNIT);
    const char kind = io_kind_of(info->dtype);
    put(&d, SAMPLE_FORMAT, SHORT, samples, kind == 'i' ? 2 : kind == 'f' ? 3 : kind == 'c' ? 6 : 1);
    put_number(memory, (size_t)(d.entry - memory - (int64_t)count_bytes) / (4 + 2 * word),
               count_bytes);
    put_number(d.entry, (uint64_t)offset_of_directory(s, page + 1), word);
}

static ferry_status write_start(io_output *out, const stack *s) {
    char start[VALUES_OFFSET] = "", description[1024];
    if (s->is_imagej)
        describe_for_imagej(description, sizeof description, s);
    else
        describe_for_tifffile(description, sizeof description, s->info);
    start[0] = start[1] = IO_IS_BIG_ENDIAN ? 'M' : 'I';
    char *at = put_number(start + 2, s->is_big ? 43 : 42, 2);
    if (s->is_big) at = put_number(at, 8, 2) + 2;
    put_number(at, FIRST_DIRECTORY, s->is_big ? 8 : 4);
    make_directory(start + FIRST_DIRECTORY, sizeof start - FIRST_DIRECTORY, s, 0, description);
    return io_write(&out->draft, start, sizeof start, 0);
}

ferry_status io_lay_out_tiff(io_output *out) {
    const stack s = stack_of(&out->info);
    IO_TRY(write_start(out, &s));
    IO_TRY(io_reserve_values(out, VALUES_OFFSET));
    char *memory = malloc(DIRECTORIES_IN_A_WRITE * DIRECTORY_BYTES);
    ferry_status status = memory ? FERRY_OK : IO_NO_MEMORY(out->draft.name);
    for (int64_t first = 1; first < s.pages && status == FERRY_OK;
         first += DIRECTORIES_IN_A_WRITE) {
        const int64_t count = io_min(s.pages - first, DIRECTORIES_IN_A_WRITE);
        memset(memory, 0, (size_t)count * DIRECTORY_BYTES);
        for (int64_t i = 0; i < count; i++)
            make_directory(memory + i * DIRECTORY_BYTES, DIRECTORY_BYTES, &s, first + i, NULL);
        status =
            io_write(&out->draft, memory, count * DIRECTORY_BYTES, offset_of_directory(&s, first));
    }
    free(memory);
    return status;
}

ferry_status io_plan_tiff(io_output *out) {
    enum { MOST_PAGES = 1 << 20 }; /* libtiff reads no more */
    ferry_array_info *info = &out->info;
    info->order = FERRY_ROW_MAJOR;
    memset(info->chunk, 0, sizeof info->chunk);
    if (!io_kind_of(info->dtype)) return io_refuse_type(out, "TIFF");
    const stack s = stack_of(info);
    if (s.pages == 0 || s.pages > MOST_PAGES || s.height > UINT32_MAX || s.width > UINT32_MAX)
        return IO_REFUSE(
            FERRY_UNSUPPORTED,
            "cannot write %s with the shape %s: TIFF takes 1 to 2^20 pages, with sides below 2^32",
            out->draft.name, io_shape_words(info->shape).text);
    return io_refuse_name(out);
}
