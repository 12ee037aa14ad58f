/* The choice of a convolution's method, and the sizes of one by FFT. */
#pragma once

#include "plan/filter_arguments.h"
#include "plan/stencil.h"

/* The quickest for a dst of this shape. `used` taps have a weight other than 0. */
ferry_method fy_choose_method(const ferry_shape *shape, const ferry_shape *taps, int64_t used,
                              bool is_separable, bool may_transform, ferry_place processor);

/* src lies at `before` in a padded array of `size`, which holds every window without wrapping. */
typedef struct {
    ferry_shape size, spectrum, kernel_spectrum;
    int64_t before[FERRY_MAX_RANK];
    fy_order order;
    ferry_fft_options fft; /* forward, and not scaled */

    /* An axis that is not transformed but summed along, in the spectrum of the others, or -1. That
     * is one pass in place of four: the transforms of src, the kernel and the sums, and the
     * product. */
    int summed_axis;
} fy_spectral_plan;

/* Some axis of the window has several taps. `is_two_way` also leaves room for the mirrored
 * window. */
void fy_plan_spectral(fy_spectral_plan *plan, const ferry_view view[2], const fy_window *window,
                      bool is_two_way);

/* Sets what is a GPU's own, and returns the number of blocks. */
int64_t fy_plan_columns_kernel(fy_columns *columns);
