/* A gather is quick where a warp reads few cache lines, and where a block reads each line often. */
#include "plan/affine_kernel.h"

#include <math.h>
#include <string.h>

enum { WARP = 32, WARPS = FY_FILTER_THREADS / WARP, STEPS = 32 };

/* The rows of src that a step along dst's axis crosses. */
static double rows_crossed(const fy_resampling *r, int axis) {
    double rows = 0;
    for (const fy_source_axis *s = r->source; s < r->source + r->rank; s++)
        if (fy_abs(s->stride) >= FY_LEAST_ROW) rows += fabs(s->row[axis]);
    return rows;
}

/* Along such an axis a thread keeps its taps and weights. */
static bool moves_only_whole_axes(const fy_resampling *r, int axis) {
    for (const fy_source_axis *s = r->source; s < r->source + r->rank; s++)
        if (s->row[axis] != 0 && (s->taps > 1 || s->row[axis] != floor(s->row[axis]))) return false;
    return true;
}

static void choose_axes(fy_affine_form *form, const fy_resampling *r) {
    int order[FERRY_MAX_RANK];
    const fy_order sorted = fy_order_of_target(r);
    for (int i = 0; i < FERRY_MAX_RANK; i++) order[i] = i < r->rank ? sorted.axis[i] : r->rank;
    form->x = (uint8_t)order[0];
    form->y = (uint8_t)order[1];
    form->z = (uint8_t)order[2];
    const bool turns_rows = rows_crossed(r, form->x) > 0.1;
    if (r->rank > 2 && r->target[form->z].length >= FY_LEAST_ROW &&
        !moves_only_whole_axes(r, form->z) &&
        (moves_only_whole_axes(r, form->y) ||
         (turns_rows && rows_crossed(r, form->z) < rows_crossed(r, form->y)))) {
        form->y = (uint8_t)order[2];
        form->z = (uint8_t)order[1];
    }
    const bool has_rows = r->rank > 1 && r->target[form->y].length >= FY_LEAST_ROW;
    const bool is_cubic = memchr(form->taps, 4, sizeof form->taps);
    const bool is_narrow = r->target[form->x].length <= WARP / 2;
    form->warp_columns = (uint8_t)(has_rows && (turns_rows || is_narrow)
                                       ? (is_cubic || is_narrow ? WARP / 4 : WARP / 2)
                                       : WARP);
    int taps = 1;
    for (int a = 0; a < r->rank; a++) taps *= form->taps[a];
    /* With more taps, one step has loads enough in flight, and several take too many registers. */
    const bool is_light = taps <= 4;
    form->column_warps = (uint8_t)(!has_rows                    ? WARPS
                                   : form->warp_columns == WARP ? 1
                                   : is_light && !is_narrow     ? 4
                                                                : 2);
    /* Turned tiles share many sectors, and on a long march would drift too far apart to meet. */
    form->steps = (uint8_t)(form->z == r->rank ? 1
                            : !turns_rows      ? STEPS
                            : is_light         ? STEPS / 4
                                               : STEPS / 2);
    form->together = (uint8_t)(form->steps > 1 && is_light ? 4 : 1);
}

int64_t fy_plan_affine_kernel(fy_affine_form *form, fy_resampling *r) {
    memset(form, 0, sizeof *form);
    form->dst_type = (uint8_t)r->dst_type;
    form->src_type = (uint8_t)r->src_type;
    form->work_type = (uint8_t)r->work;
    form->rank = (uint8_t)r->rank;
    form->is_constant = r->mode == FERRY_CONSTANT;
    form->is_bounded = r->is_bounded != 0;
    double span = 0;
    for (int a = 0; a < r->rank; a++) {
        const fy_source_axis *axis = &r->source[a];
        form->taps[a] = (uint8_t)axis->taps;
        for (int b = 0; b < r->rank; b++) form->terms[a] |= (uint8_t)((axis->row[b] != 0) << b);
        span += (double)(axis->length + 2 * axis->margin) * (double)fy_max(fy_abs(axis->stride), 1);
    }
    form->is_wide = span > INT32_MAX;
    choose_axes(form, r);
    const int64_t columns = form->warp_columns * form->column_warps;
    const fy_target_axis *x = &r->target[form->x];
    fy_order order = fy_order_of_target(r);
    order.axis[1] = form->y;
    order.axis[2] = form->z;
    int64_t blocks = 1;
    /* Blocks that share sectors have near numbers, so that they meet in the L2 cache. */
    for (int is_outer = 0; is_outer < 2; is_outer++)
        for (const int *a = order.axis; a < order.axis + r->rank; a++) {
            if ((fy_abs(r->target[*a].stride) >= fy_abs(x->stride)) != is_outer) continue;
            const int64_t extent = *a == form->x   ? columns
                                   : *a == form->y ? FY_FILTER_THREADS / columns
                                   : *a == form->z ? form->steps
                                                   : 1;
            const int64_t count = fy_ceil_div(r->target[*a].length, extent);
            r->digit[*a] = (fy_block_digit){(uint32_t)blocks, (uint32_t)count};
            blocks *= count;
        }
    return blocks;
}
