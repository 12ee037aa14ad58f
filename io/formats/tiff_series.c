#include "tiff_series.h"

#include <stdlib.h>
#include <string.h>

#include "json.h"

bool tiff_find_axes(tiff_axes *axes, const ferry_shape *shape, const tiff_form *form) {
    const int64_t lengths[] = {form->is_planar ? 1 : form->samples, form->width, form->height,
                               form->is_planar ? form->samples : 1};
    int *const found[] = {&axes->sample, &axes->column, &axes->row, &axes->sample};
    *axes = (tiff_axes){-1, -1, -1, 1};
    int a = shape->rank - 1;
    for (int i = 0; i < IO_COUNT(lengths); i++) {
        if (lengths[i] == 1) continue;
        while (a >= 0 && shape->dim[a] == 1) a--;
        if (a < 0 || shape->dim[a] != lengths[i]) return false;
        *found[i] = a--;
    }
    for (; a >= 0; a--) axes->pages *= shape->dim[a];
    return true;
}

int tiff_shape_series(tiff_series *series, ferry_shape leading, int z) {
    const tiff_form *form = &series->pages->form;
    series->info = (ferry_array_info){.dtype = form->dtype, .order = FERRY_ROW_MAJOR};
    ferry_shape *shape = &series->info.shape;
    int z_axis = -1;
    for (int a = 0; a < leading.rank; a++) {
        if (leading.dim[a] == 1) continue;
        if (a == z) z_axis = shape->rank;
        shape->dim[shape->rank++] = leading.dim[a];
    }
    if (form->is_planar) shape->dim[shape->rank++] = form->samples;
    shape->dim[shape->rank++] = form->height;
    shape->dim[shape->rank++] = form->width;
    if (form->samples > 1 && !form->is_planar) shape->dim[shape->rank++] = form->samples;
    return z_axis;
}

/* `spacing` is for x, y and z. */
void tiff_set_spacing(tiff_series *series, int z_axis, const double spacing[3],
                      const char *const units[3]) {
    tiff_axes axes;
    tiff_find_axes(&axes, &series->info.shape, &series->pages->form);
    const int order[] = {axes.column, axes.row, z_axis};
    for (int i = 0; i < 3; i++) io_set_spacing(&series->info, order[i], spacing[i], units[i]);
}

ferry_status tiff_take(tiff_taker *taker, tiff_series *series) {
    ferry_array_info *info = &series->info;
    const tiff_page *page = series->pages;
    tiff_axes axes;
    tiff_find_axes(&axes, &info->shape, &page->form);
    IO_PRINT(info->name, "%" PRId64, taker->taken++);
    if (page->compression != COMPRESSION_NONE)
        IO_PRINT(info->compression, "%s", TIFFFindCODEC(page->compression)->name);
    for (int a = 0; a < info->shape.rank && !page->values; a++) {
        const bool is_pixel = a == axes.sample && !page->form.is_planar;
        info->chunk[a] = a == axes.row      ? page->strile.rows
                         : a == axes.column ? page->strile.columns
                         : is_pixel         ? page->form.samples
                                            : 1;
    }
    return taker->take(series, taker->user);
}

/* Pixels in a unit, as libtiff keeps it in single precision. 0 if the tag is missing. */
static double pixel_size(TIFF *tiff, uint32_t tag) {
    float resolution = 0;
    if (!TIFFGetField(tiff, tag, &resolution) || !(resolution > 0)) return 0;
    char text[32];
    IO_PRINT(text, "%.6g", 1.0 / resolution);
    return io_parse_real(text, NULL);
}

/* Many writers put in a screen's resolution, or 1. */
static void set_plain_spacing(tiff_series *series, TIFF *tiff) {
    float x = 0;
    uint16_t code = RESUNIT_NONE;
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_RESOLUTIONUNIT, &code);
    if (code != RESUNIT_CENTIMETER && (x == 1 || x == 72 || x == 96)) return;
    const char *unit = code == RESUNIT_CENTIMETER ? "cm" : code == RESUNIT_INCH ? "inch" : "";
    const double spacing[3] = {pixel_size(tiff, TIFFTAG_XRESOLUTION),
                               pixel_size(tiff, TIFFTAG_YRESOLUTION)};
    tiff_set_spacing(series, -1, spacing, (const char *[]){unit, unit, unit});
}

/* The rest of the line "key=..." in ImageJ's description, or else `usual`. */
static io_words imagej_value(const char *text, const char *key, const char *usual) {
    io_words value;
    IO_PRINT(value.text, "\n%s=", key);
    const char *at = strstr(text, value.text);
    at = at ? at + strlen(value.text) : usual;
    IO_PRINT(value.text, "%.*s", (int)strcspn(at, "\r\n"),
             at + (*at == ' ' && (unsigned char)at[1] <= ' '));
    return value;
}

static int64_t imagej_count(const char *text, const char *key) {
    return io_min(io_max(strtoll(imagej_value(text, key, "1").text, NULL, 10), 1), INT32_MAX);
}

static void set_imagej_spacing(tiff_series *series, int z_axis, TIFF *tiff, const char *text) {
    const io_words unit = imagej_value(text, "unit", ""),
                   y_unit = imagej_value(text, "yunit", unit.text),
                   z_unit = imagej_value(text, "zunit", unit.text);
    const double spacing[] = {pixel_size(tiff, TIFFTAG_XRESOLUTION),
                              pixel_size(tiff, TIFFTAG_YRESOLUTION),
                              io_parse_real(imagej_value(text, "spacing", "0").text, NULL)};
    if (*unit.text > ' ' || *unit.text < 0 || spacing[0] != 1 || spacing[1] != 1 || spacing[2] != 0)
        tiff_set_spacing(series, z_axis, spacing,
                         (const char *[]){unit.text, y_unit.text, z_unit.text});
}

/* Where the series has fewer pages than its description says, they must follow the only one. */
static ferry_status check_pages(const tiff_contents *contents, const tiff_series *series,
                                int64_t wanted) {
    const tiff_page *page = series->pages;
    const int64_t room = (contents->handle.size - page->values) / tiff_page_bytes(&page->form);
    const bool follow = series->count == 1 && page->values;
    if (wanted <= (follow ? room : series->count)) return FERRY_OK;
    return IO_FAIL("%s is cut short or damaged: it has %" PRId64 " of the %" PRId64
                   " pages that it describes",
                   contents->handle.name, follow ? room : series->count, wanted);
}

/* One page that cannot have others after it was taken out of a stack, with its description. */
static bool is_lone_page(const tiff_contents *contents, const tiff_series *series) {
    return contents->count == 1 && (contents->is_slice || !series->pages->values);
}

static ferry_status shape_imagej(const tiff_contents *contents, tiff_series *series) {
    const char *text = tiff_description(&contents->handle);
    ferry_shape leading = FERRY_SHAPE(imagej_count(text, "frames"), imagej_count(text, "slices"),
                                      imagej_count(text, "channels"));
    const tiff_form *form = &series->pages->form;
    if (form->samples > 1 && leading.dim[2] == form->samples &&
        series->count == leading.dim[0] * leading.dim[1])
        leading.dim[2] = 1;
    int64_t pages = io_bytes_of(FERRY_U8, leading);
    if (pages == 1) pages = leading.dim[1] = imagej_count(text, "images");
    if (pages < series->count || is_lone_page(contents, series))
        leading = FERRY_SHAPE(1, series->count);
    else
        IO_TRY(check_pages(contents, series, pages));
    set_imagej_spacing(series, tiff_shape_series(series, leading, 1), contents->handle.tiff, text);
    return FERRY_OK;
}

/* Gives the pages of the array that tifffile's description has, or 0 if it has none that fits. */
static int64_t read_shape(tiff_contents *contents, const tiff_page *page, ferry_array_info *info) {
    if (!page->is_shaped || tiff_go_to(&contents->handle, page->directory) != FERRY_OK) return 0;
    const char *text = tiff_description(&contents->handle);
    JSON root = json_parse_python(text, strlen(text), NULL);
    *info = (ferry_array_info){.dtype = page->form.dtype, .order = FERRY_ROW_MAJOR};
    tiff_axes axes;
    if (!json_to_shape(json_object_get(root, "shape"), &info->shape) ||
        io_bytes_of(info->dtype, info->shape) <= 0 ||
        !tiff_find_axes(&axes, &info->shape, &page->form))
        return 0;
    json_read_spacing(root, info);
    return axes.pages;
}

/* MetaMorph's stacks have one directory, in which a tag has an entry for each plane. */
static int64_t count_stk_planes(TIFF *tiff) {
    enum { UIC2 = 33629 };
    const TIFFField *field = TIFFFindField(tiff, UIC2, TIFF_ANY);
    uint32_t count = 0;
    if (field && TIFFFieldIsAnonymous(field)) TIFFGetField(tiff, UIC2, &count, &(void *){NULL});
    return count;
}

/* Pages that were written one by one each describe only themselves, and make a stack. */
static ferry_status shape_pages(tiff_contents *contents, tiff_series *series) {
    ferry_array_info next;
    const int64_t pages = read_shape(contents, series->pages, &series->info);
    if (pages > 1 && !is_lone_page(contents, series)) {
        IO_TRY(check_pages(contents, series, pages));
        series->count = io_min(series->count, pages);
    } else {
        for (int64_t i = 1; i < series->count; i++)
            if (read_shape(contents, &series->pages[i], &next) > 1) series->count = i;
        if (pages != 1 || series->count > 1)
            tiff_shape_series(series, FERRY_SHAPE(series->count), -1);
    }
    IO_TRY(tiff_go_to(&contents->handle, series->pages->directory));
    const int64_t planes = series->count == 1 ? count_stk_planes(contents->handle.tiff) : 0;
    if (planes > 1) {
        IO_TRY(check_pages(contents, series, planes));
        tiff_shape_series(series, FERRY_SHAPE(planes), -1);
    }
    if (!io_has_spacing(&series->info)) set_plain_spacing(series, contents->handle.tiff);
    return FERRY_OK;
}

static ferry_status list_runs(tiff_contents *contents, const tiff_page *pages, int64_t count,
                              bool is_imagej, tiff_taker *taker) {
    int64_t end = 0;
    for (tiff_series series = {.pages = pages}; series.pages < pages + count;
         series.pages += series.count) {
        while (end < count && (pages + end <= series.pages ||
                               tiff_is_same_form(&pages[end].form, &series.pages->form)))
            end++;
        series.count = pages + end - series.pages;
        IO_TRY(is_imagej && series.pages == pages ? shape_imagej(contents, &series)
                                                  : shape_pages(contents, &series));
        series.info.is_swapped =
            io_size(series.info.dtype) > 1 && TIFFIsByteSwapped(contents->handle.tiff);
        IO_TRY(tiff_take(taker, &series));
    }
    return FERRY_OK;
}

ferry_status tiff_list_series(tiff_contents *contents, tiff_taker *taker) {
    IO_TRY(tiff_go_to(&contents->handle, contents->pages->directory));
    const char *text = tiff_description(&contents->handle);
    if (strstr(text, "<OME") || strstr(text, ":OME")) IO_TRY(tiff_list_ome(contents, text, taker));
    if (taker->taken > 0) return FERRY_OK;
    tiff_page *pages = malloc((size_t)contents->count * sizeof *pages);
    if (!pages) return IO_NO_MEMORY(contents->handle.name);
    int64_t count = 0;
    for (int takes_minor = 0; takes_minor < 2 && count == 0; takes_minor++)
        for (int64_t i = 0; i < contents->count; i++)
            if (takes_minor || !contents->pages[i].is_minor) pages[count++] = contents->pages[i];
    const ferry_status status =
        list_runs(contents, pages, count, strncmp(text, "ImageJ=", 7) == 0, taker);
    free(pages);
    return status;
}
