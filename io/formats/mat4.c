/* A .mat file of version 4: matrices one after another, each with five numbers and a name. */
#include <string.h>

#include "mat.h"

enum { TYPE, ROWS, COLUMNS, HAS_IMAGINARY, NAME_BYTES, WORDS };

/* The type's decimal digits are the byte order, 0, the storage, and the kind. */
enum { MOST_TYPE = 1052, TEXT = 1, SPARSE = 2 };

static ferry_status read_variable(io_file *file, io_array *array, int64_t *offset) {
    static const ferry_dtype storage[10] = {FERRY_F64, FERRY_F32, FERRY_I32,
                                            FERRY_I16, FERRY_U16, FERRY_U8};
    uint32_t word[WORDS];
    IO_TRY(io_read(file->source, word, sizeof word, *offset));
    const bool is_swapped = word[TYPE] > MOST_TYPE || (word[TYPE] == 0 && IO_IS_BIG_ENDIAN);
    if (is_swapped) io_swap_bytes(FERRY_U32, word, sizeof word);
    const ferry_dtype stored = storage[word[TYPE] / 10 % 10];
    const uint32_t kind = word[TYPE] % 10;
    const ferry_shape shape = FERRY_SHAPE(word[ROWS], word[COLUMNS]);
    if (word[TYPE] > MOST_TYPE || word[TYPE] / 100 % 10 || !stored || kind > SPARSE ||
        word[HAS_IMAGINARY] > 1 || word[NAME_BYTES] < 2 ||
        word[NAME_BYTES] >= sizeof array->info.name || io_bytes_of(FERRY_C128, shape) < 0)
        return IO_FAIL("%s is not a .mat file of version 4 to 7.3, or is damaged", file->path);
    IO_TRY(
        io_read(file->source, array->info.name, word[NAME_BYTES], *offset + (int64_t)sizeof word));
    mat_describe(array, FERRY_F64, shape, word[HAS_IMAGINARY]);
    array->info.is_swapped = is_swapped;
    array->extent =
        io_dense_extent(&array->info, stored, *offset + (int64_t)sizeof word + word[NAME_BYTES]);
    *offset = array->extent.offset + io_bytes_of(stored, shape);
    if (word[HAS_IMAGINARY]) {
        array->extent.imaginary_dtype = stored;
        array->extent.imaginary_offset = *offset;
        *offset += io_bytes_of(stored, shape);
    }
    if (kind) io_set_kind(array, "%s", mat_class_kind(kind == TEXT ? MAT_TEXT : MAT_SPARSE));
    return io_require(file->source, *offset);
}

ferry_status io_list_mat4(io_file *file, const io_listing *listing) {
    IO_TRY(io_reach(file->source, INT64_MAX));
    for (int64_t offset = 0; offset < file->source->size;) {
        io_array array = {0};
        IO_TRY(read_variable(file, &array, &offset));
        IO_TRY(listing->take(&array, listing->user));
    }
    return FERRY_OK;
}
