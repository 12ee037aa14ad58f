/* Runs a job. A slot's thread loads a block, the caller's thread queues its stage, and the slot's
 * thread delivers it and loads its next. So three slots keep both directions of the bus busy.
 *
 * A rank's blocks are its turns. Loads take their turns in order, and so do deliveries. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "blocks/load.h"
#include "runtime/cache.h"
#include "runtime/limit.h"
#include "runtime/stores.h"
#include "system/shortage.h"
#include "transfer/copy.h"

#define MOST_MAPPED_BYTES ((int64_t)2048 * FY_MIB)

typedef struct {
    struct run *run;
    fy_slot *slot;
    fy_segment *blocks, *boxes;
    fy_box_buffer buffer;
    int64_t turn;
    fy_region block;
    ferry_view view[FY_MOST_BLOCK_ARRAYS];
} slot_state;

typedef struct run {
    fy_block_call *call;
    const char *call_name;
    int64_t rank, ranks, turns;
    bool is_ordered[2]; /* by side. Stores that are thread-safe need no order */
    double done;        /* of the call, at the last report */
    fy_slots *slots;
    fy_segment *seams, *temporaries;

    pthread_mutex_t lock; /* guards the next two */
    pthread_cond_t turn_ended;
    int64_t next_turn[2];
    fy_failure failure;

    slot_state state[];
} run;

static void note(run *r, ferry_status status) {
    if (status == FERRY_OK) return;
    pthread_mutex_lock(&r->lock);
    fy_record_failure(&r->failure, status);
    pthread_cond_broadcast(&r->turn_ended);
    pthread_mutex_unlock(&r->lock);
}

/* Gives the job's failure, if there is one by then. A negative turn does not wait. */
static ferry_status await_turn(run *r, int side, int64_t turn) {
    pthread_mutex_lock(&r->lock);
    while (r->is_ordered[side] && r->next_turn[side] < turn && r->failure.status == FERRY_OK)
        pthread_cond_wait(&r->turn_ended, &r->lock);
    const ferry_status status = fy_report_failure(&r->failure);
    pthread_mutex_unlock(&r->lock);
    return status;
}

static ferry_status failure_so_far(run *r) { return await_turn(r, FY_SRC, -1); }

static void end_turn(run *r, int side, ferry_status status) {
    note(r, status);
    pthread_mutex_lock(&r->lock);
    r->next_turn[side]++;
    pthread_cond_broadcast(&r->turn_ended);
    pthread_mutex_unlock(&r->lock);
}

static ferry_status await_delivery(void *context) {
    const slot_state *s = context;
    return await_turn(s->run, FY_DST, s->turn);
}

/* A slot with no thread runs on the caller's, and its block may be all of a long job. */
static ferry_status between_boxes(void *context) {
    const slot_state *s = context;
    return s->slot->has_thread ? failure_so_far(s->run)
                               : fy_report_progress(s->run->call, s->run->done);
}

static bool is_same_region(const fy_region *a, const fy_region *b) {
    const size_t bytes = (size_t)a->shape.rank * sizeof *a->origin;
    return memcmp(a->origin, b->origin, bytes) == 0 &&
           memcmp(a->shape.dim, b->shape.dim, bytes) == 0;
}

/* A copy's one block is its destination, or else its source, where either is in memory. */
static ferry_status load_for_copy(slot_state *s, const fy_loader *loader) {
    const fy_block_problem *problem = &s->run->call->problem;
    if (!problem->array[1].is_buffered && fy_is_stored(&s->view[0]) && !fy_is_stored(&s->view[1]))
        return FERRY_OK;
    return fy_load_block(loader, 1, &s->block, &s->view[problem->array[1].is_buffered]);
}

static ferry_status load_sources(slot_state *s, const fy_region *last_block) {
    const run *r = s->run;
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

static void cut_views(slot_state *s) {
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
static void start_mapping_slab(fy_mapping_job *mapping, const slot_state *s) {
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
    slot_state *s = context;
    run *r = s->run;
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

static ferry_status collect(slot_state *s) {
    const fy_block_job *job = &s->run->call->job;
    ferry_view result = s->view[0];
    if (fy_is_gpu(result.place)) {
        result.data = s->buffer.memory;
        result.place = s->buffer.place;
        FY_TRY(fy_finish_queue(s->slot->queue, fy_copy(s->slot->queue, &result, &s->view[0])));
    }
    FY_TRY(await_delivery(s));
    job->collect(&result, &s->block, job->context);
    return FERRY_OK;
}

/* A store waits for its turn only once its box has come down. */
static ferry_status write_result(slot_state *s) {
    const fy_block_call *call = s->run->call;
    if (call->job.collect) return collect(s);
    const fy_region region = fy_array_region(&call->problem, 0, &s->block);
    const ferry_view dst = fy_part_of(&call->job.view[0], &region);
    if (!fy_is_stored(&dst)) FY_TRY(await_delivery(s));
    const ferry_view *result = &s->view[!call->job.stage];
    const bool is_written = call->job.stage
                                ? !call->problem.array[0].is_buffered
                                : !call->problem.array[1].is_buffered && !fy_is_stored(&dst);
    return is_written ? FERRY_OK : fy_copy_through(s->slot->queue, &dst, result, &s->buffer);
}

static void deliver_and_load(fy_slot *slot, void *context) {
    slot_state *s = context;
    run *r = s->run;
    /* A kernel's mistake shows here, so that its block is not written. */
    note(r, fy_finish_slot(slot, FERRY_OK));
    if (failure_so_far(r) != FERRY_OK) return;
    end_turn(r, FY_DST, write_result(s));
    note(r, fy_finish_queue(slot->queue, FERRY_OK));
    s->turn += r->slots->count;
    load(slot, s);
}

static ferry_status call_stage(fy_queue queue, void *context) {
    const slot_state *s = context;
    const fy_block_job *job = &s->run->call->job;
    return job->stage(queue, s->view, &s->block, job->context);
}

static void take_turn(run *r, int64_t turn) {
    slot_state *s = &r->state[turn % r->slots->count];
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

/* Only the end of the call reports 1. */
static const double nearly_done = 0.999;

/* The ranks meet after each turn, so that a failure on one soon ends all. */
static ferry_status take_turns(run *r, double share) {
    fy_block_call *call = r->call;
    fy_team *team = fy_team_of_job(call);
    const uint64_t subject = hash_of(&call->plan.grid);
    const int64_t rounds = fy_ceil_div(call->plan.blocks, r->ranks);
    FY_TRY(fy_agree(team, fy_report_progress(call, r->done), subject, NULL, 0));
    call->has_written = true;
    for (int i = 0; i < r->slots->count; i++) fy_give_task(r->state[i].slot, load, &r->state[i]);
    for (int64_t turn = 0; turn < rounds && failure_so_far(r) == FERRY_OK; turn++) {
        if (turn < r->turns) take_turn(r, turn);
        r->done = fmin(call->done + share * (double)(turn + 1) / (double)(rounds + 1), nearly_done);
        if (failure_so_far(r) == FERRY_OK) note(r, fy_report_progress(call, r->done));
        note(r, fy_agree(team, failure_so_far(r), subject, NULL, 0));
    }
    for (int i = 0; i < r->slots->count; i++) fy_await_slot(r->state[i].slot);
    call->done += share;
    return fy_agree(team, failure_so_far(r), subject, NULL, 0);
}

static ferry_status take_memory(fy_segment **segment, ferry_place place, int64_t bytes) {
    return bytes ? fy_take_working_segment(place, bytes, segment) : FERRY_OK;
}

static void return_memory(fy_segment *segment) {
    if (segment) fy_return_segment(segment);
}

static bool needs_order(const ferry_view *view) {
    return !fy_is_stored(view) || !fy_store_of(view)->is_thread_safe;
}

static ferry_status open_run(run *r, bool *lacks_gpu_memory) {
    const fy_block_call *call = r->call;
    const fy_block_plan *plan = &call->plan;
    r->is_ordered[FY_SRC] = plan->seam_bytes > 0;
    for (int i = 0; i < call->job.arrays; i++)
        r->is_ordered[i ? FY_SRC : FY_DST] |= needs_order(&call->job.view[i]);
    FY_TRY(take_memory(&r->seams, FERRY_HOST, plan->seam_bytes));
    FY_TRY(take_memory(&r->temporaries, FERRY_HOST, call->copied_bytes));
    FY_TRY(fy_open_slots(&r->slots, &call->processors, plan->slots,
                         plan->slots > 1 && !call->keeps_stores));
    for (int i = 0; i < plan->slots; i++) {
        slot_state *s = &r->state[i];
        s->run = r;
        s->slot = &r->slots->slot[i];
        s->turn = i;
        *lacks_gpu_memory = fy_is_gpu(s->slot->queue.place);
        FY_TRY(take_memory(&s->blocks, s->slot->queue.place, plan->slot_bytes));
        *lacks_gpu_memory = false;
        FY_TRY(take_memory(&s->boxes, call->box_place, plan->box_bytes));
        s->buffer = (fy_box_buffer){s->boxes ? s->boxes->memory : NULL,
                                    plan->box_bytes,
                                    call->box_place,
                                    await_delivery,
                                    between_boxes,
                                    s};
    }
    return FERRY_OK;
}

static void close_run(run *r) {
    fy_close_slots(r->slots);
    for (int i = 0; i < r->call->plan.slots; i++) {
        return_memory(r->state[i].blocks);
        return_memory(r->state[i].boxes);
    }
    return_memory(r->seams);
    return_memory(r->temporaries);
    /* The next job may spend the limit otherwise. */
    if (fy_has_memory_limit() && fy_gpu.is_started()) fy_gpu.trim_scratch();
    free(r);
}

/* A source that dst overlaps gives way to a copy of it. */
static ferry_status make_temporaries(run *r) {
    fy_block_job *job = &r->call->job;
    const slot_state *s = &r->state[0];
    int64_t offset = 0;
    for (int i = 1; i < job->arrays; i++) {
        if (!(r->call->copied >> i & 1)) continue;
        const ferry_view distinct = fy_without_repeats(job->view[i]);
        ferry_view copy =
            fy_dense_view(r->temporaries->memory + offset, distinct.dtype, distinct.shape,
                          &r->call->problem.array[i].order, FERRY_HOST);
        FY_TRY(fy_finish_queue(s->slot->queue,
                               fy_copy_through(s->slot->queue, &copy, &distinct, &s->buffer)));
        offset += fy_round_up(fy_view_bytes(&copy), FY_BUFFER_ALIGNMENT);
        for (int a = 0; a < copy.shape.rank; a++)
            if (distinct.stride[a] == 0) copy.stride[a] = 0;
        copy.shape = job->view[i].shape;
        job->view[i] = copy;
    }
    return FERRY_OK;
}

/* Nothing has been read or written if this fails. */
static ferry_status prepare(run **made, fy_block_call *call, bool *lacks_gpu_memory) {
    run *r = fy_calloc(sizeof *r + (size_t)call->plan.slots * sizeof(slot_state));
    if (!r) return FY_FAIL(FERRY_NO_MEMORY, "no memory to record the blocks");
    const fy_team *team = fy_team_of_job(call);
    *r = (run){.call = call,
               .call_name = fy_call_name(),
               .rank = team ? team->ranks.rank : 0,
               .ranks = team ? team->ranks.size : 1,
               .done = fmin(call->done, nearly_done),
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .turn_ended = PTHREAD_COND_INITIALIZER};
    r->turns = fy_ceil_div(call->plan.blocks - r->rank, r->ranks);
    const ferry_status status = open_run(r, lacks_gpu_memory);
    if (status == FERRY_OK)
        *made = r;
    else
        close_run(r);
    return status;
}

/* Memory that seemed free may be gone, or beyond a limit of the process's. Smaller blocks are tried
 * until none fits. */
static ferry_status plan_and_prepare(run **made, fy_block_call *call) {
    FY_TRY(fy_plan_job(call));
    for (;;) {
        fy_failure failure = {.status = FERRY_OK};
        bool on_gpu = false;
        fy_record_failure(&failure, prepare(made, call, &on_gpu));
        if (failure.status != FERRY_NO_MEMORY) return failure.status;
        const int64_t bytes = fy_block_bytes(&call->plan, &call->memory, on_gpu);
        if (on_gpu)
            call->memory.gpu_bytes = bytes / 2;
        else
            call->memory.host_bytes = bytes / 2 + call->copied_bytes;
        if (call->team || bytes == 0 || fy_plan_job(call) != FERRY_OK)
            return fy_report_failure(&failure);
    }
}

ferry_status fy_run_job(fy_block_call *call, double share) {
    run *r = NULL;
    const fy_block_memory memory = call->memory;
    ferry_status status = plan_and_prepare(&r, call);
    call->memory = memory;
    if (!r) return status;
    status = make_temporaries(r);
    if (status == FERRY_OK) status = take_turns(r, share);
    close_run(r);
    return status;
}
