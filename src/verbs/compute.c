/* ferry_compute. An array that the processor cannot use as it is gets a stand-in in scratch. So
 * does dst, where writing it would change an operand that is still to be read. */
#include <math.h>
#include <string.h>

#include "runtime/arguments.h"
#include "runtime/scratch.h"
#include "verbs/operands.h"
#include "verbs/verbs.h"

typedef struct {
    fy_formula formula;
    ferry_shape shape; /* of the elements that are evaluated */
    fy_workspace space;
    fy_computation computation;

    /* For each of the program's arrays: the caller's view or null, and the view that is used. */
    const ferry_view *given[FY_MOST_ARRAYS];
    ferry_view used[FY_MOST_ARRAYS];
} job;

/* As cudaMalloc gives. */
enum { STAND_IN_ALIGNMENT = 256 };

static bool is_same_array(const ferry_view *a, const ferry_view *b) {
    bool is_same = a->data == b->data && a->dtype == b->dtype && a->shape.rank == b->shape.rank;
    for (int axis = 0; is_same && axis < a->shape.rank; axis++)
        is_same = a->shape.dim[axis] == b->shape.dim[axis] &&
                  (a->shape.dim[axis] == 1 || a->stride[axis] == b->stride[axis]);
    return is_same;
}

static bool is_usable(const job *j, int array) {
    const ferry_view *view = j->given[array];
    return fy_is_usable(&j->space, view, (fy_needs){.dtype = view->dtype});
}

/* A bit for each array that needs a stand-in. The nest is that of the caller's views. */
static uint64_t choose_stand_ins(const job *j) {
    const fy_program *program = &j->formula.program;
    const bool reduces = program->fold != FY_NO_FOLD;
    const fy_range written = fy_view_range(j->given[0]);
    uint64_t chosen = !is_usable(j, 0);
    for (int i = 1; i < program->arrays; i++) {
        if (!j->given[i]) continue;
        /* A GPU's reductions have no tiles, and a transposing copy beats reading across rows. */
        if (!is_usable(j, i) || (reduces && fy_is_gpu(j->space.queue.place) &&
                                 fy_is_transposed(&j->computation.nest, i)))
            chosen |= (uint64_t)1 << i;
        else if (fy_ranges_meet(written, fy_view_range(j->given[i])))
            chosen |= reduces || !is_same_array(j->given[0], j->given[i]);
    }
    return chosen;
}

/* Each element once. */
static ferry_view without_repeats(ferry_view view) {
    for (int a = 0; a < view.shape.rank; a++)
        if (view.stride[a] == 0) view.shape.dim[a] = 1;
    return view;
}

static int64_t stand_in_bytes(const ferry_view *given) {
    const ferry_view distinct = without_repeats(*given);
    return fy_round_up(fy_count(&distinct.shape) * fy_size(given->dtype), STAND_IN_ALIGNMENT);
}

/* The stand-ins take the order of the lead array, and the copies transpose on the way. */
static ferry_status make_stand_ins(job *j, uint64_t chosen) {
    const fy_order lead = fy_memory_order(j->given[j->computation.nest.lead]);
    const bool lead_has_axes = j->given[j->computation.nest.lead]->shape.rank > 0;
    int64_t bytes = 0;
    for (int i = 0; chosen >> i; i++) bytes += chosen >> i & 1 ? stand_in_bytes(j->given[i]) : 0;
    char *memory = NULL;
    FY_TRY(fy_take_scratch(&j->space, bytes, &memory));
    for (int i = 0; chosen >> i; i++) {
        if (!(chosen >> i & 1)) continue;
        const ferry_view distinct = without_repeats(*j->given[i]);
        const fy_needs needs = {.dtype = distinct.dtype, .order = lead_has_axes ? &lead : NULL};
        j->used[i] = fy_stand_in_at(&j->space, memory, distinct.shape, needs);
        if (i > 0) FY_TRY(fy_copy(j->space.queue, &j->used[i], &distinct));
        memory += stand_in_bytes(j->given[i]);
    }
    return FERRY_OK;
}

static ferry_status compute(job *j) {
    const fy_program *program = j->computation.program = &j->formula.program;
    fy_make_nest(&j->computation.nest, program, &j->shape, j->used);
    const uint64_t chosen = choose_stand_ins(j);
    if (chosen) {
        FY_TRY(make_stand_ins(j, chosen));
        fy_make_nest(&j->computation.nest, program, &j->shape, j->used);
    }
    FY_TRY(j->space.backend->compute(j->space.queue, &j->computation));
    return chosen & 1 ? fy_copy(j->space.queue, j->given[0], &j->used[0]) : FERRY_OK;
}

static ferry_status run(job *j, ferry_place place, const ferry_view *dst,
                        const ferry_operand *operands, ferry_stream stream) {
    const fy_program *program = &j->formula.program;
    const ferry_view *views[FY_MOST_ARRAYS];
    ferry_place places[1 + FY_MOST_ARRAYS] = {place};
    int count = 0;
    for (int i = 0; i < program->arrays; i++) {
        const fy_source *source = &program->source[i];
        j->given[i] = i == 0                              ? dst
                      : source->origin == FY_FROM_OPERAND ? &operands[source->which].view
                                                          : NULL;
        if (!j->given[i]) continue;
        j->used[i] = *j->given[i];
        views[count++] = j->given[i];
        places[count] = j->given[i]->place;
    }
    fy_queue queue;
    FY_TRY(fy_begin_verb_in_primary(&queue, places, 1 + count, stream));
    const ferry_status status = fy_open_workspace(&j->space, queue, place, views, count);
    return fy_end_verb(queue,
                       status == FERRY_OK ? fy_close_workspace(&j->space, compute(j)) : status);
}

/* dst has elements, but an axis that is reduced has none. */
static ferry_status reduce_nothing(const fy_syntax *syntax, const ferry_view *dst,
                                   ferry_stream stream) {
    const fy_reduction reduction = syntax->reduction;
    if (reduction != FY_REDUCE_SUM && reduction != FY_REDUCE_MEAN && reduction != FY_REDUCE_ANY &&
        reduction != FY_REDUCE_ALL)
        return fy_fail_at(syntax, syntax->reduction_token, FERRY_SHAPE_MISMATCH,
                          "has no value along an axis of length 0");
    const fy_element value = fy_element_of(
        reduction == FY_REDUCE_MEAN ? (double)NAN : reduction == FY_REDUCE_ALL, dst->dtype);
    fy_queue queue;
    FY_TRY(fy_begin_verb(&queue, &dst->place, 1, stream));
    return fy_end_verb(queue, fy_fill(queue, dst, &value));
}

static ferry_status find_shape(job *j, const ferry_view *dst, const ferry_operand *operands) {
    const fy_syntax *syntax = &j->formula.syntax;
    j->shape = dst->shape;
    FY_TRY(fy_broadcast_operands(&j->shape, syntax, operands, true));
    bool is_stretched = j->shape.rank != dst->shape.rank;
    for (int a = 0; a < dst->shape.rank; a++) is_stretched |= j->shape.dim[a] != dst->shape.dim[a];
    if (!is_stretched || syntax->reduction != FY_NO_REDUCTION) return FERRY_OK;
    return FY_FAIL(FERRY_SHAPE_MISMATCH,
                   "dst has shape %s, but the formula has %s and no reduction",
                   fy_shape_text(&dst->shape).text, fy_shape_text(&j->shape).text);
}

static ferry_status check_and_run(job *j, const ferry_view *dst, const char *text,
                                  const ferry_operand *operands, int count, ferry_place place,
                                  ferry_stream stream) {
    const fy_syntax *syntax = &j->formula.syntax;
    if (dst->status != FERRY_OK) return fy_replay_failure(dst, "dst");
    FY_TRY(fy_read_formula(&j->formula.syntax, text, operands, count));
    FY_TRY(fy_check_destination(dst));
    FY_TRY(find_shape(j, dst, operands));
    FY_TRY(fy_make_program(&j->formula, operands, j->shape.rank, dst->dtype));
    if (place == FERRY_AUTO)
        place = fy_is_gpu(dst->place) ? dst->place : fy_place_of_operands(syntax, operands);
    FY_TRY(fy_resolve_place(&place));
    if (fy_count(&dst->shape) == 0) return FERRY_OK;
    if (fy_count(&j->shape) == 0) return reduce_nothing(syntax, dst, stream);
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
