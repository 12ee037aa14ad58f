#include "tiff_library.h"

#include <string.h>

/* Before it reads any directory, each handle would count them all. So it is shown a header with no
 * first one. The offset of that is the header's second word. */
static void hide_chain(tiff_handle *handle, char *bytes, int64_t count) {
    if (handle->at == 0 && count >= 4) handle->word = bytes[2] == '+' || bytes[3] == '+' ? 8 : 4;
    for (int64_t at = io_max(handle->at, handle->word);
         at < io_min(handle->at + count, 2 * handle->word); at++)
        bytes[at - handle->at] = 0;
}

static tmsize_t read_bytes(thandle_t user, void *into, tmsize_t bytes) {
    tiff_handle *handle = user;
    int64_t got = 0;
    if (handle->at < 0 || handle->at > handle->size) return 0;
    if (io_read_some(handle->descriptor, into, bytes, handle->at, &got, handle->name) != FERRY_OK) {
        IO_PRINT(handle->complaint.text, "%s", io_cause());
        return -1;
    }
    hide_chain(handle, into, got);
    handle->at += got;
    return got;
}

static toff_t seek(thandle_t user, toff_t offset, int from) {
    tiff_handle *handle = user;
    offset += (toff_t)(from == SEEK_CUR ? handle->at : from == SEEK_END ? handle->size : 0);
    handle->at = (int64_t)offset;
    return offset;
}

static tmsize_t write_nothing(thandle_t user, void *data, tmsize_t bytes) { return -1; }
static int close_nothing(thandle_t user) { return 0; }
static toff_t size_of(thandle_t user) { return (toff_t)((tiff_handle *)user)->size; }

static int note_error(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list arguments) {
    io_words *complaint = &((tiff_handle *)user)->complaint;
    if (!*complaint->text)
        vsnprintf(complaint->text, sizeof complaint->text / 2, format, arguments);
    return 1;
}

/* Most warnings are of odd tags. These are of a tag that is cut off, or of values that are made up.
 */
static int note_warning(TIFF *tiff, void *user, const char *module, const char *format,
                        va_list arguments) {
    const bool is_damage =
        strstr(format, "IO error") ||
        (module && (strcmp(module, "JPEGLib") == 0 || strstr(module, "Decode1D") ||
                    strstr(module, "Fax4Decode") || strstr(module, "PackBitsDecode")));
    return is_damage ? note_error(tiff, user, module, format, arguments) : 1;
}

ferry_status tiff_refuse(const tiff_handle *handle) {
    return IO_FAIL("%s is damaged or cut short: %s", handle->name,
                   *handle->complaint.text ? handle->complaint.text : "a page cannot be read");
}

ferry_status tiff_open(tiff_handle *handle, int descriptor, int64_t size, const char *name) {
    *handle = (tiff_handle){.name = name, .descriptor = descriptor, .size = size};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) return IO_NO_MEMORY(name);
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, handle);
    /* No mapping, only the header, strips as they are, and their offsets on demand. */
    handle->tiff = TIFFClientOpenExt("the file", "rmhcO", handle, read_bytes, write_nothing, seek,
                                     close_nothing, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return handle->tiff ? FERRY_OK : tiff_refuse(handle);
}

void tiff_close(tiff_handle *handle) {
    if (handle->tiff) TIFFClose(handle->tiff);
    handle->tiff = NULL;
}

ferry_status tiff_go_to(tiff_handle *handle, int64_t directory) {
    return TIFFSetSubDirectory(handle->tiff, (uint64_t)directory) ? FERRY_OK : tiff_refuse(handle);
}

const char *tiff_description(const tiff_handle *handle) {
    const char *text = NULL;
    return TIFFGetField(handle->tiff, TIFFTAG_IMAGEDESCRIPTION, &text) && text ? text : "";
}

static uint16_t short_of(TIFF *tiff, uint32_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint32_t long_of(TIFF *tiff, uint32_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

/* Unsigned samples of other widths are packed, as those of 12-bit cameras are. */
static ferry_dtype dtype_of(int format, int64_t bits) {
    const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    if (is_unsigned && bits >= 1 && bits < 16)
        return bits == 1 ? FERRY_BOOL : bits <= 8 ? FERRY_U8 : FERRY_U16;
    static const char kinds[] = {[SAMPLEFORMAT_UINT] = 'u',
                                 [SAMPLEFORMAT_INT] = 'i',
                                 [SAMPLEFORMAT_IEEEFP] = 'f',
                                 [SAMPLEFORMAT_VOID] = 'u',
                                 [SAMPLEFORMAT_COMPLEXIEEEFP] = 'c'};
    return bits % 8 == 0 && format < IO_COUNT(kinds) ? io_dtype_of_kind(kinds[format], bits / 8)
                                                     : 0;
}

bool tiff_is_same_form(const tiff_form *a, const tiff_form *b) {
    return a->dtype == b->dtype && a->height == b->height && a->width == b->width &&
           a->samples == b->samples && a->is_planar == b->is_planar;
}

int64_t tiff_page_bytes(const tiff_form *form) {
    return io_bytes_of(form->dtype, FERRY_SHAPE(form->height, form->width, form->samples));
}

int64_t tiff_strile_bytes(const tiff_page *page) {
    return io_bytes_of(page->form.dtype,
                       FERRY_SHAPE(page->strile.rows, page->strile.columns,
                                   page->form.is_planar ? 1 : page->form.samples));
}

static ferry_status check_colours(const tiff_handle *handle, const tiff_page *page) {
    TIFF *tiff = handle->tiff;
    if (short_of(tiff, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_YCBCR) return FERRY_OK;
    uint16_t steps[2] = {1, 1};
    if (page->compression == COMPRESSION_JPEG && !page->form.is_planar)
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    else
        TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &steps[0], &steps[1]);
    if (steps[0] * steps[1] == 1) return FERRY_OK;
    return IO_FAIL("%s has subsampled YCbCr colours, which Ferry reads only from JPEG",
                   handle->name);
}

ferry_status tiff_describe_page(tiff_handle *handle, tiff_page *page) {
    TIFF *tiff = handle->tiff;
    const char *text = tiff_description(handle);
    *page = (tiff_page){
        .directory = (int64_t)TIFFCurrentDirOffset(tiff),
        .form = {long_of(tiff, TIFFTAG_IMAGELENGTH), long_of(tiff, TIFFTAG_IMAGEWIDTH),
                 .samples = short_of(tiff, TIFFTAG_SAMPLESPERPIXEL)},
        .strile = {.bits = short_of(tiff, TIFFTAG_BITSPERSAMPLE), .is_tile = TIFFIsTiled(tiff)},
        .compression = short_of(tiff, TIFFTAG_COMPRESSION),
        .is_minor = long_of(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK),
        .is_shaped = *text == '{' && strstr(text, "\"shape\"")};
    tiff_form *form = &page->form;
    tiff_strile *strile = &page->strile;
    const int format = short_of(tiff, TIFFTAG_SAMPLEFORMAT);
    form->dtype = dtype_of(format, strile->bits);
    form->is_planar =
        form->samples > 1 && short_of(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    if (!form->dtype)
        return IO_FAIL("%s has samples of %d bits in format %d, which is not a type that Ferry has",
                       handle->name, (int)strile->bits, format);
    if (long_of(tiff, TIFFTAG_IMAGEDEPTH) > 1)
        return IO_FAIL("%s has pages with a depth, which Ferry does not read", handle->name);
    if (!TIFFIsCODECConfigured(page->compression))
        return IO_FAIL("%s has TIFF compression %d, which this libtiff does not decode",
                       handle->name, page->compression);
    IO_TRY(io_check_size(form->dtype, FERRY_SHAPE(form->height, form->width, form->samples),
                         handle->name));
    strile->rows = strile->is_tile ? long_of(tiff, TIFFTAG_TILELENGTH)
                                   : io_min(long_of(tiff, TIFFTAG_ROWSPERSTRIP), form->height);
    strile->columns = strile->is_tile ? long_of(tiff, TIFFTAG_TILEWIDTH) : form->width;
    strile->row_bytes =
        io_ceil_div(strile->columns * (form->is_planar ? 1 : form->samples) * strile->bits, 8);
    if (tiff_page_bytes(form) == 0 || tiff_strile_bytes(page) <= 0)
        return IO_FAIL("%s has an empty page, or is damaged", handle->name);
    return check_colours(handle, page);
}

ferry_status tiff_locate_page(tiff_handle *handle, tiff_page *page) {
    TIFF *tiff = handle->tiff;
    const tiff_strile *strile = &page->strile;
    const int64_t count = strile->is_tile ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    const int64_t in_plane = io_ceil_div(page->form.height, strile->rows);
    bool is_plain = page->compression == COMPRESSION_NONE && !strile->is_tile &&
                    strile->bits == 8 * io_size(page->form.dtype) &&
                    short_of(tiff, TIFFTAG_FILLORDER) != FILLORDER_LSB2MSB;
    const uint64_t first = TIFFGetStrileOffset(tiff, 0), size = (uint64_t)handle->size;
    uint64_t next = first;
    for (uint32_t i = 0; i < count; i++) {
        int has_failed[2] = {0};
        const uint64_t offset = TIFFGetStrileOffsetWithErr(tiff, i, &has_failed[0]);
        uint64_t bytes = TIFFGetStrileByteCountWithErr(tiff, i, &has_failed[1]);
        if (has_failed[0] || has_failed[1] || i >= size) return tiff_refuse(handle);
        const int64_t rows = io_min(strile->rows, page->form.height - i % in_plane * strile->rows);
        is_plain &= offset == next && offset > 0;
        next += (uint64_t)(rows * strile->row_bytes);
        if (is_plain) bytes = next - offset; /* the counts of such strips are often wrong */
        if (offset > size || bytes > size - offset)
            return IO_FAIL("%s is cut short or damaged: it has %" PRIu64
                           " bytes, but a page has %" PRIu64 " from %" PRIu64,
                           handle->name, size, bytes, offset);
    }
    page->values = is_plain && count > 0 ? (int64_t)first : 0;
    if (page->values || tiff_strile_bytes(page) <= INT32_MAX) return FERRY_OK;
    return IO_FAIL("%s is damaged, or has strips or tiles of 2 GiB or more, the limit",
                   handle->name);
}
