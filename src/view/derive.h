/* The arithmetic of the view functions. Each changes a valid view in place, and may leave it half
 * changed if it fails. */
#pragma once

#include "view/check.h"

/* Indexing keeps the axis, with length 1. */
ferry_status fy_slice_axis(ferry_view *view, int axis, int64_t start, int64_t stop, int64_t step);
ferry_status fy_index_axis(ferry_view *view, int axis, int64_t i);

ferry_status fy_select(ferry_view *view, const char *spec);
ferry_status fy_permute(ferry_view *view, const int *axes);
ferry_status fy_split_parts(ferry_view *view);
ferry_status fy_reshape(ferry_view *view, const ferry_shape *shape, ferry_layout layout);
ferry_status fy_broadcast(ferry_view *view, const ferry_shape *shape);
