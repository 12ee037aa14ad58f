/* The demo's job: a Gaussian on the last three axes, and then a rotation of the last two. */
#pragma once

#include <ferry/ferry.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SIGMA = 2, RADIUS = 4 * SIGMA, DEGREES = 30 };

/* Both have one shape, of two axes or more. */
ferry_status smooth_and_rotate(ferry_view dst, ferry_view src);

/* The same without Ferry, in place on floats in host memory. Returns null, or what went wrong. */
const char *smooth_and_rotate_plainly(float *volume, int planes, int rows, int columns, int on_gpu);

#ifdef __cplusplus
}
#endif
