/* A separable window as a few passes, each of which does one or more of its axes. */
#pragma once

#include "plan/stencil.h"

typedef struct {
    int count;
    unsigned axes[FERRY_MAX_RANK]; /* a bit for each axis of a pass */
    ferry_dtype work;
    int64_t buffer_bytes; /* of an array between passes */
    bool keeps_value;     /* each pass extends its input with the window's own constant */
} fy_passes;

/* With `keeps_value` the axes act one after another from the first, as in SciPy's Gaussian.
 * Otherwise the result is that of the dense window. It reads neither view. */
void fy_plan_passes(fy_passes *passes, const ferry_view *dst, const ferry_view *src,
                    const fy_window *window, bool keeps_value, ferry_place processor);

/* Passes write these arrays in turn. */
static inline int fy_count_pass_buffers(const fy_passes *passes) {
    return (int)fy_min(passes->count - 1, 2);
}

/* The view that a pass writes: dst for the last, and otherwise a dense one at `buffer`. */
ferry_view fy_define_pass(fy_stencil *stencil, const fy_passes *passes, int pass,
                          const ferry_view *dst, const ferry_view *from, const fy_window *window,
                          char *buffer);
