/* Plans the reduction kernel. Where rows are reduced, neighbouring threads share one result. Where
 * they are kept, each thread has a group of results, and steps from row to row. With too few
 * results to fill a GPU, several blocks share each, and a second launch joins what they found.
 * Nothing here depends on an address or on the card, so a sum repeats exactly. */
#include "plan/formula_kernel.h"
#include "plan/gpu_kernels.h"

enum { WARP = 32 };

/* A value and an extra, each complex at most. */
enum { MOST_PARTIAL_BYTES = 2 * FY_MAX_ELEMENT };

/* A thread takes at least this many steps, to repay the joining of its result with others. */
enum { LEAST_STEPS = 8 };

static int64_t power_of_two_from(int64_t n) {
    return n > 1 ? (int64_t)1 << (64 - __builtin_clzll((uint64_t)n - 1)) : 1;
}

/* A reduced row that is shorter than a vector, as in RGB, would leave a thread too little to load.
 * The first kept axis then takes its place. */
static bool reduces_rows(const fy_nest *nest, bool is_large) {
    const bool is_short = nest->n[0] * fy_widest_element(nest, 1) < FY_VECTOR_BYTES;
    return nest->is_reduced[0] && !(is_large && is_short && nest->rank > 1 && !nest->is_reduced[1]);
}

static int64_t choose_width(const fy_nest *nest, bool is_large) {
    /* The results of so short a reduction are a good part of the traffic. */
    const bool writes_much = is_large && !nest->is_reduced[0] && fy_nest_count(nest, true) < WARP;
    const int64_t width = FY_VECTOR_BYTES / fy_widest_element(nest, writes_much ? 0 : 1);
    return is_large ? fy_min(width, power_of_two_from(nest->n[0])) : width;
}

static int64_t choose_lanes(const fy_kernel_form *form, int64_t results, int64_t steps) {
    const int64_t most = power_of_two_from(fy_ceil_div(steps, LEAST_STEPS / 2));
    /* A warp reads along a row, whether that holds one result or many. */
    int64_t lanes = form->steps_along_row ? fy_min(most, WARP) : 1;
    const int64_t side_by_side =
        form->steps_along_row ? 1 : fy_min(power_of_two_from(results), WARP);
    while (lanes * side_by_side < FY_FORMULA_THREADS && lanes * results < FY_AMPLE_THREADS &&
           2 * lanes * LEAST_STEPS <= steps)
        lanes *= 2;
    return lanes;
}

static void share_out(fy_kernel_launch *launch, const fy_kernel_form *form, int64_t steps) {
    fy_grid_argument *grid = &launch->grid;
    const int64_t lanes = choose_lanes(form, grid->results.length, steps);
    const int64_t blocks = fy_ceil_div(grid->results.length * lanes, FY_FORMULA_THREADS);
    /* With half of them already, more blocks would not repay the partial results. */
    const int64_t ample = FY_AMPLE_THREADS / FY_FORMULA_THREADS;
    const int64_t wanted = 2 * blocks >= ample ? 1 : 2 * ample / blocks;
    const int64_t splits = fy_max(fy_min(wanted, steps / (lanes * 2 * LEAST_STEPS)), 1);
    grid->lane_bits = __builtin_ctzll((uint64_t)lanes);
    grid->all_steps = steps;
    grid->steps = fy_round_up(fy_ceil_div(steps, splits), lanes * form->unroll);
    if (form->sums_small)
        grid->steps = fy_min(grid->steps, lanes * FY_MOST_SMALL_SUMMED /
                                              (form->steps_along_row ? form->width : 1));
    grid->splits = fy_ceil_div(steps, grid->steps);
    grid->blocks_per_split = fy_radix_of(blocks);
    launch->blocks = blocks * grid->splits;
}

/* The partial results are in L2, so what counts is how few rounds of loads a thread waits for. */
static void plan_joining(fy_kernel_plan *plan) {
    enum { LOADS_IN_FLIGHT = 4 };
    fy_kernel_launch *launch = &plan->launch[plan->launches++];
    *launch = plan->launch[0];
    const int64_t splits = launch->grid.splits;
    const int64_t values =
        launch->grid.results.length * (plan->form.steps_along_row ? 1 : plan->form.width);
    const int64_t most = FY_FORMULA_THREADS / fy_min(power_of_two_from(values), LOADS_IN_FLIGHT);
    const int64_t lanes = fy_min(power_of_two_from(splits / LOADS_IN_FLIGHT), most);
    launch->grid.lane_bits = __builtin_ctzll((uint64_t)lanes);
    launch->blocks = fy_ceil_div(values * lanes, FY_FORMULA_THREADS);
    plan->partial_bytes = splits * values * MOST_PARTIAL_BYTES;
}

void fy_plan_formula_reduction(fy_kernel_plan *plan, const fy_program *program, fy_nest *nest) {
    fy_kernel_form *form = &plan->form;
    fy_grid_argument *grid = &plan->launch[0].grid;
    const fy_step *last = &program->step[program->steps - 1];
    const int64_t count = fy_nest_count(nest, true);
    const bool is_large = count * fy_nest_count(nest, false) >= FY_LEAST_SPECIALISED;
    form->kind = FY_REDUCTION_KERNEL;
    form->steps_along_row = reduces_rows(nest, is_large);
    form->sums_small = program->fold == FY_FOLD_SUM && last->kind == FY_STEP_CONVERT &&
                       last->operation == FY_FITS_AND_IS_SMALL;
    const fy_order order = fy_order_by_kind(nest, form->steps_along_row);
    fy_permute_nest(nest, &order);
    form->positions_ascend = fy_positions_ascend(nest, program);
    while (form->inner_axes < nest->rank &&
           nest->is_reduced[form->inner_axes] == nest->is_reduced[0])
        form->inner_axes++;
    fy_choose_groups(form, program, nest, choose_width(nest, is_large), 1);
    fy_set_array_arguments(plan, nest, 1);

    int64_t counts[2] = {1, 1};
    for (int a = 0; a < nest->rank; a++) {
        grid->radix[a] = fy_radix_of(a ? nest->n[a] : fy_ceil_div(nest->n[0], form->width));
        counts[nest->is_reduced[a]] *= grid->radix[a].length;
    }
    grid->row_length = nest->n[0];
    grid->count = (double)count;
    grid->results = fy_radix_of(counts[false]);
    share_out(&plan->launch[0], form, counts[true]);
    if (grid->splits > 1) plan_joining(plan);
}
