/* Plans the rows kernel, for arrays that agree in order. A thread takes the same group of several
 * rows. It steps along an axis on which operands are broadcast, where there is one, and so reads
 * those only once. */
#include "plan/formula_kernel.h"
#include "plan/gpu_kernels.h"

/* A row of fewer groups wastes too much of its first and last, so the next axis joins it. */
enum { LEAST_ROW_GROUPS = 4 };

/* More steps save little more reading, and scatter a block's rows over more pages. */
enum { FEW_STEPS = 2, MANY_STEPS = 8 };

/* This much stays in L2 beside the arrays that stream through it. */
enum { CACHED_BYTES = 4 * FY_MIB };

static int count_row_axes(const fy_nest *nest, int64_t width) {
    if (fy_nest_count(nest, false) < FY_LEAST_SPECIALISED) return 1;
    int axes = 1;
    for (int64_t length = nest->n[0]; axes < nest->rank; length *= nest->n[axes++]) {
        /* Joining costs a dst with gaps its vectors, which only the shortest rows lack anyway. */
        const int64_t least = fy_is_even(nest, 0, axes + 1) ? LEAST_ROW_GROUPS * width : width;
        if (length >= least) break;
    }
    return axes;
}

/* The bytes for each element that a thread need not fetch again when it steps along the axis. */
static int64_t reused_bytes(const fy_kernel_form *form, const fy_nest *nest, int axis) {
    int64_t bytes = 0;
    for (int i = 1; i < nest->arrays; i++) {
        const fy_nested *array = &nest->array[i];
        const bool shares_lines = form->array[i].access == FY_STRIDED &&
                                  fy_abs(array->stride[axis]) < fy_abs(array->stride[0]);
        if (array->data && form->array[i].access != FY_REPEATED &&
            (array->stride[axis] == 0 || shares_lines))
            bytes += fy_size(array->dtype);
    }
    return bytes;
}

/* Makes the axis of the steps the first after the row's. */
static void choose_step_axis(const fy_kernel_form *form, fy_nest *nest) {
    const int first = form->inner_axes;
    const bool is_large = fy_nest_count(nest, false) >= FY_LEAST_SPECIALISED;
    int best = first;
    for (int a = first + 1; a < nest->rank; a++) {
        const int64_t gain = reused_bytes(form, nest, a), most = reused_bytes(form, nest, best);
        const bool is_too_short = is_large && most == 0 && nest->n[best] < form->unroll;
        if (gain > most || (is_too_short && nest->n[a] > nest->n[best])) best = a;
    }
    fy_order order = {{0}};
    for (int a = 0; a < nest->rank; a++)
        order.axis[a] = a < first || a > best ? a : a == first ? best : a - 1;
    fy_permute_nest(nest, &order);
}

/* Returns the multiple of which a step must be for the invariant groups to stay the same. */
static int64_t mark_invariants(fy_kernel_form *form, const fy_nest *nest) {
    const int last = form->inner_axes - 1;
    int64_t period = 1;
    for (int i = 1; i < nest->arrays; i++) {
        fy_array_form *array = &form->array[i];
        const int64_t *stride = nest->array[i].stride;
        array->is_invariant = stride[form->steps_along_row ? last : last + 1] == 0;
        if (!array->is_invariant || array->access == FY_REPEATED) continue;
        /* Each row's groups start at dst's vectors. */
        const int64_t unit = form->width * fy_size(nest->array[0].dtype);
        period =
            form->steps_along_row ? 1 : unit / fy_alignment(nest->array[0].stride[last + 1], unit);
        for (int a = 0; a < last && form->steps_along_row; a++) period *= nest->n[a];
    }
    return period;
}

/* An invariant repays many steps if it would come from memory again, or takes work to unpack. */
static int64_t choose_steps(const fy_kernel_form *form, const fy_nest *nest) {
    /* One thread takes all the channels of a pixel, which share their cache lines. */
    const int axis = form->inner_axes;
    if (!form->steps_along_row && nest->n[axis] <= MANY_STEPS && reused_bytes(form, nest, axis) > 0)
        return MANY_STEPS;
    int64_t bytes = 0;
    for (int i = 1; i < form->arrays; i++)
        if (form->array[i].is_invariant && form->array[i].access != FY_REPEATED)
            bytes += fy_distinct_bytes(nest, i);
    const int64_t steps = bytes > CACHED_BYTES || form->width > 4 ? MANY_STEPS : FEW_STEPS;
    const bool has_spare_threads =
        fy_nest_count(nest, false) / form->width / steps >= FY_AMPLE_THREADS;
    return bytes > 0 && has_spare_threads ? fy_max(steps, form->unroll) : form->unroll;
}

void fy_plan_formula_rows(fy_kernel_plan *plan, const fy_program *program, fy_nest *nest) {
    enum { WARP = 32 };
    fy_kernel_form *form = &plan->form;
    fy_grid_argument *grid = &plan->launch[0].grid;
    const int64_t width = FY_VECTOR_BYTES / fy_widest_element(nest, 0);
    const int row_axes = count_row_axes(nest, width);
    form->kind = FY_ROWS_KERNEL;
    form->inner_axes = (uint8_t)row_axes;
    form->steps_along_row = row_axes == nest->rank;
    fy_choose_groups(form, program, nest, width, row_axes);
    if (!form->steps_along_row) choose_step_axis(form, nest);
    const int64_t period = mark_invariants(form, nest);
    fy_set_array_arguments(plan, nest, row_axes);

    grid->row_length = 1;
    for (int a = 0; a < row_axes; a++) grid->row_length *= nest->n[a];
    const int64_t groups =
        fy_ceil_div(grid->row_length + fy_most_skew(form, nest, row_axes), width);
    const int64_t length = form->steps_along_row ? groups : nest->n[row_axes];
    const int64_t steps = choose_steps(form, nest);
    const int64_t unit = form->steps_along_row ? period * WARP : period;
    grid->step = fy_min(fy_round_up(fy_ceil_div(length, steps), unit), length);
    grid->steps = fy_ceil_div(length, grid->step);

    /* The row's last axis needs no radix of its own, and lends its place to the groups. */
    grid->threads = 1;
    for (int a = 0; a < nest->rank; a++) {
        const bool is_stepped = a == row_axes - form->steps_along_row;
        grid->radix[a] = fy_radix_of(is_stepped          ? grid->step
                                     : a == row_axes - 1 ? groups
                                                         : nest->n[a]);
        if (a >= row_axes - 1) grid->threads *= grid->radix[a].length;
    }
    plan->launch[0].blocks = fy_ceil_div(grid->threads, FY_FORMULA_THREADS);
}
