/* The values of a series of pages, in one TIFF file or in each of several. */
#pragma once

#include "tiff_series.h"

typedef struct {
    char *path;
    struct stat status; /* when its directories were read */
    int descriptor;     /* -1 where it is opened for each read, as a folder may have very many */
    bool is_swapped;
    tiff_page *pages;
    int64_t count;
} tiff_member;

/* Copies the series' pages. Free the member even if this fails. */
ferry_status tiff_fill_member(tiff_member *member, const tiff_series *series,
                              const io_source *source);
void tiff_free_member(tiff_member *member);

/* The members must outlive the access. With several, the array's first axis counts them. */
ferry_status tiff_access_stack(io_access *access, const ferry_array_info *info,
                               const tiff_member *members, int64_t count);
