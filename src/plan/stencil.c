#include "plan/stencil.h"

#include <math.h>

/* Rows shorter than this, such as a pixel's channels, would leave most lanes idle. */
enum { LEAST_ROW = 12 };

static bool continues(const fy_stencil_axis *inner, const fy_stencil_axis *outer) {
    bool is_next = inner->taps == 1 && outer->taps == 1;
    for (int side = 0; side < 2; side++)
        is_next &= outer->stride[side] == inner->n[side] * inner->stride[side];
    return is_next;
}

/* Lists the axes from dst's fastest. Neighbours with one tap become one axis. */
static int list_axes(fy_stencil_axis *listed, fy_stencil *stencil, const ferry_view *dst,
                     const ferry_view *src, const fy_window *window) {
    const fy_order order = fy_memory_order(dst);
    int count = 0;
    for (int i = 0; i < dst->shape.rank; i++) {
        const int a = order.axis[i];
        fy_stencil_axis axis = {.n = {dst->shape.dim[a], src->shape.dim[a]},
                                .stride = {dst->stride[a], src->stride[a]},
                                .taps = window->taps.dim[a],
                                .start = window->start[a],
                                .weight_stride = 1,
                                .line = window->line[a]};
        for (int later = a + 1; later < dst->shape.rank; later++)
            if (window->weights) axis.weight_stride *= window->taps.dim[later];
        if (axis.taps == 1) {
            stencil->data[FY_SRC] += axis.start * axis.stride[FY_SRC];
            axis.start = 0;
            axis.n[FY_SRC] = axis.n[FY_DST];
            if (axis.n[FY_DST] == 1) continue;
        }
        if (count > 0 && continues(&listed[count - 1], &axis))
            listed[count - 1].n[FY_SRC] = listed[count - 1].n[FY_DST] *= axis.n[FY_DST];
        else
            listed[count++] = axis;
    }
    return count;
}

/* The fastest axis that is long enough, or else the longest. */
static int choose_row_axis(const fy_stencil_axis *listed, int count) {
    int row = 0;
    for (int a = 1; a < count && listed[row].n[FY_DST] < LEAST_ROW; a++)
        if (listed[a].n[FY_DST] > listed[row].n[FY_DST]) row = a;
    return row;
}

void fy_define_stencil(fy_stencil *stencil, const ferry_view *dst, const ferry_view *src,
                       const fy_window *window, ferry_dtype work) {
    *stencil = (fy_stencil){.kind = window->kind,
                            .data = {dst->data, src->data},
                            .type = {dst->dtype, src->dtype},
                            .work = work,
                            .mode = window->mode,
                            .value = window->value,
                            .weights = window->weights};
    fy_stencil_axis listed[FERRY_MAX_RANK];
    const int count = list_axes(listed, stencil, dst, src, window);
    const int row = choose_row_axis(listed, count);
    if (count > 0) stencil->axis[stencil->rank++] = listed[row];
    for (int a = 0; a < count; a++)
        if (a != row && listed[a].taps > 1) stencil->axis[stencil->rank++] = listed[a];
    for (int i = 0; i < count; i++) {
        const int a = (row + i) % count; /* the short axes that rows pass over come last */
        if (a != row && listed[a].taps == 1) stencil->axis[stencil->rank++] = listed[a];
    }
    while (stencil->rank < FY_LEAST_STENCIL_RANK)
        stencil->axis[stencil->rank++] = (fy_stencil_axis){.n = {1, 1}, .taps = 1};
}

int64_t fy_count_taps(const fy_stencil *stencil) {
    int64_t taps = 1;
    for (int a = 0; a < stencil->rank; a++) taps *= stencil->axis[a].taps;
    return taps;
}

double fy_weight_of_tap(const fy_stencil *stencil, int64_t tap) {
    double weight = 1;
    int64_t at = 0;
    for (const fy_stencil_axis *axis = stencil->axis; axis < stencil->axis + stencil->rank;
         tap /= axis->taps, axis++) {
        if (axis->line) weight *= axis->line[tap % axis->taps];
        at += tap % axis->taps * axis->weight_stride;
    }
    return stencil->weights ? stencil->weights[at] : weight;
}

int64_t fy_count_used_taps(const fy_stencil *stencil) {
    const int64_t taps = fy_count_taps(stencil);
    int64_t used = taps;
    for (int64_t tap = 0; tap < taps && stencil->weights; tap++) used -= stencil->weights[tap] == 0;
    return used;
}

ferry_dtype fy_real_work_type(ferry_dtype dst, ferry_dtype src) {
    return fy_is_double(fy_floating_type(dst)) || fy_is_double(fy_floating_type(src)) ? FERRY_F64
                                                                                      : FERRY_F32;
}

ferry_dtype fy_median_work_type(ferry_dtype src, const fy_window *window) {
    const double value = window->mode == FERRY_CONSTANT ? window->value : 0;
    if (src >= FERRY_F16 || value != floor(value)) return fy_floating_type(src);
    if (src <= FERRY_I32 && fabs(value) <= INT32_MAX) return FERRY_I32;
    if (src == FERRY_U64) return value >= 0 && value < 0x1p64 ? FERRY_U64 : FERRY_F64;
    return fabs(value) < 0x1p63 ? FERRY_I64 : FERRY_F64;
}
