/* The reach of a cubic spline's coefficients, in C that the CPU and the GPU both compile. */
#pragma once

#include <ferry/detail/macros.h>
#include <ferry/ferry.h>

/* They are a separable filter of the array, whose weights fall below the precision of `work` this
 * far from the centre. */
FERRY_INLINE_ int64_t fy_spline_radius(ferry_dtype work) {
    return work == FERRY_F64 || work == FERRY_C128 ? 28 : 12;
}
enum { FY_MOST_SPLINE_TAPS = 57 };

/* In these modes they do not go on as their array does, until a radius further. */
FERRY_INLINE_ int64_t fy_spline_margin(ferry_mode mode, int64_t radius) {
    return mode == FERRY_CONSTANT || mode == FERRY_EDGE ? radius : 0;
}

/* A cubic texture's lengths include this at both ends, unless it is empty. */
FERRY_INLINE_ int64_t fy_cubic_texels_margin(const ferry_texels_ *texels) {
    return fy_spline_margin(texels->mode, fy_spline_radius(texels->dtype));
}
