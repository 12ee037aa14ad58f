/* The form of an affine map's kernel on a GPU. */
#pragma once

#include "plan/affine.h"

/* All that a kernel's code depends on. It has no padding, so equal bytes mean the same kernel. */
typedef struct {
    uint8_t dst_type, src_type, work_type, rank;
    uint8_t is_constant, is_bounded, is_wide;
    uint8_t taps[FERRY_MAX_RANK];
    uint8_t terms[FERRY_MAX_RANK]; /* a bit for each entry of the matrix's row that is not 0 */

    /* A block's threads cover `columns` of dst's axis x, and rows of y. Each steps along z. An axis
     * that is lacking has the number `rank`. */
    uint8_t x, y, z;
    uint8_t warp_columns, steps;
    uint8_t column_warps;
    uint8_t together; /* the steps whose loads are in flight at once */
} fy_affine_form;

/* Sets the resampling's digits too, and returns the number of blocks. */
int64_t fy_plan_affine_kernel(fy_affine_form *form, fy_resampling *resampling);
