/* ferry_compute: its checks, and the choice between one piece and blocks. */
#include "verbs/compute.h"

#include <math.h>
#include <string.h>

#include "blocks/job.h"
#include "runtime/arguments.h"
#include "runtime/scratch.h"
#include "verbs/evaluate.h"
#include "verbs/operands.h"
#include "verbs/verbs.h"

typedef struct {
    fy_formula formula;
    fy_evaluation evaluation;
} job;

static ferry_status evaluate(fy_evaluation *e, fy_queue queue, ferry_place processor,
                             bool prefers_blocks, bool has_store) {
    bool is_done = false;
    if (prefers_blocks) FY_TRY(fy_evaluate_in_blocks(e, queue, processor, has_store, &is_done));
    if (is_done) return FERRY_OK;
    const ferry_status status = fy_evaluate_whole(e, queue, processor);
    return e->lacks_room ? fy_evaluate_in_blocks(e, queue, processor, true, &is_done) : status;
}

static fy_evaluation *give_views(job *j, const ferry_view *dst, const ferry_operand *operands) {
    fy_evaluation *e = &j->evaluation;
    const fy_program *program = e->program = &j->formula.program;
    memset(e->origin, 0, sizeof e->origin);
    e->given[0] = dst;
    for (int i = 1; i < program->arrays; i++) {
        const fy_source *source = &program->source[i];
        e->given[i] = source->origin == FY_FROM_OPERAND ? &operands[source->which].view : NULL;
    }
    return e;
}

static ferry_status run(job *j, ferry_place processor, const ferry_view *dst,
                        const ferry_operand *operands, ferry_stream stream) {
    fy_evaluation *e = give_views(j, dst, operands);
    const ferry_view *views[FY_MOST_ARRAYS];
    const int count = fy_list_given(e, views);
    ferry_place places[1 + FY_MOST_ARRAYS] = {processor};
    bool has_store = false;
    for (int i = 0; i < count; i++) {
        places[1 + i] = views[i]->place;
        has_store |= fy_is_stored(views[i]);
    }
    fy_queue queue;
    FY_TRY(fy_begin_verb_in_primary(&queue, places, 1 + count, stream));
    const bool prefers_blocks = fy_prefers_blocks(views, count, processor, stream);
    return fy_end_verb(queue, evaluate(e, queue, processor, prefers_blocks, has_store));
}

/* dst has elements, but an axis that is reduced has none. */
static ferry_status reduce_nothing(const fy_syntax *syntax, const ferry_view *dst,
                                   ferry_stream stream) {
    const fy_reduction reduction = syntax->reduction;
    if (reduction != FY_REDUCE_SUM && reduction != FY_REDUCE_MEAN && reduction != FY_REDUCE_ANY &&
        reduction != FY_REDUCE_ALL)
        return fy_fail_at(syntax, syntax->reduction_token, FERRY_SHAPE_MISMATCH,
                          "has no value along an axis of length 0");
    return fy_fill_verb(dst, reduction == FY_REDUCE_MEAN ? (double)NAN : reduction == FY_REDUCE_ALL,
                        stream);
}

static ferry_status find_shape(job *j, const ferry_view *dst, const ferry_operand *operands) {
    const fy_syntax *syntax = &j->formula.syntax;
    j->evaluation.shape = dst->shape;
    FY_TRY(fy_broadcast_operands(&j->evaluation.shape, syntax, operands, true));
    bool is_stretched = j->evaluation.shape.rank != dst->shape.rank;
    for (int a = 0; a < dst->shape.rank; a++)
        is_stretched |= j->evaluation.shape.dim[a] != dst->shape.dim[a];
    if (!is_stretched || syntax->reduction != FY_NO_REDUCTION) return FERRY_OK;
    return FY_FAIL(FERRY_SHAPE_MISMATCH,
                   "dst has shape %s, but the formula has %s and no reduction",
                   fy_shape_text(&dst->shape).text, fy_shape_text(&j->evaluation.shape).text);
}

static ferry_status check_and_run(job *j, const ferry_view *dst, const char *text,
                                  const ferry_operand *operands, int count, ferry_place place,
                                  ferry_stream stream) {
    const fy_syntax *syntax = &j->formula.syntax;
    if (dst->status != FERRY_OK) return fy_replay_failure(dst, "dst");
    FY_TRY(fy_read_formula(&j->formula.syntax, text, operands, count));
    FY_TRY(fy_check_destination(dst));
    FY_TRY(find_shape(j, dst, operands));
    FY_TRY(fy_make_program(&j->formula, operands, j->evaluation.shape.rank, dst->dtype));
    if (place == FERRY_AUTO)
        place = fy_is_gpu(dst->place) ? dst->place : fy_place_of_operands(syntax, operands);
    FY_TRY(fy_resolve_place(&place));
    if (fy_count(&dst->shape) == 0) return FERRY_OK;
    if (fy_count(&j->evaluation.shape) == 0) return reduce_nothing(syntax, dst, stream);
    return run(j, fy_processor_of(place), dst, operands, stream);
}

ferry_status ferry_compute(ferry_view dst, const char *formula, const ferry_operand *operands,
                           int count, const ferry_compute_options *options, ferry_stream stream) {
    static const ferry_compute_options defaults;
    fy_name_call(__func__);
    if (!options) options = &defaults;
    FY_TRY(fy_check_reserved(options->reserved));
    FY_TRY(fy_check_place(options->place, "options.place"));
    const fy_queue host = {FERRY_HOST, NULL};
    char *memory = NULL;
    FY_TRY(fy_allocate_scratch(host, sizeof(job), &memory));
    const ferry_status status =
        check_and_run((job *)memory, &dst, formula, operands, count, options->place, stream);
    fy_free_scratch(host, memory);
    return status;
}

static ferry_status compute_step(job *j, fy_queue queue, const ferry_view *dst, const char *text,
                                 const ferry_operand *operands, int count) {
    FY_TRY(fy_parse(&j->formula.syntax, text, operands, count));
    FY_TRY(find_shape(j, dst, operands));
    FY_TRY(fy_make_program(&j->formula, operands, j->evaluation.shape.rank, dst->dtype));
    return fy_evaluate_whole(give_views(j, dst, operands), queue, queue.place);
}

ferry_status fy_compute(fy_queue queue, const ferry_view *dst, const char *formula,
                        const ferry_operand *operands, int count) {
    const fy_queue host = {FERRY_HOST, NULL};
    char *memory = NULL;
    FY_TRY(fy_allocate_scratch(host, sizeof(job), &memory));
    const ferry_status status = compute_step((job *)memory, queue, dst, formula, operands, count);
    fy_free_scratch(host, memory);
    return status;
}
