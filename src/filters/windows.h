/* Filters that a window defines. */
#pragma once

#include "filters/filter.h"
#include "plan/stencil.h"

/* Longer than any filter that ends in a day, and short enough for its weights to be made at
 * once. */
enum { FY_MOST_TAPS = 1 << 24 };

typedef struct {
    fy_filter filter;
    fy_window window;
    bool keeps_value; /* see fy_plan_passes */
} fy_window_filter;

/* Sets the rest of the filter from its window. */
void fy_use_window(fy_window_filter *filter);

/* Sets where the window starts, from taps that have been set. `mirrors` is for a convolution. */
ferry_status fy_centre_window(fy_window *window, const fy_filter *filter, const int64_t *origin,
                              bool mirrors);

/* The window between the block's views. */
fy_window fy_window_in_block(const fy_window *window, const fy_filter_block *block);

/* The same as a filter's two, for any real views that a window lies between. */
int64_t fy_window_scratch_bytes(const ferry_view view[2], const fy_window *window,
                                bool keeps_value);
ferry_status fy_apply_window(fy_queue queue, const ferry_view view[2], const fy_window *window,
                             bool keeps_value);
