/* Runs a job. All its memory is taken before its first block is read. */
#include <math.h>
#include <stdlib.h>

#include "blocks/turns.h"
#include "runtime/limit.h"
#include "runtime/stores.h"
#include "system/shortage.h"

static ferry_status take_memory(fy_segment **segment, ferry_place place, int64_t bytes) {
    return bytes ? fy_take_working_segment(place, bytes, segment) : FERRY_OK;
}

static void return_memory(fy_segment *segment) {
    if (segment) fy_return_segment(segment);
}

static bool needs_order(const ferry_view *view) {
    return !fy_is_stored(view) || !fy_store_of(view)->is_thread_safe;
}

static ferry_status open_run(fy_run *r, bool *lacks_gpu_memory) {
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
        fy_run_slot *s = &r->state[i];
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
                                    fy_await_delivery,
                                    fy_between_boxes,
                                    s};
    }
    return FERRY_OK;
}

static void close_run(fy_run *r) {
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
static ferry_status make_temporaries(fy_run *r) {
    fy_block_job *job = &r->call->job;
    const fy_run_slot *s = &r->state[0];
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
static ferry_status prepare(fy_run **made, fy_block_call *call, bool *lacks_gpu_memory) {
    fy_run *r = fy_calloc(sizeof *r + (size_t)call->plan.slots * sizeof(fy_run_slot));
    if (!r) return FY_FAIL(FERRY_NO_MEMORY, "no memory to record the blocks");
    const fy_team *team = fy_team_of_job(call);
    *r = (fy_run){.call = call,
                  .call_name = fy_call_name(),
                  .rank = team ? team->ranks.rank : 0,
                  .ranks = team ? team->ranks.size : 1,
                  .done = fmin(call->done, FY_NEARLY_DONE),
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
static ferry_status plan_and_prepare(fy_run **made, fy_block_call *call) {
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
    fy_run *r = NULL;
    const fy_block_memory memory = call->memory;
    ferry_status status = plan_and_prepare(&r, call);
    call->memory = memory;
    if (!r) return status;
    status = make_temporaries(r);
    if (status == FERRY_OK) status = fy_take_turns(r, share);
    close_run(r);
    return status;
}
