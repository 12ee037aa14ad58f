/* libtiff stops once it has enough bytes, and so misses damage that makes a stream longer. So where
 * Ferry has the codec, it decodes the stream to its end and its checksum, and undoes the predictor.
 */
#include "tiff_decode.h"

#include <stdlib.h>
#include <string.h>

#include "codecs.h"

#define ADD_NEIGHBOURS(type)                                                                       \
    for (int64_t first = 0; first < samples; first++) {                                            \
        type sum = 0;                                                                              \
        for (int64_t i = first; i < bytes / (int64_t)sizeof sum; i += samples)                     \
            ((type *)row)[i] = sum = (type)(sum + ((type *)row)[i]);                               \
    }

static void add_neighbours(void *row, int64_t bytes, int64_t size, int64_t samples) {
    if (size == 1) ADD_NEIGHBOURS(uint8_t)
    if (size == 2) ADD_NEIGHBOURS(uint16_t)
    if (size == 4) ADD_NEIGHBOURS(uint32_t)
    if (size == 8) ADD_NEIGHBOURS(uint64_t)
}

/* The predictor for reals puts a row's highest bytes first, and takes differences of bytes. */
static void undo_predictor(const tiff_page *page, int predictor, char *row, char *spare) {
    const int64_t bytes = page->strile.row_bytes, size = io_size(page->form.dtype);
    const int64_t samples = page->form.is_planar ? 1 : page->form.samples;
    add_neighbours(row, bytes, predictor == PREDICTOR_HORIZONTAL ? size : 1, samples);
    if (predictor == PREDICTOR_HORIZONTAL) return;
    memcpy(spare, row, (size_t)bytes);
    io_decode(&(io_codec){IO_SHUFFLE, size, 0}, &(io_bytes){spare, bytes}, (io_bytes){row, bytes});
    if (!IO_IS_BIG_ENDIAN) io_swap_bytes(page->form.dtype, row, bytes);
}

/* IO_CODECS where the page is left to libtiff. */
static io_codec_kind codec_of(TIFF *tiff, const tiff_page *page, uint16_t *predictor) {
    const bool is_deflate =
        page->compression == COMPRESSION_DEFLATE || page->compression == COMPRESSION_ADOBE_DEFLATE;
    const io_codec_kind kind = is_deflate ? IO_ZLIB : IO_ZSTD;
    if ((!is_deflate && page->compression != COMPRESSION_ZSTD) || io_codec_needs(kind))
        return IO_CODECS;
    uint16_t fill_order = FILLORDER_MSB2LSB;
    TIFFGetField(tiff, TIFFTAG_FILLORDER, &fill_order);
    TIFFGetField(tiff, TIFFTAG_PREDICTOR, predictor);
    const bool is_known =
        *predictor == PREDICTOR_NONE ||
        (*predictor >= PREDICTOR_HORIZONTAL && *predictor <= PREDICTOR_FLOATINGPOINT &&
         !io_is_complex(page->form.dtype) && page->strile.bits == 8 * io_size(page->form.dtype));
    return is_known && fill_order == FILLORDER_MSB2LSB ? kind : IO_CODECS;
}

static ferry_status load(tiff_decoder *d, uint32_t number, int64_t least_room, io_bytes *packed) {
    const tiff_handle *handle = &d->handle;
    const uint64_t offset = TIFFGetStrileOffset(handle->tiff, number),
                   bytes = TIFFGetStrileByteCount(handle->tiff, number);
    if (offset > (uint64_t)handle->size || bytes > (uint64_t)handle->size)
        return tiff_refuse(handle);
    const int64_t room = io_max((int64_t)bytes, least_room);
    if (room > d->room) {
        free(d->packed);
        d->packed = malloc((size_t)room);
        d->room = d->packed ? room : 0;
        if (!d->packed) return IO_NO_MEMORY(handle->name);
    }
    *packed = (io_bytes){d->packed, (int64_t)bytes};
    return io_read_all(handle->descriptor, packed->data, packed->bytes, (int64_t)offset,
                       handle->name);
}

ferry_status tiff_decode(tiff_decoder *d, const tiff_page *page, const int64_t corner[3],
                         char *into, int64_t rows) {
    TIFF *tiff = d->handle.tiff;
    const tiff_strile *strile = &page->strile;
    const uint16_t sample = (uint16_t)corner[2];
    const uint32_t number =
        strile->is_tile ? TIFFComputeTile(tiff, (uint32_t)corner[1], (uint32_t)corner[0], 0, sample)
                        : TIFFComputeStrip(tiff, (uint32_t)corner[0], sample);
    const int64_t bytes = rows * strile->row_bytes;
    *d->handle.complaint.text = '\0';
    /* A sparse file leaves out what is all zeros. */
    if (TIFFGetStrileOffset(tiff, number) == 0 && TIFFGetStrileByteCount(tiff, number) == 0) {
        memset(into, 0, (size_t)bytes);
        return *d->handle.complaint.text ? tiff_refuse(&d->handle) : FERRY_OK;
    }
    uint16_t predictor = PREDICTOR_NONE;
    const io_codec codec = {.kind = codec_of(tiff, page, &predictor)};
    if (codec.kind == IO_CODECS) {
        const int64_t got = (strile->is_tile ? TIFFReadEncodedTile
                                             : TIFFReadEncodedStrip)(tiff, number, into, bytes);
        return got != bytes || *d->handle.complaint.text ? tiff_refuse(&d->handle) : FERRY_OK;
    }
    io_bytes values;
    IO_TRY(load(d, number, strile->row_bytes, &values));
    if (!io_decode(&codec, &values, (io_bytes){into, strile->rows * strile->row_bytes}) ||
        values.bytes < bytes)
        return IO_FAIL("%s is damaged: a %s fails in %s", d->handle.name,
                       strile->is_tile ? "tile" : "strip", io_codec_name(codec.kind));
    if (TIFFIsByteSwapped(tiff) && predictor != PREDICTOR_FLOATINGPOINT && strile->bits % 8 == 0)
        io_swap_bytes(page->form.dtype, into, bytes);
    for (int64_t row = 0; row < rows && predictor != PREDICTOR_NONE; row++)
        undo_predictor(page, predictor, into + row * strile->row_bytes, d->packed);
    return FERRY_OK;
}

/* Each row starts on a byte, and the highest bit comes first. */
void tiff_unpack_bits(char *into, const uint8_t *from, const tiff_page *page, int64_t rows) {
    const int64_t size = io_size(page->form.dtype), bits = page->strile.bits;
    const int64_t count = tiff_strile_bytes(page) / page->strile.rows / size;
    for (int64_t row = 0; row < rows; row++) {
        const uint8_t *at = from + row * page->strile.row_bytes;
        uint32_t held = 0;
        for (int64_t i = 0, held_bits = 0; i < count; i++, into += size) {
            for (; held_bits < bits; held_bits += 8) held = held << 8 | *at++;
            held_bits -= bits;
            const uint16_t value = (uint16_t)(held >> held_bits & ((1U << bits) - 1));
            if (size == 1) *into = (char)value;
            if (size == 2) memcpy(into, &value, sizeof value);
        }
    }
}
