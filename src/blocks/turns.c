/* A slot's thread loads a block, the caller's thread queues its stage, and the slot's thread
 * delivers it and loads its next. So three slots keep both directions of the bus busy.
 *
 * Loads take their turns in order, and so do deliveries. */
#include "blocks/turns.h"

#include <math.h>
#include <string.h>

#include "runtime/stores.h"
#include "transfer/copy.h"

#define MOST_MAPPED_BYTES ((int64_t)2048 * FY_MIB)

static void note(fy_run *r, ferry_status status) {
    if (status == FERRY_OK) return;
    pthread_mutex_lock(&r->lock);
    fy_record_failure(&r->failure, status);
    pthread_cond_broadcast(&r->turn_ended);
    pthread_mutex_unlock(&r->lock);
}

/* Gives the job's failure, if there is one by then. A negative turn does not wait. */
static ferry_status await_turn(fy_run *r, int side, int64_t turn) {
    pthread_mutex_lock(&r->lock);
    while (r->is_ordered[side] && r->next_turn[side] < turn && r->failure.status == FERRY_OK)
        pthread_cond_wait(&r->turn_ended, &r->lock);
    const ferry_status status = fy_report_failure(&r->failure);
    pthread_mutex_unlock(&r->lock);
    return status;
}

static ferry_status failure_so_far(fy_run *r) { return await_turn(r, FY_SRC, -1); }

static void end_turn(fy_run *r, int side, ferry_status status) {
    note(r, status);
    pthread_mutex_lock(&r->lock);
    r->next_turn[side]++;
    pthread_cond_broadcast(&r->turn_ended);
    pthread_mutex_unlock(&r->lock);
}

ferry_status fy_await_delivery(void *context) {
    const fy_run_slot *s = context;
    return await_turn(s->run, FY_DST, s->turn);
}

/* A slot with no thread runs on the caller's, and its block may be all of a long job. */
ferry_status fy_between_boxes(void *context) {
    const fy_run_slot *s = context;
    return s->slot->has_thread ? failure_so_far(s->run)
                               : fy_report_progress(s->run->call, s->run->done);
}

static bool is_same_region(const fy_region *a, const fy_region *b) {
    const size_t bytes = (size_t)a->shape.rank * sizeof *a->origin;
    return memcmp(a->origin, b->origin, bytes) == 0 &&
           memcmp(a->shape.dim, b->shape.dim, bytes) == 0;
}

/* A copy's one block is its destination, or else its source, where either is in memory. */
static ferry_status load_for_copy(fy_run_slot *s, const fy_loader *loader) {
    const fy_block_problem *problem = &s->run->call->problem;
    if (!problem->array[1].is_buffered && fy_is_stored(&s->view[0]) && !fy_is_stored(&s->view[1]))
        return FERRY_OK;
    return fy_load_block(loader, 1, &s->block, &s->view[problem->array[1].is_buffered]);
}

static ferry_status load_sources(fy_run_slot *s, const fy_region *last_block) {
    const fy_run *r = s->run;
    const fy_block_call *call = r->call;
    const fy_loader loader = {call, s->slot->queue, &s->buffer, r->seams ? r->seams->memory : NULL};
    if (!call->job.stage) return load_for_copy(s, &loader);
    for (int i = 1; i < call->job.arrays; i++) {
        if (!call->problem.array[i].is_buffered) continue;
        const fy_region region = fy_array_region(&call->problem, i, &s->block);
        const fy_region held = fy_array_region(&call->problem, i, last_block);
        if (call->job.stage_keeps_sources && s->turn >= r->slots->count &&
            is_same_region(&region, &held))
            continue;
        FY_TRY(fy_load_block(&loader, i, &s->block, &s->view[i]));
    }
    return FERRY_OK;
}

static void cut_views(fy_run_slot *s) {
    const fy_block_call *call = s->run->call;
    int64_t offset = 0;
    for (int i = 0; i < call->job.arrays; i++) {
        char *buffer = s->blocks ? s->blocks->memory + offset : NULL;
        s->view[i] = fy_block_view(call, i, &s->block, buffer, s->slot->queue.place);
        offset += fy_buffer_bytes(&call->problem, i, &call->plan.grid);
    }
}

/* Threads that meet an untouched huge page together would each clear one. So the first block of a
 * slab of dst maps all its pages while it is loaded. */
static void start_mapping_slab(fy_mapping_job *mapping, const fy_run_slot *s) {
    const fy_block_call *call = s->run->call;
    ferry_view slab = call->job.view[0];
    if (slab.place != FERRY_HOST || call->job.collect || !s->slot->has_thread) return;
    const fy_region region = fy_array_region(&call->problem, 0, &s->block);
    const int *order = call->problem.array[0].order.axis;
    int slowest = 0;
    for (int i = 0; i < slab.shape.rank; i++)
        if (slab.shape.dim[order[i]] > 1) slowest = order[i];
    for (int a = 0; a < slab.shape.rank; a++)
        if (a != slowest && region.origin[a] != 0) return;
    if (slab.shape.rank > 0)
        fy_narrow(&slab, slowest, region.origin[slowest], region.shape.dim[slowest], 1);
    /* The pages of a mapped file might be written out again before their blocks came. */
    if (fy_view_bytes(&slab) > MOST_MAPPED_BYTES) return;
    const fy_move written = fy_move_filling(&slab);
    fy_cpu.start_mapping_pages(mapping, &written);
}

static void load(fy_slot *slot, void *context) {
    fy_run_slot *s = context;
    fy_run *r = s->run;
    fy_name_call(r->call_name);
    if (s->turn >= r->turns || await_turn(r, FY_SRC, s->turn) != FERRY_OK) return;
    const fy_region last_block = s->block;
    s->block = fy_block_at(&r->call->plan.grid, s->turn * r->ranks + r->rank);
    cut_views(s);
    fy_mapping_job mapping = {0};
    start_mapping_slab(&mapping, s);
    end_turn(r, FY_SRC, load_sources(s, &last_block));
    fy_finish(&mapping.tasks);
    note(r, fy_finish_queue(slot->queue, FERRY_OK));
}

static ferry_status collect(fy_run_slot *s) {
    const fy_block_job *job = &s->run->call->job;
    ferry_view result = s->view[0];
    if (fy_is_gpu(result.place)) {
        result.data = s->buffer.memory;
        result.place = s->buffer.place;
        FY_TRY(fy_finish_queue(s->slot->queue, fy_copy(s->slot->queue, &result, &s->view[0])));
    }
    FY_TRY(fy_await_delivery(s));
    job->collect(&result, &s->block, job->context);
    return FERRY_OK;
}

/* A store waits for its turn only once its box has come down. */
static ferry_status write_result(fy_run_slot *s) {
    const fy_block_call *call = s->run->call;
    if (call->job.collect) return collect(s);
    const fy_region region = fy_array_region(&call->problem, 0, &s->block);
    const ferry_view dst = fy_part_of(&call->job.view[0], &region);
    if (!fy_is_stored(&dst)) FY_TRY(fy_await_delivery(s));
    const ferry_view *result = &s->view[!call->job.stage];
    const bool is_written = call->job.stage
                                ? !call->problem.array[0].is_buffered
                                : !call->problem.array[1].is_buffered && !fy_is_stored(&dst);
    return is_written ? FERRY_OK : fy_copy_through(s->slot->queue, &dst, result, &s->buffer);
}

static void deliver_and_load(fy_slot *slot, void *context) {
    fy_run_slot *s = context;
    fy_run *r = s->run;
    /* A kernel's mistake shows here, so that its block is not written. */
    note(r, fy_finish_slot(slot, FERRY_OK));
    if (failure_so_far(r) != FERRY_OK) return;
    end_turn(r, FY_DST, write_result(s));
    note(r, fy_finish_queue(slot->queue, FERRY_OK));
    s->turn += r->slots->count;
    load(slot, s);
}

static ferry_status call_stage(fy_queue queue, void *context) {
    const fy_run_slot *s = context;
    const fy_block_job *job = &s->run->call->job;
    return job->stage(queue, s->view, &s->block, job->context);
}

static void take_turn(fy_run *r, int64_t turn) {
    fy_run_slot *s = &r->state[turn % r->slots->count];
    fy_await_slot(s->slot);
    if (failure_so_far(r) != FERRY_OK) return;
    if (r->call->job.stage) note(r, fy_run_stage(s->slot, call_stage, s, false));
    fy_give_task(s->slot, deliver_and_load, s);
}

/* Ranks that have planned alike get the same number. */
static uint64_t hash_of(const fy_block_grid *grid) {
    uint64_t hash = 1;
    for (int a = 0; a < grid->space.rank; a++) {
        const int64_t parts[] = {grid->space.dim[a], grid->extent[a], grid->phase[a],
                                 grid->order.axis[a]};
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
            hash = (hash ^ (uint64_t)parts[i]) * 0x100000001b3U;
    }
    return hash << 8 | 0xff;
}

/* The ranks meet after each turn, so that a failure on one soon ends all. */
ferry_status fy_take_turns(fy_run *r, double share) {
    fy_block_call *call = r->call;
    fy_team *team = fy_team_of_job(call);
    const uint64_t subject = hash_of(&call->plan.grid);
    const int64_t rounds = fy_ceil_div(call->plan.blocks, r->ranks);
    FY_TRY(fy_agree(team, fy_report_progress(call, r->done), subject, NULL, 0));
    call->has_written = true;
    for (int i = 0; i < r->slots->count; i++) fy_give_task(r->state[i].slot, load, &r->state[i]);
    for (int64_t turn = 0; turn < rounds && failure_so_far(r) == FERRY_OK; turn++) {
        if (turn < r->turns) take_turn(r, turn);
        r->done =
            fmin(call->done + share * (double)(turn + 1) / (double)(rounds + 1), FY_NEARLY_DONE);
        if (failure_so_far(r) == FERRY_OK) note(r, fy_report_progress(call, r->done));
        note(r, fy_agree(team, failure_so_far(r), subject, NULL, 0));
    }
    for (int i = 0; i < r->slots->count; i++) fy_await_slot(r->state[i].slot);
    call->done += share;
    return fy_agree(team, failure_so_far(r), subject, NULL, 0);
}
