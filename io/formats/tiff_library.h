/* Calling libtiff, which parses a TIFF file's directories and decodes its strips and tiles. */
#pragma once

#include <tiffio.h>

#include "format.h"

/* One thread's place in a file. It must not move while it is open. */
typedef struct {
    TIFF *tiff;
    const char *name;
    int descriptor, word; /* the bytes of an offset */
    int64_t at, size;
    io_words complaint; /* the first since it was cleared */
} tiff_handle;

/* The descriptor stays the caller's. It reads no directory yet. */
ferry_status tiff_open(tiff_handle *handle, int descriptor, int64_t size, const char *name);
void tiff_close(tiff_handle *handle);

ferry_status tiff_go_to(tiff_handle *handle, int64_t directory);

/* Fails with the library's complaint. */
ferry_status tiff_refuse(const tiff_handle *handle);

/* What the pages of one array have in common. */
typedef struct {
    int64_t height, width, samples;
    ferry_dtype dtype;
    bool is_planar; /* each sample has a plane of its own */
} tiff_form;

bool tiff_is_same_form(const tiff_form *a, const tiff_form *b);

/* A strile is a strip or a tile. */
typedef struct {
    int64_t rows, columns, bits, row_bytes;
    bool is_tile;
} tiff_strile;

typedef struct {
    int64_t directory; /* its offset */
    int64_t values;    /* their offset, where they are plain and in one piece; else 0 */
    tiff_form form;
    tiff_strile strile;
    uint16_t compression;
    bool is_minor;  /* a thumbnail or a mask */
    bool is_shaped; /* its description may be tifffile's, with an array's shape */
} tiff_page;

/* These are of the current directory. The second also checks where its striles lie. */
ferry_status tiff_describe_page(tiff_handle *handle, tiff_page *page);
ferry_status tiff_locate_page(tiff_handle *handle, tiff_page *page);
const char *tiff_description(const tiff_handle *handle);

/* The bytes that a strile takes once it has been decoded and unpacked. */
int64_t tiff_strile_bytes(const tiff_page *page);
int64_t tiff_page_bytes(const tiff_form *form);
