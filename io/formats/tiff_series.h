/* The arrays that a TIFF file's pages make up, with the shapes that tifffile gives them. */
#pragma once

#include "tiff_contents.h"

typedef struct {
    ferry_array_info info;
    /* In row-major order. With fewer than the shape takes, the rest follow the first one's values.
     */
    const tiff_page *pages;
    int64_t count;
} tiff_series;

typedef struct {
    ferry_status (*take)(const tiff_series *series, void *user);
    void *user;
    int64_t taken;
} tiff_taker;

ferry_status tiff_list_series(tiff_contents *contents, tiff_taker *taker);

/* The array's axes that lie within a page, or -1 for those of length 1. The others count pages. */
typedef struct {
    int row, column, sample;
    int64_t pages;
} tiff_axes;

/* False if the shape does not end with a page's. */
bool tiff_find_axes(tiff_axes *axes, const ferry_shape *shape, const tiff_form *form);

/* For the readers of descriptions. `leading` has the lengths before a page's own, and those of 1
 * are dropped. Gives the axis that `leading`'s axis `z` has become, or -1. */
int tiff_shape_series(tiff_series *series, ferry_shape leading, int z);
void tiff_set_spacing(tiff_series *series, int z_axis, const double spacing[3],
                      const char *const units[3]);
ferry_status tiff_take(tiff_taker *taker, tiff_series *series);

/* Takes the images that an OME description has wholly in this file, which may be none. */
ferry_status tiff_list_ome(tiff_contents *contents, const char *xml, tiff_taker *taker);
