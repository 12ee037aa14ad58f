#include "plan/passes.h"

#include <math.h>

#include "plan/stencil_kernel.h"

enum {
    /* On a GPU, in registers for each element. A longer window would leave too few threads. */
    MOST_FUSED_Z_WORDS = 19,
    MOST_FUSED_Y_TAPS = 65,
    MOST_CPU_WINDOW_BYTES = 32 * FY_KIB /* a brick then still fits the cache with its halo */
};

static double sum_of_line(const fy_window *window, int axis) {
    double sum = 0;
    for (int64_t k = 0; k < window->taps.dim[axis]; k++) sum += window->line[axis][k];
    return sum;
}

ferry_view fy_define_pass(fy_stencil *stencil, const fy_passes *passes, int pass,
                          const ferry_view *dst, const ferry_view *from, const fy_window *window,
                          char *buffer) {
    unsigned done = 0;
    for (int i = 0; i < pass; i++) done |= passes->axes[i];
    fy_window own = *window;
    ferry_shape shape = dst->shape;
    for (int a = 0; a < shape.rank; a++) {
        if (done >> a & 1 && !passes->keeps_value) own.value *= sum_of_line(window, a);
        if (passes->axes[pass] >> a & 1) {
            if (own.taps.dim[a] > 1) continue;
            own.kind = FY_DENSE;
            own.weights = own.line[a];
        } else if (window->line[a] || pass > 0) {
            own.start[a] = 0;
            shape.dim[a] = from->shape.dim[a];
        }
        own.taps.dim[a] = 1;
        own.line[a] = NULL;
    }
    const fy_order order = fy_memory_order(dst);
    const ferry_view to = pass + 1 == passes->count
                              ? *dst
                              : fy_dense_view(buffer, passes->work, shape, &order, dst->place);
    fy_define_stencil(stencil, &to, from, &own, passes->work);
    return to;
}

static bool suits_one_pass(const fy_stencil *stencil, ferry_place processor) {
    if (stencil->kind != FY_SEPARABLE) return false;
    if (!fy_is_gpu(processor))
        return (double)fy_count_taps(stencil) * (double)fy_size(stencil->work) <=
               MOST_CPU_WINDOW_BYTES;
    fy_stencil_plan plan;
    fy_plan_stencil_kernel(&plan, stencil);
    const bool keeps_rows = plan.form.taps[FY_X] == stencil->axis[FY_X].taps;
    return plan.form.has_tiles && keeps_rows && plan.form.taps[FY_Y] <= MOST_FUSED_Y_TAPS &&
           plan.form.taps[FY_Z] * fy_size(stencil->work) / 4 <= MOST_FUSED_Z_WORDS;
}

/* Whether it shows that the constant is not filtered between passes. */
static bool value_matters(const fy_window *window) {
    bool changes_constant = false;
    for (int a = 0; a < window->taps.rank; a++)
        changes_constant |= window->line[a] && fabs(sum_of_line(window, a) - 1) > 1e-12;
    return window->mode == FERRY_CONSTANT && window->value != 0 && changes_constant;
}

void fy_plan_passes(fy_passes *passes, const ferry_view *dst, const ferry_view *src,
                    const fy_window *window, bool keeps_value, ferry_place processor) {
    *passes = (fy_passes){.work = fy_real_work_type(dst->dtype, src->dtype),
                          .keeps_value = keeps_value && value_matters(window)};
    const fy_order order = fy_memory_order(dst);
    char *const no_memory = (char *)FY_MAX_BYTES;
    ferry_view from = *src, to = *src;
    for (int i = 0; i < dst->shape.rank; i++) {
        const int a = passes->keeps_value ? i : order.axis[i];
        if (!window->line[a]) continue;
        /* A count of 0 has no last pass, so that each is tried with a dense array. */
        fy_passes tried = *passes;
        tried.count = 0;
        fy_stencil stencil;
        if (passes->count > 0 && !passes->keeps_value) {
            tried.axes[passes->count - 1] |= 1U << a;
            const ferry_view joined =
                fy_define_pass(&stencil, &tried, passes->count - 1, dst, &from, window, no_memory);
            if (suits_one_pass(&stencil, processor)) {
                passes->axes[passes->count - 1] |= 1U << a;
                to = joined;
                continue;
            }
            tried.axes[passes->count - 1] &= ~(1U << a);
        }
        if (passes->count > 0)
            passes->buffer_bytes = fy_max(passes->buffer_bytes, fy_view_bytes(&to));
        from = to;
        tried.axes[passes->count] = passes->axes[passes->count] = 1U << a;
        to = fy_define_pass(&stencil, &tried, passes->count++, dst, &from, window, no_memory);
    }
    passes->count = (int)fy_max(passes->count, 1);
}
