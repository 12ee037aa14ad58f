/* The headers that a source for NVRTC may include, and their names for types and conversions. */
#pragma once

#include <stdio.h>

#include "view/dtype.h"

enum { FY_SOURCE_HEADERS = 27 };
extern const char *const fy_header_names[FY_SOURCE_HEADERS],
    *const fy_header_texts[FY_SOURCE_HEADERS];

/* Such as "F32", whose type is fy_F32. */
extern const char *const fy_type_names[FY_DTYPE_END];

/* Writes the expression that converts the variable `a`. */
void fy_write_conversion(FILE *out, ferry_dtype to, ferry_dtype from);
