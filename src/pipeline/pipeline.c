/* Pipelines. The thread that pushes uploads a frame into a slot and queues its stage. The slot's
 * own thread delivers the result, so that downloads overlap the later frames. */
#include "pipeline/pipeline.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "blocks/slots.h"
#include "runtime/allocations.h"
#include "runtime/arguments.h"
#include "system/shortage.h"
#include "verbs/verbs.h"

/* One frame each in its upload, its stage and its download, and a spare. */
enum { DEFAULT_DEPTH = 4, MOST_DEPTH = 64 };

/* Up to this size, copying a frame to pinned memory is quicker than waiting for the bus. */
enum { SMALL_FRAME_BYTES = FY_MIB };

typedef struct frame {
    ferry_view dst;
    uint64_t in_use[2]; /* the tickets of what its delivery writes and reads */
    bool is_delivered;
    struct frame *next;
    fy_failure failure;
} frame;

typedef struct {
    ferry_view view;
    int64_t capacity; /* 0 where the pipeline does not own the view's memory */
} buffer;

/* What the pipeline keeps for each slot. */
typedef struct {
    ferry_pipeline *pipeline;
    fy_slot *slot;
    buffer pinned_input, input, output;
    frame *frame;
} slot_state;

struct ferry_pipeline {
    ferry_stage stage;
    void *user;
    pid_t process;
    uint64_t ticket;
    _Atomic(const void *) thread_in_stage;
    pthread_mutex_t pushing; /* guards the next two */
    int next_slot;
    bool was_freed_by_stage;

    pthread_mutex_t lock; /* guards the next four, and each frame's is_delivered */
    pthread_cond_t delivered;
    frame *oldest, **end;
    int64_t pending;

    fy_slots *slots;
    slot_state state[];
};

static void deliver(fy_slot *slot, void *context) {
    const slot_state *s = context;
    frame *f = s->frame;
    fy_name_call("ferry_pipeline_pop");
    const ferry_status status =
        f->failure.status ? FERRY_OK : fy_copy(slot->queue, &f->dst, &s->output.view);
    fy_record_failure(&f->failure, fy_finish_slot(slot, status));
    for (int side = 0; side < 2; side++) fy_end_use(f->in_use[side]);
    pthread_mutex_lock(&s->pipeline->lock);
    f->is_delivered = true;
    pthread_mutex_unlock(&s->pipeline->lock);
    pthread_cond_broadcast(&s->pipeline->delivered);
}

static void release(buffer *b) {
    if (b->capacity) fy_release_allocation(b->view.private_ticket);
    *b = (buffer){.capacity = 0};
}

static ferry_status shape_like(const slot_state *s, buffer *b, const ferry_view *pushed) {
    ferry_view view = {.shape = pushed->shape,
                       .dtype = pushed->dtype,
                       .place = b == &s->pinned_input ? FERRY_PINNED : s->slot->queue.place};
    fy_order order = fy_layout_order(FERRY_ROW_MAJOR, view.shape.rank);
    int64_t bytes = fy_lay_out(&view, &order, 1);
    if (bytes > b->capacity) {
        release(b);
        FY_TRY(fy_allocate(&view, bytes, s->slot->queue.place));
        fy_change_owner(view.private_ticket, 0); /* the pipeline may outlive the thread's scope */
        b->capacity = bytes;
    } else if (b->capacity) {
        view.data = b->view.data;
        view.private_ticket = b->view.private_ticket;
    }
    b->view = view;
    return FERRY_OK;
}

/* Only its address matters, which names this thread. */
static _Thread_local char this_thread;

static bool is_called_by_stage(const ferry_pipeline *p) {
    return p->thread_in_stage == &this_thread;
}

static ferry_status call_stage(fy_queue queue, void *context) {
    const slot_state *s = context;
    ferry_pipeline *p = s->pipeline;
    p->thread_in_stage = &this_thread;
    const ferry_status status =
        FY_CALL_BACK("the stage", p->stage(s->output.view, s->input.view, queue.stream, p->user));
    p->thread_in_stage = NULL;
    if (!p->was_freed_by_stage) return status;
    p->was_freed_by_stage = false;
    return FY_FAIL(FERRY_BAD_ARGUMENT, "a stage cannot free its own pipeline");
}

static ferry_status upload(slot_state *s, const ferry_view *dst, const ferry_view *src,
                           bool *is_reading_src) {
    FY_TRY(shape_like(s, &s->input, src));
    FY_TRY(shape_like(s, &s->output, dst));
    /* As a verb with no stream does, follow the default stream where it may be using a view. */
    if (dst->place != FERRY_HOST || src->place != FERRY_HOST) {
        fy_queue earlier;
        FY_TRY(fy_begin_verb(&earlier, (ferry_place[]){dst->place, src->place}, 2, NULL));
        FY_TRY(fy_end_verb(earlier, FERRY_OK));
    }
    if (src->place == FERRY_HOST && fy_is_gpu(s->slot->queue.place) &&
        fy_count(&src->shape) * fy_size(src->dtype) <= SMALL_FRAME_BYTES) {
        FY_TRY(shape_like(s, &s->pinned_input, src));
        FY_TRY(fy_copy((fy_queue){FERRY_HOST, NULL}, &s->pinned_input.view, src));
        return fy_copy(*s->slot->stages, &s->input.view, &s->pinned_input.view);
    }
    *is_reading_src = true;
    ferry_status status = fy_copy(s->slot->queue, &s->input.view, src);
    return status == FERRY_OK ? status : fy_finish_queue(s->slot->queue, status);
}

/* Makes ferry_free wait for the delivery. Before the stage has ended, that wait would be endless.
 */
static void begin_delivery(const slot_state *s, frame *f) {
    const uint64_t tickets[2] = {f->dst.private_ticket, s->output.view.private_ticket};
    for (int side = 0; side < 2; side++) {
        if (fy_begin_use(tickets[side]))
            f->in_use[side] = tickets[side];
        else
            fy_record_failure(
                &f->failure, FY_FAIL(FERRY_BAD_ARGUMENT, "dst was freed during its frame's stage"));
    }
}

static ferry_status push(ferry_pipeline *p, const ferry_view *dst, const ferry_view *src) {
    slot_state *s = &p->state[p->next_slot];
    fy_await_slot(s->slot);

    frame *f = fy_calloc(sizeof *f);
    if (!f) return FY_FAIL(FERRY_NO_MEMORY, "no memory to record a frame");
    bool is_reading_src = false;
    ferry_status status = upload(s, dst, src, &is_reading_src);
    if (status != FERRY_OK) {
        free(f);
        return status;
    }
    f->dst = *dst;
    fy_name_call("ferry_pipeline_pop");
    fy_record_failure(&f->failure, fy_run_stage(s->slot, call_stage, s, is_reading_src));
    begin_delivery(s, f);
    p->next_slot = (p->next_slot + 1) % p->slots->count;

    pthread_mutex_lock(&p->lock);
    s->frame = *p->end = f;
    p->end = &f->next;
    p->pending++;
    pthread_mutex_unlock(&p->lock);
    fy_give_task(s->slot, deliver, s);
    return FERRY_OK;
}

ferry_status fy_check_pipeline(const ferry_pipeline *pipeline) {
    if (!pipeline) return FY_FAIL(FERRY_BAD_ARGUMENT, "pipeline is null");
    if (pipeline->process != getpid())
        return FY_FAIL(FERRY_UNSUPPORTED, "pipeline was created before a fork; create another");
    if (!fy_slots_are_lost(pipeline->slots)) return FERRY_OK;
    return FY_FAIL(FERRY_DEVICE_FAILED, "pipeline was lost in a reset of a GPU; create another");
}

int fy_pipeline_slots(const ferry_pipeline *pipeline) { return pipeline->slots->count; }

uint64_t fy_pipeline_ticket(const ferry_pipeline *pipeline) { return pipeline->ticket; }

int64_t fy_pending_frames(ferry_pipeline *pipeline) {
    pthread_mutex_lock(&pipeline->lock);
    int64_t pending = pipeline->pending;
    pthread_mutex_unlock(&pipeline->lock);
    return pending;
}

ferry_status ferry_pipeline_push(ferry_pipeline *pipeline, ferry_view dst, ferry_view src) {
    fy_name_call(__func__);
    FY_TRY(fy_check_pair(&dst, &src));
    FY_TRY(fy_check_pipeline(pipeline));
    if (is_called_by_stage(pipeline))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "a stage cannot push to its own pipeline");
    pthread_mutex_lock(&pipeline->pushing);
    ferry_status status = push(pipeline, &dst, &src);
    pthread_mutex_unlock(&pipeline->pushing);
    return status;
}

ferry_view ferry_pipeline_keep(ferry_pipeline *pipeline, ferry_view view) {
    fy_name_call(__func__);
    ferry_status status = fy_check_readable(&view, "view");
    if (status == FERRY_OK) status = fy_check_pipeline(pipeline);
    if (status != FERRY_OK) return fy_failed_view(status);
    if (fy_count(&view.shape) == 0) return view;
    slot_state *s = is_called_by_stage(pipeline) ? &pipeline->state[pipeline->next_slot] : NULL;
    for (int side = 0; s && side < 2; side++) {
        buffer *b = side ? &s->input : &s->output;
        if (!b->capacity || b->view.private_ticket != view.private_ticket) continue;
        b->capacity = 0;
        view.private_flags |= FY_OWNS;
        return view;
    }
    return fy_failed_view(
        FY_FAIL(FERRY_BAD_ARGUMENT, "only a stage can keep an array: its own dst or src, once"));
}

static frame *take_oldest(ferry_pipeline *p) {
    pthread_mutex_lock(&p->lock);
    while (p->oldest && !p->oldest->is_delivered) pthread_cond_wait(&p->delivered, &p->lock);
    frame *f = p->oldest;
    if (f) {
        p->oldest = f->next;
        if (--p->pending == 0) p->end = &p->oldest;
    }
    pthread_mutex_unlock(&p->lock);
    return f;
}

ferry_status ferry_pipeline_pop(ferry_pipeline *pipeline, ferry_view *dst) {
    fy_name_call(__func__);
    FY_TRY(fy_check_pipeline(pipeline));
    frame *f = take_oldest(pipeline);
    if (!f) return FY_FAIL(FERRY_OUT_OF_RANGE, "no frame is pending");
    const ferry_status status = fy_report_failure(&f->failure);
    if (dst) *dst = f->dst;
    free(f);
    return status;
}

static void destroy(const fy_allocation *recorded) {
    ferry_pipeline *p = recorded->memory;
    if (p->process != getpid()) return;
    const int count = p->slots ? p->slots->count : 0;
    fy_close_slots(p->slots);
    for (slot_state *s = p->state; s < p->state + count; s++) {
        release(&s->pinned_input);
        release(&s->input);
        release(&s->output);
    }
    while (p->oldest) free(take_oldest(p));
    free(p);
}

ferry_status ferry_pipeline_create(ferry_pipeline **pipeline, ferry_stage stage, void *user,
                                   const ferry_pipeline_options *options) {
    static const ferry_pipeline_options defaults;
    fy_name_call(__func__);
    if (!pipeline) return FY_FAIL(FERRY_BAD_ARGUMENT, "pipeline is null");
    *pipeline = NULL;
    if (!stage) return FY_FAIL(FERRY_BAD_ARGUMENT, "stage is null");
    if (!options) options = &defaults;
    FY_TRY(fy_check_reserved(options->reserved));
    if (options->depth < 0 || options->depth > MOST_DEPTH)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "options.depth is %d; the limit is 0 to %d",
                       options->depth, MOST_DEPTH);
    fy_processors processors;
    FY_TRY(fy_list_processors(&processors, options->places, FERRY_AUTO));

    const int slots = processors.count * (options->depth ? options->depth : DEFAULT_DEPTH);
    ferry_pipeline *p = fy_calloc(sizeof *p + (size_t)slots * sizeof(slot_state));
    if (!p) return FY_FAIL(FERRY_NO_MEMORY, "no memory for a pipeline");
    *p = (ferry_pipeline){.stage = stage,
                          .user = user,
                          .process = getpid(),
                          .pushing = PTHREAD_MUTEX_INITIALIZER,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .delivered = PTHREAD_COND_INITIALIZER,
                          .end = &p->oldest};
    const fy_allocation record = {destroy, p, .place = FERRY_HOST, .uses_others = true};
    FY_TRY(fy_register_allocation(record, &p->ticket));
    const ferry_status status = fy_open_slots(&p->slots, &processors, slots, true);
    for (int i = 0; i < slots && status == FERRY_OK; i++)
        p->state[i] = (slot_state){.pipeline = p, .slot = &p->slots->slot[i]};
    if (status == FERRY_OK)
        *pipeline = p;
    else
        fy_release_allocation(p->ticket);
    return status;
}

void ferry_pipeline_free(ferry_pipeline *pipeline) {
    fy_name_call(__func__);
    if (!pipeline) return;
    if (is_called_by_stage(pipeline))
        pipeline->was_freed_by_stage = true;
    else
        fy_release_allocation(pipeline->ticket);
}
