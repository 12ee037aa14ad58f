#include "plan/fft.h"

#include <string.h>

#include "plan/cpu_sweep.h"
#include "plan/sweep_costs.h"

/* Each call to cuFFT takes a launch, so a sweep of several calls needs this much work in each. */
enum { LEAST_CALL_BYTES = 32 * FY_MIB };

bool fy_suits_library(const fy_sweep *sweep) {
    const fy_move *signals = &sweep->signals;
    const int64_t complex_size = fy_size(sweep->complex_type);
    if (signals->rank > 2 || (sweep->factor != 1 && signals->rank > 1) ||
        (signals->rank == 2 && signals->axis[0].n * sweep->n * complex_size < LEAST_CALL_BYTES))
        return false;
    for (int side = 0; side < 2; side++) {
        const int64_t size = fy_side_size(signals, side), length = sweep->length[side];
        const fy_axis *batch = &signals->axis[0];
        const bool is_in_rows = (length == 1 || sweep->stride[side] == size) &&
                                (batch->n == 1 || batch->stride[side] == length * size);
        /* cuFFT may overwrite the input of a strided real transform. */
        const bool is_in_columns = !fy_is_real_fft(sweep->kind) && batch->stride[side] == size &&
                                   sweep->stride[side] == batch->n * size;
        /* Even real data must start on the boundary of a complex value. */
        if (signals->type[side] != fy_working_type(sweep, side) ||
            length != fy_full_length(sweep, side) || !(is_in_rows || is_in_columns) ||
            fy_side_alignment(signals, side, 1, complex_size) < complex_size)
            return false;
    }
    return true;
}

/* Its memory comes later. */
static ferry_view dense_view(ferry_dtype dtype, ferry_shape shape, fy_order order,
                             ferry_place place) {
    return fy_dense_view(NULL, dtype, shape, &order, place);
}

static fy_order with_fastest(fy_order order, int axis) {
    int at = 0;
    while (order.axis[at] != axis) at++;
    for (; at > 0; at--) order.axis[at] = order.axis[at - 1];
    order.axis[0] = axis;
    return order;
}

/* What the first `done` steps leave. */
static ferry_view view_after(const fy_fft_plan *plan, int done) {
    const fy_fft_array array = done == 0             ? FY_FFT_SOURCE
                               : done == plan->steps ? FY_FFT_RESULT
                                                     : FY_FFT_SPECTRUM;
    ferry_view view = array == FY_FFT_SOURCE   ? plan->source
                      : array == FY_FFT_RESULT ? plan->result
                                               : plan->spectrum;
    const bool is_result = array == FY_FFT_SPECTRUM && !plan->scratch_bytes[array];
    view.data = plan->data[is_result ? FY_FFT_RESULT : array];
    for (int i = done; i < plan->steps; i++)
        view.shape.dim[plan->step[i].axis] = plan->source.shape.dim[plan->step[i].axis];
    return view;
}

/* A complex step gathers to where it will write, and so needs no more memory. */
static ferry_view gathered_view(const fy_step_views *views, const fy_fft_plan *plan,
                                const fy_fft_problem *problem, const fy_fft_step *step) {
    ferry_view view = views->swept[FY_DST];
    const bool takes_real = step->kind == FERRY_FFT_REAL_FORWARD;
    const bool is_padded = !step->uses_kernel && fy_is_gpu(plan->processor);
    const ferry_shape *full = takes_real ? &problem->size : &problem->spectrum;
    view.shape.dim[step->axis] = (is_padded ? full : &views->whole[FY_SRC].shape)->dim[step->axis];
    if (!fy_is_real_fft(step->kind)) return view;
    const fy_order order = fy_memory_order(&views->swept[FY_DST]);
    view = dense_view(takes_real ? fy_part_type(problem->complex_type) : problem->complex_type,
                      view.shape, is_padded ? with_fastest(order, step->axis) : order,
                      plan->processor);
    view.data = plan->data[FY_FFT_GATHERED];
    return view;
}

void fy_view_step(fy_step_views *views, const fy_fft_plan *plan, const fy_fft_problem *problem,
                  int number) {
    const fy_fft_step *step = &plan->step[number];
    views->whole[FY_SRC] = views->swept[FY_SRC] = view_after(plan, number);
    views->whole[FY_DST] = views->swept[FY_DST] = view_after(plan, number + 1);
    if (step->scatters) {
        ferry_view *out = &views->swept[FY_DST];
        *out = dense_view(out->dtype, out->shape, with_fastest(fy_memory_order(out), step->axis),
                          plan->processor);
        out->data = plan->data[FY_FFT_UNSCATTERED];
    }
    if (step->gathers) views->swept[FY_SRC] = gathered_view(views, plan, problem, step);
    views->sweep = fy_sweep_between(&views->swept[FY_DST], &views->swept[FY_SRC], step->axis,
                                    step->kind, problem->size.dim[step->axis]);
    if (step->scales && !step->scales_in_copy[FY_DST] && !step->scales_in_copy[FY_SRC])
        views->sweep.factor = problem->factor;
    memcpy(views->sweep.slower, step->slower, sizeof step->slower);
}

fy_sweep fy_scaling_copy(const fy_step_views *views, const fy_fft_problem *problem, int side,
                         ferry_view *written) {
    const ferry_view *read = side == FY_SRC ? &views->whole[FY_SRC] : &views->swept[FY_DST];
    *written = side == FY_SRC ? views->swept[FY_SRC] : views->whole[FY_DST];
    written->shape = read->shape;
    return (fy_sweep){.kind = FERRY_FFT_FORWARD,
                      .complex_type = problem->complex_type,
                      .n = 1,
                      .factor = problem->factor,
                      .length = {1, 1},
                      .signals = fy_move_between(written, read)};
}

/* Whether each element of the source already lies where its result will. */
static bool is_in_place(const ferry_view *dst, const ferry_view *src) {
    bool is_same = dst->data == src->data && dst->dtype == src->dtype;
    for (int a = 0; a < src->shape.rank; a++)
        is_same &= src->shape.dim[a] == 1 || dst->stride[a] == src->stride[a];
    return is_same;
}

static void choose_arrays(fy_fft_plan *plan, const fy_fft_problem *problem, const ferry_view *dst) {
    const ferry_view *src = &plan->source;
    const bool has_own_spectrum = problem->kind == FERRY_FFT_REAL_INVERSE && plan->steps > 1;
    const bool spoils_source = fy_ranges_meet(fy_view_range(dst), fy_view_range(src)) &&
                               !is_in_place(dst, src) && !has_own_spectrum;
    const fy_order order = fy_memory_order(dst);
    plan->result = *dst;
    if (!fy_is_within_reach(dst, plan->processor) || spoils_source) {
        plan->result = dense_view(dst->dtype, dst->shape, order, plan->processor);
        plan->scratch_bytes[FY_FFT_RESULT] = fy_view_bytes(&plan->result);
    }
    plan->spectrum = plan->result;
    if (has_own_spectrum) {
        ferry_shape shape = dst->shape;
        shape.dim[problem->halved] = src->shape.dim[problem->halved];
        /* A sweep along its destination's fastest axis can also transpose. */
        const bool last_transposes = order.axis[0] == problem->halved;
        plan->spectrum =
            dense_view(problem->complex_type, shape, last_transposes ? fy_memory_order(src) : order,
                       plan->processor);
        plan->scratch_bytes[FY_FFT_SPECTRUM] = fy_view_bytes(&plan->spectrum);
    }
    /* Until the scratch exists, any address will do that is as well aligned. */
    for (int array = 0; array < FY_FFT_ARRAYS; array++) plan->data[array] = (char *)FY_MAX_BYTES;
    plan->data[FY_FFT_SOURCE] = src->data;
    if (!plan->scratch_bytes[FY_FFT_RESULT]) plan->data[FY_FFT_RESULT] = dst->data;
}

/* An axis that padding lengthens most comes last, so that the other sweeps have least to do. */
static void order_steps(fy_fft_plan *plan, const fy_fft_problem *problem) {
    const ferry_fft_kind kind =
        fy_is_inverse_fft(problem->kind) ? FERRY_FFT_INVERSE : FERRY_FFT_FORWARD;
    const fy_fft_step real_step = {.axis = problem->halved, .kind = problem->kind};
    if (problem->kind == FERRY_FFT_REAL_FORWARD) plan->step[plan->steps++] = real_step;
    const int first = plan->steps;
    const fy_order order = fy_memory_order(&plan->source);
    double growth[FERRY_MAX_RANK];
    for (int i = 0; i < problem->size.rank; i++) {
        const int a = order.axis[i];
        if (!problem->is_transformed[a] || a == problem->halved || problem->size.dim[a] == 1)
            continue;
        growth[a] = (double)problem->size.dim[a] / (double)problem->given.dim[a];
        /* The source's fastest axis keeps its place unless it grows by a quarter more. */
        if (i == 0) growth[a] /= 1.25;
        int at = plan->steps++;
        for (; at > first && growth[plan->step[at - 1].axis] > growth[a]; at--)
            plan->step[at] = plan->step[at - 1];
        plan->step[at] = (fy_fft_step){.axis = a, .kind = kind};
    }
    if (problem->kind == FERRY_FFT_REAL_INVERSE) plan->step[plan->steps++] = real_step;
}

static double step_cost(const fy_fft_plan *plan, const fy_fft_problem *problem, int number) {
    const double impossible = 1e9, copy_cost = 1.1;
    const fy_fft_step *step = &plan->step[number];
    fy_step_views views;
    fy_view_step(&views, plan, problem, number);
    if (!fy_is_within_reach(&views.swept[FY_SRC], plan->processor)) return impossible;
    const double copies = copy_cost * (step->gathers + step->scatters);
    if (!fy_is_gpu(plan->processor)) return copies;
    if (step->uses_kernel) {
        fy_sweep_plan kernel;
        return fy_plan_sweep(&kernel, &views.sweep, plan->shared_bytes)
                   ? copies + fy_kernel_cost(&kernel, &views.sweep)
                   : impossible;
    }
    /* cuFFT overwrites the input of an inverse real transform. */
    const bool spoils_source =
        step->kind == FERRY_FFT_REAL_INVERSE && !step->gathers && number == 0;
    return fy_suits_library(&views.sweep) && !spoils_source ? copies + fy_library_cost(&views.sweep)
                                                            : impossible;
}

/* Returns its cost. The back end can always transform what is both gathered and scattered. */
static double choose_method(fy_fft_plan *plan, const fy_fft_problem *problem, int number) {
    fy_fft_step *step = &plan->step[number], best = *step;
    double least = 1e9;
    /* The kernel never scatters, since it can write any layout once its input is gathered. */
    for (int method = 0; method < (fy_is_gpu(plan->processor) ? 6 : 2); method++) {
        step->gathers = method & 1;
        step->scatters = method & 2;
        step->uses_kernel = method & 4;
        /* No step costs less than its copies and one more. */
        if (step->gathers + step->scatters + 1 >= least) continue;
        const double cost = step_cost(plan, problem, number);
        if (cost >= least) continue;
        least = cost;
        best = *step;
    }
    *step = best;
    return least;
}

static bool can_scale_in_copy(const fy_fft_plan *plan, const fy_fft_problem *problem, int number,
                              int side) {
    const fy_fft_step *step = &plan->step[number];
    const bool copies_complex = side == FY_SRC
                                    ? step->gathers && step->kind != FERRY_FFT_REAL_FORWARD
                                    : step->scatters && step->kind != FERRY_FFT_REAL_INVERSE;
    if (!step->scales || !copies_complex || step->uses_kernel || !fy_is_gpu(plan->processor))
        return false;
    fy_step_views views;
    fy_view_step(&views, plan, problem, number);
    const fy_sweep copy = fy_scaling_copy(&views, problem, side, &(ferry_view){0});
    fy_sweep_plan kernel;
    /* Where it does not transpose, a plain copy and a plain scaling are quicker than the kernel. */
    return fy_is_crossed(&copy) && fy_is_within_reach(&views.whole[side], plan->processor) &&
           fy_plan_sweep(&kernel, &copy, plan->shared_bytes);
}

static void reserve_dense_arrays(fy_fft_plan *plan, const fy_fft_problem *problem, int number) {
    const fy_fft_step *step = &plan->step[number];
    if (!step->gathers && !step->scatters) return;
    fy_step_views views;
    fy_view_step(&views, plan, problem, number);
    int64_t *bytes = plan->scratch_bytes;
    if (step->gathers && fy_is_real_fft(step->kind))
        bytes[FY_FFT_GATHERED] = fy_view_bytes(&views.swept[FY_SRC]);
    if (step->scatters)
        bytes[FY_FFT_UNSCATTERED] =
            fy_max(bytes[FY_FFT_UNSCATTERED], fy_view_bytes(&views.swept[FY_DST]));
}

/* The library has one call for the fastest axes of dense arrays that need no padding. False if the
 * transform is not of that form. */
static bool join_steps(fy_fft_plan *plan, const fy_fft_problem *problem) {
    const fy_order order = fy_memory_order(&plan->result);
    if (!fy_is_gpu(plan->processor) || plan->steps < 2 || plan->steps > 1 + FY_SLOWER_AXES ||
        problem->kind == FERRY_FFT_REAL_INVERSE || !fy_is_laid_out(&plan->result, &order) ||
        !fy_is_laid_out(&plan->source, &order))
        return false;
    for (int i = 0; i < plan->steps; i++) {
        const int axis = plan->step[i].axis;
        if (axis != order.axis[i] || problem->given.dim[axis] != problem->size.dim[axis] ||
            problem->size.dim[axis] == 1)
            return false;
    }
    fy_fft_step joined = {
        .axis = order.axis[0], .kind = problem->kind, .scales = problem->factor != 1};
    for (int i = 1; i < plan->steps; i++) joined.slower[i - 1] = problem->size.dim[order.axis[i]];
    plan->step[0] = joined;
    plan->steps = 1;
    return true;
}

void fy_plan_fft(fy_fft_plan *plan, const fy_fft_problem *problem, const ferry_view *dst,
                 const ferry_view *src, ferry_place processor, int64_t shared_bytes) {
    *plan = (fy_fft_plan){.processor = processor, .shared_bytes = shared_bytes, .source = *src};
    order_steps(plan, problem);
    if (plan->steps == 0) return;
    choose_arrays(plan, problem, dst);
    fy_fft_plan joined = *plan;
    double cost = 0;
    /* The kernel scales for nothing. The first step that has it does, else the last step. */
    bool is_scaled = problem->factor == 1;
    for (int i = 0; i < plan->steps; i++) {
        fy_fft_step *step = &plan->step[i];
        step->scales = !is_scaled && i == plan->steps - 1;
        cost += choose_method(plan, problem, i);
        step->scales |= !is_scaled && (step->uses_kernel || !fy_is_gpu(processor));
        step->scales_in_copy[FY_SRC] = can_scale_in_copy(plan, problem, i, FY_SRC);
        step->scales_in_copy[FY_DST] =
            !step->scales_in_copy[FY_SRC] && can_scale_in_copy(plan, problem, i, FY_DST);
        is_scaled |= step->scales;
        reserve_dense_arrays(plan, problem, i);
    }
    if (join_steps(&joined, problem) && step_cost(&joined, problem, 0) < cost) *plan = joined;
}

/* cuFFT's work area is at most the size of its complex data, or eight times that for Bluestein's
 * algorithm. The CPU's is a few MiB for each thread, which do not count, unless a signal is split.
 */
static int64_t most_work_bytes(const fy_fft_plan *plan, const fy_sweep *sweep) {
    if (!fy_is_gpu(plan->processor)) {
        fy_cpu_sweep_plan cpu;
        fy_plan_cpu_sweep(&cpu, sweep);
        const bool is_long = cpu.method == FY_SPLIT && cpu.buffer_bytes[FY_SRC] > 4 * FY_MIB;
        return is_long ? cpu.buffer_bytes[FY_SRC] + cpu.buffer_bytes[FY_DST] : 0;
    }
    bool is_smooth = fy_without_factors(sweep->n, 127) == 1;
    for (int i = 0; i < FY_SLOWER_AXES && sweep->slower[i]; i++)
        is_smooth &= fy_without_factors(sweep->slower[i], 127) == 1;
    const int64_t points = fy_elements(&sweep->signals) * (fy_complex_points(sweep) + 1);
    return points * fy_size(sweep->complex_type) * (is_smooth ? 1 : 8);
}

int64_t fy_most_fft_bytes(const fy_fft_plan *plan, const fy_fft_problem *problem) {
    int64_t bytes = 0;
    for (int i = 0; i < plan->steps; i++) {
        fy_step_views views;
        fy_view_step(&views, plan, problem, i);
        if (!plan->step[i].uses_kernel) bytes = fy_max(bytes, most_work_bytes(plan, &views.sweep));
    }
    for (int array = 0; array < FY_FFT_ARRAYS && plan->steps; array++)
        bytes += plan->scratch_bytes[array];
    return bytes;
}
