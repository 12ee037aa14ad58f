/* MRC and CCP4 maps, as mrcfile gives them: sections, rows and columns as they lie in the file. */
#include <string.h>

#include "format.h"

/* The header's words, counted from 0. Each of the first five starts a list for x, y and z. */
enum {
    LENGTHS = 0,
    SAMPLES = 7,
    CELL = 10,
    AXES = 16,
    MODE = 3,
    SPACE_GROUP = 22,
    EXTENDED_BYTES = 23
};
enum {
    HEADER_WORDS = 256,
    STAMP_OFFSET = 212,
    BIG_ENDIAN_STAMP = 0x11,
    LITTLE_ENDIAN_STAMP = 0x44
};
enum { FIRST_STACK_GROUP = 401, LAST_STACK_GROUP = 630 };

/* Older programs leave the stamp out. An axis's number, or else the mode, is small in one order. */
static bool is_big_endian(const unsigned char *head) {
    if (head[STAMP_OFFSET] == BIG_ENDIAN_STAMP || head[STAMP_OFFSET] == LITTLE_ENDIAN_STAMP)
        return head[STAMP_OFFSET] == BIG_ENDIAN_STAMP;
    return head[4 * AXES + 3] || head[4 * MODE + 3];
}

static ferry_shape shape_of(const int32_t *word) {
    const int32_t *n = word + LENGTHS, group = word[SPACE_GROUP], depth = word[SAMPLES + 2];
    if (group >= FIRST_STACK_GROUP && group <= LAST_STACK_GROUP && depth > 0 && n[2] % depth == 0)
        return FERRY_SHAPE(n[2] / depth, depth, n[1], n[0]);
    return group == 0 && n[2] == 1 ? FERRY_SHAPE(n[1], n[0]) : FERRY_SHAPE(n[2], n[1], n[0]);
}

ferry_status io_list_mrc(io_file *file, const io_listing *listing) {
    static const ferry_dtype modes[] = {
        FERRY_I8, FERRY_I16, FERRY_F32, [4] = FERRY_C64, [6] = FERRY_U16, [12] = FERRY_F16};
    int32_t word[HEADER_WORDS];
    IO_TRY(io_read(file->source, word, sizeof word, 0));
    io_array array = {.info.order = FERRY_ROW_MAJOR};
    ferry_array_info *info = &array.info;
    info->is_swapped = is_big_endian(file->source->head) != IO_IS_BIG_ENDIAN;
    if (info->is_swapped) io_swap_bytes(FERRY_I32, word, sizeof word);
    if (word[MODE] < 0 || word[MODE] >= IO_COUNT(modes) || !modes[word[MODE]])
        return IO_FAIL("%s is damaged, or has MRC mode %d; Ferry reads 0, 1, 2, 4, 6 and 12",
                       file->path, word[MODE]);
    info->dtype = modes[word[MODE]];
    info->shape = shape_of(word);
    IO_TRY(io_check_size(info->dtype, info->shape, file->path));
    if (word[EXTENDED_BYTES] < 0)
        return IO_FAIL("%s is damaged: its extended header has a negative size", file->path);
    for (int i = 0; i < 3; i++) {
        const int axis = word[AXES + i] >= 1 && word[AXES + i] <= 3 ? word[AXES + i] - 1 : i;
        float cell = 0;
        memcpy(&cell, &word[CELL + axis], sizeof cell);
        if (word[SAMPLES + axis] > 0)
            io_set_spacing(info, info->shape.rank - 1 - i,
                           io_widen(cell / (float)word[SAMPLES + axis]), "angstrom");
    }
    if (file->outer) IO_PRINT(info->compression, "gzip");
    array.extent = io_dense_extent(info, info->dtype, (int64_t)sizeof word + word[EXTENDED_BYTES]);
    IO_TRY(io_expect(file->source, io_extent_end(&array.extent, info->shape)));
    return listing->take(&array, listing->user);
}
