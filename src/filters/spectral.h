/* A window's sums by real FFTs of a padded array. */
#pragma once

#include "filters/filter.h"
#include "plan/convolution.h"

typedef struct {
    fy_window window;
    fy_spectral_plan plan;
    ferry_shape written, read; /* of dst and src */
    ferry_dtype work;
    ferry_view spectrum, kernel_spectrum;
    ferry_view product; /* of the two. It is the spectrum itself, unless an axis is summed along */
} fy_spectral;

/* The window is dense, and lies between the two views. */
void fy_lay_out_spectral(fy_spectral *spectral, fy_arena *arena, const ferry_view view[2],
                         const fy_window *window, bool is_two_way);

ferry_view fy_next_padded(const fy_spectral *spectral, fy_arena *arena);

/* What the transforms take besides. */
int64_t fy_spectral_scratch_bytes(const fy_spectral *spectral, const ferry_view *padded);

/* Where src lies in a padded array, and what the mode puts around it. */
fy_border fy_spectral_border(const fy_spectral *spectral);

/* Once, before any of the next. */
ferry_status fy_transform_kernel(const fy_spectral *spectral, fy_queue queue);

/* Writes the padded array `sums`, which may be `padded`. With `is_mirrored` the window is mirrored
 * about the element that it is for. */
ferry_status fy_sum_spectrally(const fy_spectral *spectral, fy_queue queue, const ferry_view *sums,
                               const ferry_view *padded, bool is_mirrored);

/* The part of those sums that is dst's. */
ferry_view fy_spectral_result(const fy_spectral *spectral, const ferry_view *sums,
                              bool is_mirrored);
