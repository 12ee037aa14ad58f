/* The weights of filters. */
#pragma once

#include "view/view.h"

enum { FY_MOST_GAUSSIAN_ORDER = 32 };

/* The line that convolves with a Gaussian, or with a derivative of it. `taps` is odd. */
void fy_write_gaussian(double *line, int64_t taps, double sigma, int order);

/* The line that makes a cubic spline's coefficients of an array. */
void fy_write_spline_filter(double *line, int64_t radius);

/* Whether row-major weights are an outer product, within a relative `tolerance`. If so, `lines` has
 * the factors, one axis after another. */
bool fy_factor_weights(double *lines, const double *weights, const ferry_shape *taps,
                       double tolerance);
