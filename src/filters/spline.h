/* The coefficients of the cubic B-spline that passes through an array's elements. */
#pragma once

#include "filters/windows.h"
#include "plan/weights.h"

/* Sets the window that makes them on the axes that have a bit in `axes`. `line` is room for its
 * weights. */
static inline void fy_define_spline_window(fy_window *window, double line[FY_MOST_SPLINE_TAPS],
                                           int rank, unsigned axes, ferry_mode mode,
                                           int64_t radius) {
    fy_write_spline_filter(line, radius);
    *window = (fy_window){.kind = FY_SEPARABLE, .taps.rank = rank, .mode = mode};
    for (int a = 0; a < rank; a++) {
        const bool is_filtered = axes >> a & 1;
        window->taps.dim[a] = is_filtered ? 2 * radius + 1 : 1;
        window->start[a] = is_filtered ? -radius : 0;
        window->line[a] = is_filtered ? line : NULL;
    }
}
