/* The steps that all view functions share. */
#pragma once

#include "view/check.h"

/* Checks `view`, and makes it one that does not own its memory. */
ferry_status fy_begin_view(ferry_view *view, const char *function);

static inline ferry_view fy_finish_view(const ferry_view *view, ferry_status status) {
    return status == FERRY_OK ? *view : fy_failed_view(status);
}

/* Indexing keeps the axis, with length 1. */
ferry_status fy_slice_axis(ferry_view *view, int axis, int64_t start, int64_t stop, int64_t step);
ferry_status fy_index_axis(ferry_view *view, int axis, int64_t i);
