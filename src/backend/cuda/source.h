/* The CUDA source of a formula's kernel. It is made from numbers and the table of operations, and
 * holds nothing that a user wrote. */
#pragma once

#include "plan/formula_kernel.h"

/* For free(), or null if there is no memory. */
char *fy_write_source(const fy_kernel_form *form, const fy_program *program);

/* What such a source may include. */
enum { FY_SOURCE_HEADERS = 14 };
extern const char *const fy_header_names[FY_SOURCE_HEADERS],
    *const fy_header_texts[FY_SOURCE_HEADERS];
