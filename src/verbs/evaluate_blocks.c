/* A formula in blocks. A reduction either keeps its reduced axes whole, or cuts them and folds the
 * blocks' partial results into totals on the host. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "blocks/copy.h"
#include "blocks/totals.h"
#include "runtime/cache.h"
#include "runtime/stores.h"
#include "system/shortage.h"
#include "verbs/evaluate.h"

typedef struct {
    const fy_evaluation *whole;
    fy_block_call *call;
    ferry_view dst;    /* with the rank of the elements */
    uint64_t unusable; /* by the program's arrays */
    fy_order order;
    fy_region part; /* of the elements, which the job in hand covers */
    fy_evaluation block;
    fy_totals totals;
    fy_program partial, extreme; /* for totals: with no mean, and with no position either */
} job;

static ferry_status evaluate(job *j, const fy_program *program, fy_queue queue,
                             const ferry_view *dst, const ferry_view *views,
                             const fy_region *block) {
    fy_evaluation *e = &j->block;
    e->program = program;
    e->shape = block->shape;
    for (int a = 0; a < e->shape.rank; a++) e->origin[a] = j->part.origin[a] + block->origin[a];
    e->given[0] = dst;
    for (int i = 1; i < program->arrays; i++) e->given[i] = j->whole->given[i] ? ++views : NULL;
    return fy_evaluate_whole(e, queue, queue.place);
}

static ferry_status compute_block(fy_queue queue, const ferry_view *views, const fy_region *block,
                                  void *context) {
    job *j = context;
    return evaluate(j, j->whole->program, queue, views, views, block);
}

/* The CPU has its one position at once, and so needs no second pass to find the value there. */
static ferry_status evaluate_at(job *j, fy_queue queue, const ferry_view *dst,
                                const ferry_view *views, const fy_region *block, int64_t position) {
    fy_region point = *block;
    ferry_view elements[FY_MOST_BLOCK_ARRAYS];
    memcpy(elements, views, (size_t)j->call->job.arrays * sizeof *views);
    for (int a = point.shape.rank - 1; a >= 0; position /= block->shape.dim[a--]) {
        const int64_t at = position % block->shape.dim[a];
        point.origin[a] += at;
        point.shape.dim[a] = 1;
        for (int i = 1; i < j->call->job.arrays; i++)
            if (elements[i].shape.dim[a] > 1) fy_narrow(&elements[i], a, at, 1, 1);
    }
    return evaluate(j, &j->extreme, queue, dst, elements, &point);
}

static ferry_status reduce_block(fy_queue queue, const ferry_view *views, const fy_region *block,
                                 void *context) {
    job *j = context;
    if (!fy_finds_position(j->partial.fold))
        return evaluate(j, &j->partial, queue, views, views, block);
    ferry_view extremes = views[0], positions = views[0];
    extremes.dtype = fy_last_type(&j->extreme);
    positions.dtype = FERRY_I64;
    positions.data = (char *)positions.data + sizeof(int64_t);
    FY_TRY(evaluate(j, &j->partial, queue, &positions, views, block));
    if (fy_is_gpu(queue.place) || fy_count(&positions.shape) > 1)
        return evaluate(j, &j->extreme, queue, &extremes, views, block);
    return evaluate_at(j, queue, &extremes, views, block, *(const int64_t *)positions.data);
}

static void collect(const ferry_view *partials, const fy_region *block, void *context) {
    fy_fold_block(&((const job *)context)->totals, partials, block);
}

/* An axis of length 1 stretches, and so is not cut. */
static ferry_view part_of(const job *j, const ferry_view *view) {
    ferry_view part = *view;
    for (int a = 0; a < view->shape.rank; a++)
        if (view->shape.dim[a] > 1) fy_narrow(&part, a, j->part.origin[a], j->part.shape.dim[a], 1);
    return part;
}

static fy_block_job *define_job(job *j, const ferry_view *dst, bool is_dst_usable) {
    fy_block_job *made = fy_new_job(j->call, dst);
    made->space = j->part.shape;
    made->order = j->order;
    made->unbuffered = is_dst_usable;
    made->stage_keeps_sources = true;
    made->context = j;
    for (int i = 1; i < j->whole->program->arrays; i++) {
        if (!j->whole->given[i]) continue;
        const ferry_view lined_up = fy_with_rank(j->whole->given[i], made->space.rank);
        const ferry_view distinct = fy_without_repeats(lined_up);
        made->unbuffered |= (~j->unusable >> i & 1) << made->arrays;
        made->view[made->arrays++] = part_of(j, &distinct);
    }
    fy_bound_for_progress(j->call, 1);
    return made;
}

static void define_with_whole_axes(job *j) {
    fy_block_job *made = define_job(j, &j->dst, !(j->unusable & 1));
    made->stage = compute_block;
    for (int a = 0; a < made->space.rank; a++)
        made->is_whole[a] = j->dst.shape.dim[a] != made->space.dim[a];
}

static void define_with_totals(job *j) {
    const ferry_view partials = fy_dense_view(NULL, fy_partial_type(&j->partial),
                                              part_of(j, &j->dst).shape, &j->order, FERRY_HOST);
    fy_block_job *made = define_job(j, &partials, false);
    made->stage = reduce_block;
    made->collect = collect;
}

static ferry_status reduce_part(job *j, char *records, double share) {
    const ferry_view dst = part_of(j, &j->dst);
    fy_start_totals(&j->totals, j->whole->program, &j->part.shape, &dst.shape, &j->order, records);
    define_with_totals(j);
    const double stored_share = (double)fy_count(&dst.shape) / (double)fy_count(&j->part.shape) / 2;
    FY_TRY(fy_run_job(j->call, share * (1 - stored_share)));
    FY_TRY(fy_combine_totals(&j->totals, j->call->team));
    const ferry_view results = fy_finish_totals(&j->totals);
    return fy_copy_blocks(j->call, &dst, &results, share * stored_share);
}

/* Cuts dst into parts whose totals take at most half of the host's memory. */
static ferry_status plan_parts(job *j, fy_block_grid *parts) {
    const int64_t most = j->call->memory.host_bytes / 2 / fy_record_bytes(&j->partial);
    *parts = (fy_block_grid){.space = j->dst.shape, .order = j->order};
    for (int a = 0; a < parts->space.rank; a++) parts->extent[a] = parts->space.dim[a];
    if (fy_count(&j->dst.shape) <= most) return FERRY_OK;
    for (int i = 1; i < j->whole->program->arrays; i++)
        if (j->whole->given[i] && fy_views_meet(&j->dst, j->whole->given[i]))
            return FY_FAIL(FERRY_NO_MEMORY,
                           "dst overlaps an operand, and a temporary for it does not fit");
    fy_block_job *cut = fy_new_job(j->call, &j->dst);
    cut->unbuffered = 1;
    cut->most_elements = fy_max(most, 1);
    FY_TRY(fy_plan_job(j->call));
    *parts = j->call->plan.grid;
    return FERRY_OK;
}

static void choose_part(job *j, const fy_region *kept) {
    j->part = *kept;
    for (int a = 0; a < kept->shape.rank; a++)
        if (j->dst.shape.dim[a] == 1) j->part.shape.dim[a] = j->whole->shape.dim[a];
}

/* Plans, and with `runs` also runs, the reduction through totals. */
static ferry_status use_totals(job *j, bool runs, double *cost) {
    fy_block_grid parts;
    FY_TRY(plan_parts(j, &parts));
    const int64_t count = fy_count_blocks(&parts);
    fy_region kept = fy_largest_block(&parts);
    const int64_t bytes = fy_count(&kept.shape) * fy_record_bytes(&j->partial);
    j->call->memory.host_bytes -= bytes;
    choose_part(j, &kept);
    define_with_totals(j);
    ferry_status status = fy_plan_job(j->call);
    if (status == FERRY_OK) *cost = (double)count * (j->call->plan.cost + 2 * (double)bytes);
    fy_segment *records = NULL;
    if (status == FERRY_OK && runs) status = fy_take_working_segment(FERRY_HOST, bytes, &records);
    for (int64_t i = 0; i < count && records && status == FERRY_OK; i++) {
        kept = fy_block_at(&parts, i);
        choose_part(j, &kept);
        status = reduce_part(j, records->memory, 1 / (double)count);
    }
    if (records) fy_return_segment(records);
    j->call->memory.host_bytes += bytes;
    return status;
}

static void make_partial_programs(job *j) {
    j->partial = *j->whole->program;
    j->partial.is_mean = false;
    if (!fy_finds_position(j->partial.fold)) return;
    j->extreme = j->partial;
    j->extreme.fold = j->partial.fold == FY_FOLD_ARGMIN ? FY_FOLD_MIN : FY_FOLD_MAX;
    j->extreme.arrays--;
}

static ferry_status plan_and_run(job *j, bool is_needed, bool *is_done) {
    fy_block_call *call = j->call;
    const bool reduces = j->whole->program->fold != FY_NO_FOLD;
    double totals_cost = INFINITY;
    ferry_status with_totals = FERRY_NO_MEMORY;
    if (reduces) {
        make_partial_programs(j);
        with_totals = use_totals(j, false, &totals_cost);
    }
    /* Only through totals does every rank get all of a dst in memory. */
    if (reduces && call->team && !fy_is_stored(&j->dst))
        return with_totals == FERRY_OK ? use_totals(j, true, &totals_cost) : with_totals;
    j->part = (fy_region){.shape = j->whole->shape};
    define_with_whole_axes(j);
    const ferry_status status = fy_plan_job(call);
    if (with_totals == FERRY_OK && (status != FERRY_OK || totals_cost < call->plan.cost))
        return use_totals(j, true, &totals_cost);
    *is_done = is_needed || (status == FERRY_OK && call->plan.blocks > 1);
    if (!*is_done) return FERRY_OK;
    return status == FERRY_OK ? fy_run_job(call, 1) : status;
}

ferry_status fy_evaluate_in_blocks(fy_evaluation *whole, fy_queue queue, ferry_place processor,
                                   bool is_needed, bool *is_done) {
    *is_done = true;
    const int rank = whole->shape.rank;
    bool may_share = false;
    for (int i = 1; i < whole->program->arrays && whole->program->fold != FY_NO_FOLD; i++)
        may_share |= whole->given[i] && fy_is_stored(whole->given[i]);
    if (fy_is_stored(whole->given[0])) may_share = fy_is_shared(whole->given[0]);
    fy_block_call *call = NULL;
    FY_TRY(fy_begin_blocks(&call, queue, &(fy_processors){1, {processor}}, may_share));
    job *j = fy_calloc(sizeof *j);
    if (!j) return fy_end_blocks(call, FY_FAIL(FERRY_NO_MEMORY, "no memory to plan the blocks"));
    j->whole = whole;
    j->call = call;
    j->dst = fy_with_rank(whole->given[0], rank);
    j->unusable = fy_find_unusable(whole, processor);
    const ferry_view lead =
        fy_without_repeats(fy_with_rank(whole->given[whole->computation.nest.lead], rank));
    j->order = fy_memory_order(&lead);
    const ferry_status status = plan_and_run(j, is_needed, is_done);
    free(j);
    return fy_end_blocks(call, status);
}
