/* An affine map from dst's indices to src's, and the part of src that a block of dst reads. */
#pragma once

#include "plan/filter_arguments.h"
#include "plan/spline.h"
#include "view/view.h"

typedef struct {
    ferry_shape source;
    double row[FERRY_MAX_RANK][FERRY_MAX_RANK], shift[FERRY_MAX_RANK];
    ferry_mode mode; /* FERRY_REFLECT if it is bounded */
    bool is_bounded;
    int32_t taps[FERRY_MAX_RANK]; /* see fy_source_axis */
    int64_t spline_radius;        /* 0 if src holds the coefficients */
} fy_affine_map;

/* An axis that is read only at whole indices is not interpolated. The matrix is finite. */
void fy_define_affine_map(fy_affine_map *map, const ferry_shape *source, const double *matrix,
                          const ferry_affine_options *options, ferry_dtype work);

/* The bounding box, once the mode has folded it. It is not empty, and begins inside the array. With
 * FERRY_WRAP it may run on past the end. */
fy_region fy_mapped_region(const fy_affine_map *map, const fy_region *block);

/* No block of this shape within `space` has a longer box. */
ferry_shape fy_largest_mapped_shape(const fy_affine_map *map, const ferry_shape *block,
                                    const ferry_shape *space);

/* The views begin at these indices of their arrays. Where the map has four taps, src holds a
 * spline's coefficients. */
void fy_define_resampling(fy_resampling *resampling, const fy_affine_map *map,
                          const ferry_view *dst, const int64_t *dst_first, const ferry_view *src,
                          const int64_t *src_first);

/* dst's axes from its fastest. One that is too short for a row, such as a pixel's channels, comes
 * after all. */
enum { FY_LEAST_ROW = 8 };
fy_order fy_order_of_target(const fy_resampling *resampling);
