/* Decoding one strip or tile. */
#pragma once

#include "tiff_library.h"

typedef struct {
    tiff_handle handle; /* at the page */
    char *packed;       /* for free() */
    int64_t room;
} tiff_decoder;

/* Gives its first rows, in this machine's byte order. `corner` has its row, column and sample.
 * `into` has room for a whole strile. */
ferry_status tiff_decode(tiff_decoder *decoder, const tiff_page *page, const int64_t corner[3],
                         char *into, int64_t rows);

/* For samples that are not a whole type wide. */
void tiff_unpack_bits(char *into, const uint8_t *from, const tiff_page *page, int64_t rows);
