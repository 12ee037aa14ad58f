/* Shares a formula's pieces among the threads, and folds those of a reduction. */
#include "backend/cpu/compute.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/memory.h"
#include "backend/cpu/move.h"
#include "backend/cpu/pieces.h"
#include "formula/folds.h"
#include "system/shortage.h"

typedef struct {
    const fy_computation *computation;
    const fy_pieces_plan *plan;
    const fy_fold_loops *fold; /* null if there is none */
    int64_t value_bytes;
    char *threads_memory, *splits_memory;
    int64_t evaluator_bytes, thread_bytes, partials_bytes;
    _Atomic int64_t next_task;
} job;

/* Room for a partial result, or for a batch of them, for each kept element of a piece. */
static int64_t partials_bytes(const fy_pieces_plan *plan, bool has_batches) {
    const int64_t count = plan->kept_elements * (has_batches ? FY_BATCH : 1);
    return 2 * fy_round_up(count * FY_MAX_ELEMENT, FY_CPU_LINE_BYTES);
}

static fy_partials partials_in(char *memory, int64_t bytes) {
    return (fy_partials){memory, memory + bytes / 2};
}

static fy_partials advanced(const job *j, fy_partials partials, int64_t count) {
    return (fy_partials){partials.values + count * j->value_bytes,
                         partials.extras ? partials.extras + count * j->fold->extra_bytes : NULL};
}

static fy_partials partials_of_split(const job *j, int64_t box, int64_t split) {
    return partials_in(j->splits_memory + (box * j->plan->splits + split) * j->partials_bytes,
                       j->partials_bytes);
}

static void store_totals(const job *j, const fy_evaluator *evaluator, fy_partials results,
                         int64_t kept, char *totals) {
    const fy_program *program = j->computation->program;
    ferry_dtype dtype = fy_finds_position(program->fold) ? FERRY_I64 : fy_last_type(program);
    j->fold->finish(totals, results, kept);
    if (program->is_mean) {
        const ferry_dtype real = fy_total_type(program);
        const double count = (double)fy_nest_count(&j->computation->nest, true);
        double *means = (double *)results.values;
        fy_cpu_converter(FERRY_F64, dtype == real ? FERRY_F64 : dtype)((char *)means, totals,
                                                                       kept * fy_size(real) / 8);
        for (int64_t i = 0; i < kept * fy_size(real) / 8; i++)
            means[i] = fy_mean_F64(means[i], count);
        totals = results.values;
        dtype = real;
    }
    fy_store_piece(evaluator, (fy_values){totals, false}, dtype);
}

static void fold_piece(const job *j, fy_evaluator *evaluator, fy_partials running, int64_t kept,
                       int64_t reduced) {
    const fy_program *program = j->computation->program;
    const fy_partials elements = fy_evaluate_for_fold(evaluator, kept * reduced);
    if (!j->plan->folds_rows) j->fold->join(running, kept, elements, kept * reduced);
    for (int64_t k = 0; k < kept && j->plan->folds_rows; k++) {
        const fy_partials row = advanced(j, elements, k * reduced);
        if (j->plan->searches_rows)
            FY_BEST_BUILD(formula_loops)
                ->search[program->fold][fy_last_type(program)](advanced(j, running, k), row.values,
                                                               reduced, evaluator->origin[0]);
        else
            j->fold->join(advanced(j, running, k * FY_BATCH), FY_BATCH, row, reduced);
    }
}

/* `memory` has room for the results, and then for a batch of each. */
static void reduce_box(const job *j, fy_evaluator *evaluator, int64_t box, int64_t split,
                       char *memory) {
    const fy_pieces_plan *plan = j->plan;
    const int64_t kept = fy_go_to_box(evaluator, false, box);
    const fy_partials results = plan->splits > 1 ? partials_of_split(j, box, split)
                                                 : partials_in(memory, j->partials_bytes);
    const fy_partials batches =
        partials_in(memory + j->partials_bytes, partials_bytes(plan, plan->folds_rows));
    const bool has_batches = plan->folds_rows && !plan->searches_rows;
    const fy_partials running = has_batches ? batches : results;
    j->fold->start(running, has_batches ? kept * FY_BATCH : kept);
    const int64_t share = fy_ceil_div(plan->reduced_boxes, plan->splits);
    for (int64_t i = split * share; i < fy_min((split + 1) * share, plan->reduced_boxes); i++)
        fold_piece(j, evaluator, running, kept, fy_go_to_box(evaluator, true, i));
    if (has_batches) j->fold->collapse(results, batches, kept);
    if (plan->splits == 1) store_totals(j, evaluator, results, kept, batches.values);
}

static void work(void *context, int64_t thread) {
    job *j = context;
    const fy_pieces_plan *plan = j->plan;
    char *memory = j->threads_memory + thread * j->thread_bytes;
    fy_evaluator evaluator = fy_make_evaluator(j->computation, plan, memory);
    for (int64_t task; (task = j->next_task++) < plan->tasks;) {
        const int64_t first = task / plan->splits * plan->kept_per_task;
        for (int64_t box = first; box < fy_min(first + plan->kept_per_task, plan->kept_boxes);
             box++)
            if (j->fold)
                reduce_box(j, &evaluator, box, task % plan->splits, memory + j->evaluator_bytes);
            else
                fy_compute_piece(&evaluator, fy_go_to_box(&evaluator, false, box));
    }
}

static void join_splits(const job *j) {
    fy_evaluator evaluator = fy_make_evaluator(j->computation, j->plan, j->threads_memory);
    for (int64_t box = 0; box < j->plan->kept_boxes; box++) {
        const int64_t kept = fy_go_to_box(&evaluator, false, box);
        const fy_partials results = partials_of_split(j, box, 0);
        for (int64_t split = 1; split < j->plan->splits; split++)
            j->fold->join(results, kept, partials_of_split(j, box, split), kept);
        store_totals(j, &evaluator, results, kept, j->threads_memory + j->evaluator_bytes);
    }
}

static ferry_status run(const fy_computation *computation, const fy_pieces_plan *plan) {
    const fy_program *program = computation->program;
    job j = {.computation = computation,
             .plan = plan,
             .value_bytes = fy_size(fy_last_type(program)),
             .evaluator_bytes = fy_evaluator_bytes(program, plan),
             .partials_bytes = partials_bytes(plan, false)};
    j.thread_bytes = j.evaluator_bytes;
    if (program->fold != FY_NO_FOLD) {
        j.fold = &FY_BEST_BUILD(formula_loops)->fold[program->fold][fy_last_type(program)];
        j.thread_bytes += j.partials_bytes + partials_bytes(plan, plan->folds_rows);
    }
    const int64_t threads = fy_min(fy_thread_count(), plan->tasks);
    const int64_t kept_partials = plan->splits > 1 ? plan->kept_boxes * plan->splits : 0;
    FY_TRY(FY_RECLAIMING(fy_allocate_host(
        threads * j.thread_bytes + kept_partials * j.partials_bytes, &j.threads_memory)));
    j.splits_memory = j.threads_memory + threads * j.thread_bytes;
    fy_run_in_parallel(work, &j, threads);
    if (j.fold && plan->splits > 1) join_splits(&j);
    free(j.threads_memory);
    return FERRY_OK;
}

ferry_status fy_cpu_compute(fy_queue queue, fy_computation *computation) {
    char *memory = NULL;
    FY_TRY(FY_RECLAIMING(fy_allocate_host(sizeof(fy_pieces_plan), &memory)));
    fy_pieces_plan *plan = (fy_pieces_plan *)memory;
    fy_plan_pieces(plan, computation->program, &computation->nest);
    const ferry_status status = run(computation, plan);
    free(memory);
    return status;
}
