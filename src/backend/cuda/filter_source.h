/* The CUDA source of the filters' kernels: a few constants, and then a header of
 * backend/cuda/filter. */
#pragma once

#include <stdio.h>

#include "plan/affine_kernel.h"
#include "plan/median_network.h"
#include "plan/stencil_kernel.h"

/* The type of the weights that the kernel takes. */
static inline ferry_dtype fy_weight_type(const fy_stencil_form *form) {
    return form->kind == FY_MEDIAN ? FERRY_F32 : form->work_type;
}

/* `network` is room for a median's, if the form has one. */
void fy_write_stencil_source(FILE *out, const fy_stencil_form *form, fy_median_network *network);
void fy_write_affine_source(FILE *out, const fy_affine_form *form);
void fy_write_columns_source(FILE *out, const fy_columns *columns);
