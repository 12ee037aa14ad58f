#include "plan/formula_pieces.h"

#include "plan/local.h"

/* Dense operands are read where they lie, so about half of this is used, and fits the L1 data
 * cache. A transposed operand needs long runs in two orders, which only L2 has room for. */
enum { REGISTERS_BYTES = 64 * FY_KIB, TILED_REGISTERS_BYTES = 256 * FY_KIB };

/* A smaller piece spends more on calling each step's loop than it saves in the cache. */
enum { LEAST_ELEMENTS = 512 };

/* A smaller task does not repay its trip through the pool. */
enum { LEAST_TASK_ELEMENTS = 1 << 15 };

/* Enough to even out the loads of 32 threads. */
enum { AMPLE_TASKS = 128 };

/* A step's result never shares a register with its arguments, since a conversion changes size. */
static void assign_registers(fy_pieces_plan *plan, const fy_program *program) {
    int16_t idle[FY_MOST_STEPS];
    int idle_count = 0;
    for (int i = 0; i < program->steps; i++)
        for (int k = 0; k < fy_count_arguments(&program->step[i]); k++)
            plan->last_use[program->step[i].argument[k]] = (int16_t)i;
    plan->registers = 0;
    for (int i = 0; i < program->steps; i++) {
        const fy_step *step = &program->step[i];
        if (step->kind == FY_STEP_NUMBER) continue;
        plan->register_of[i] = (int16_t)(idle_count ? idle[--idle_count] : plan->registers++);
        for (int k = 0; k < fy_count_arguments(step); k++) {
            const int16_t used = step->argument[k];
            if (plan->last_use[used] != i || program->step[used].kind == FY_STEP_NUMBER) continue;
            idle[idle_count++] = plan->register_of[used];
            plan->last_use[used] = -1;
        }
    }
}

static int64_t extent_of_kind(const fy_pieces_plan *plan, const fy_nest *nest, bool is_reduced) {
    int64_t elements = 1;
    for (int a = 0; a < nest->rank; a++)
        if (nest->is_reduced[a] == is_reduced) elements *= plan->extent[a];
    return elements;
}

/* Folding a row ends in joining a batch of partial results, which only a long row repays. */
static void order_axes(fy_pieces_plan *plan, fy_nest *nest) {
    const bool has_long_rows =
        nest->is_reduced[0] && extent_of_kind(plan, nest, true) >= 8 * (int64_t)FY_BATCH;
    plan->kept_elements = extent_of_kind(plan, nest, false);
    plan->folds_rows = has_long_rows || plan->kept_elements < FY_BATCH;
    int64_t extent[FERRY_MAX_RANK];
    const fy_order order = fy_order_by_kind(nest, plan->folds_rows);
    for (int a = 0; a < nest->rank; a++) extent[a] = plan->extent[order.axis[a]];
    for (int a = 0; a < nest->rank; a++) plan->extent[a] = extent[a];
    fy_permute_nest(nest, &order);
}

static void share_out(fy_pieces_plan *plan, const fy_nest *nest) {
    int64_t boxes[2] = {1, 1};
    for (int a = 0; a < nest->rank; a++) {
        plan->count[a] = fy_ceil_div(nest->n[a], plan->extent[a]);
        boxes[nest->is_reduced[a]] *= plan->count[a];
    }
    plan->kept_boxes = boxes[false];
    plan->reduced_boxes = boxes[true];
    const int64_t least_pieces = fy_ceil_div(LEAST_TASK_ELEMENTS, plan->elements);
    plan->splits =
        fy_max(fy_min(AMPLE_TASKS / plan->kept_boxes, plan->reduced_boxes / least_pieces), 1);
    /* Long tasks keep the hardware's prefetcher going, and each thread on pages of its own. */
    plan->kept_per_task =
        fy_max(fy_ceil_div(least_pieces, plan->reduced_boxes), plan->kept_boxes / AMPLE_TASKS);
    plan->tasks = fy_ceil_div(plan->kept_boxes, plan->kept_per_task) * plan->splits;
}

void fy_plan_pieces(fy_pieces_plan *plan, const fy_program *program, fy_nest *nest) {
    assign_registers(plan, program);
    int64_t widest = fy_finds_position(program->fold) ? fy_size(FERRY_I64) : 1;
    for (int i = 0; i < program->steps; i++)
        widest = fy_max(widest, fy_size(program->step[i].dtype));
    uint64_t orders = (uint64_t)1 << nest->lead;
    for (int i = 1; i < nest->arrays; i++) orders |= (uint64_t)fy_is_transposed(nest, i) << i;
    const int64_t room = orders & (orders - 1) ? TILED_REGISTERS_BYTES : REGISTERS_BYTES;
    fy_shape_box(nest, orders, fy_max(room / widest / fy_max(plan->registers, 2), LEAST_ELEMENTS),
                 plan->extent);
    order_axes(plan, nest);
    plan->searches_rows = plan->folds_rows && fy_positions_ascend(nest, program) &&
                          nest->is_reduced[0] && nest->n[0] == fy_nest_count(nest, true);
    plan->elements = fy_round_up(plan->kept_elements * extent_of_kind(plan, nest, true), FY_BATCH);
    /* The extra line keeps the registers out of each other's cache sets. */
    plan->register_bytes =
        fy_round_up(plan->elements * widest, FY_CPU_LINE_BYTES) + FY_CPU_LINE_BYTES;
    share_out(plan, nest);
}
