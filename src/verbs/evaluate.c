/* An array that the processor cannot use as it is gets a stand-in in scratch. So does dst, where
 * writing it would change an operand that is still to be read. */
#include "verbs/evaluate.h"

#include "plan/blocks.h"
#include "runtime/limit.h"

/* As cudaMalloc gives. */

int fy_list_given(const fy_evaluation *e, const ferry_view **views) {
    int count = 0;
    for (int i = 0; i < e->program->arrays; i++)
        if (e->given[i]) views[count++] = e->given[i];
    return count;
}

static void make_nest(fy_evaluation *e) {
    const fy_program *program = e->computation.program = e->program;
    fy_make_nest(&e->computation.nest, program, &e->shape, e->used);
    for (int i = 1; i < program->arrays; i++)
        if (program->source[i].origin == FY_FROM_INDEX)
            e->computation.nest.array[i].start += e->origin[program->source[i].which];
}

uint64_t fy_find_unusable(fy_evaluation *e, ferry_place processor) {
    for (int i = 0; i < e->program->arrays; i++)
        if (e->given[i]) e->used[i] = *e->given[i];
    make_nest(e);
    /* A GPU's reductions have no tiles, and a transposing copy beats reading across rows. */
    const bool needs_one_order = e->program->fold != FY_NO_FOLD && fy_is_gpu(processor);
    uint64_t found = 0;
    for (int i = 0; i < e->program->arrays; i++)
        if (e->given[i] &&
            (!fy_is_within_reach(e->given[i], processor) ||
             (i > 0 && needs_one_order && fy_is_transposed(&e->computation.nest, i))))
            found |= (uint64_t)1 << i;
    return found;
}

/* A bit for each array that needs a stand-in. */
static uint64_t choose_stand_ins(fy_evaluation *e) {
    uint64_t chosen = fy_find_unusable(e, e->space.queue.place);
    const fy_range written = fy_view_range(e->given[0]);
    for (int i = 1; i < e->program->arrays; i++)
        if (e->given[i] && !(chosen >> i & 1) &&
            fy_ranges_meet(written, fy_view_range(e->given[i])))
            chosen |= e->program->fold != FY_NO_FOLD || !fy_is_same_array(e->given[0], e->given[i]);
    return chosen;
}

static int64_t stand_in_bytes(const ferry_view *given) {
    return fy_round_up(fy_view_bytes(given), FY_BUFFER_ALIGNMENT);
}

/* The stand-ins take the order of the lead array, and the copies transpose on the way. */
static ferry_status make_stand_ins(fy_evaluation *e, uint64_t chosen) {
    const fy_order lead = fy_memory_order(e->given[e->computation.nest.lead]);
    const bool lead_has_axes = e->given[e->computation.nest.lead]->shape.rank > 0;
    int64_t bytes = 0;
    for (int i = 0; chosen >> i; i++) bytes += chosen >> i & 1 ? stand_in_bytes(e->given[i]) : 0;
    char *memory = NULL;
    ferry_status status = fy_check_memory_limit(bytes, "a copy of the arrays");
    if (status == FERRY_OK) status = fy_take_scratch(&e->space, bytes, &memory);
    e->lacks_room = status == FERRY_NO_MEMORY;
    FY_TRY(status);
    for (int i = 0; chosen >> i; i++) {
        if (!(chosen >> i & 1)) continue;
        const ferry_view distinct = fy_without_repeats(*e->given[i]);
        const fy_needs needs = {.dtype = distinct.dtype, .order = lead_has_axes ? &lead : NULL};
        e->used[i] = fy_stand_in_at(&e->space, memory, distinct.shape, needs);
        if (i > 0) FY_TRY(fy_copy(e->space.queue, &e->used[i], &distinct));
        memory += stand_in_bytes(e->given[i]);
    }
    return FERRY_OK;
}

static ferry_status compute(fy_evaluation *e) {
    const uint64_t chosen = choose_stand_ins(e);
    if (chosen) {
        FY_TRY(make_stand_ins(e, chosen));
        make_nest(e);
    }
    FY_TRY(e->space.backend->compute(e->space.queue, &e->computation));
    return chosen & 1 ? fy_copy(e->space.queue, e->given[0], &e->used[0]) : FERRY_OK;
}

ferry_status fy_evaluate_whole(fy_evaluation *e, fy_queue queue, ferry_place processor) {
    const ferry_view *views[FY_MOST_ARRAYS];
    const int count = fy_list_given(e, views);
    e->lacks_room = false;
    FY_TRY(fy_open_workspace(&e->space, queue, processor, views, count));
    return fy_close_workspace(&e->space, compute(e));
}
