/* Pipelines. The thread that pushes uploads a frame and queues its stage. Each slot has a thread
 * and a stream of its own to deliver the result, so that downloads overlap the later frames. */
#include "pipeline/pipeline.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/allocations.h"
#include "runtime/arguments.h"
#include "runtime/mailboxes.h"
#include "system/lock.h"
#include "system/shortage.h"
#include "verbs/verbs.h"

/* One frame each in its upload, its stage and its download, and a spare. */
enum { DEFAULT_DEPTH = 4, MOST_DEPTH = 64 };

/* Up to this size, copying a frame to pinned memory is quicker than waiting for the bus. */
enum { SMALL_FRAME_BYTES = FY_MIB };

typedef struct frame {
    ferry_view dst;
    uint64_t in_use[2]; /* the tickets of what its delivery writes and reads */
    ferry_status status;
    bool is_delivered;
    struct frame *next;
    char message[FY_MESSAGE_BYTES];
} frame;

typedef struct {
    ferry_view view;
    int64_t capacity; /* 0 where the pipeline does not own the view's memory */
} buffer;

typedef struct {
    ferry_pipeline *pipeline;
    fy_queue queue;
    const fy_queue *stages;   /* shared by the slots of one place */
    uint32_t resets;          /* of its GPU, when the pipeline was created */
    fy_mailbox_lease mailbox; /* for the launches of its frame's stage */
    buffer pinned_input, input, output;
    frame *frame; /* null while the slot is free */
    pthread_cond_t has_frame;
    pthread_t downloader;
    bool has_downloader;
} slot;

struct ferry_pipeline {
    ferry_stage stage;
    void *user;
    pid_t process;
    uint64_t ticket;
    _Atomic(const void *) thread_in_stage;
    pthread_mutex_t pushing; /* guards the next two */
    int next_slot;
    bool was_freed_by_stage;

    pthread_mutex_t lock; /* guards what follows, and each slot's frame */
    pthread_cond_t delivered;
    frame *oldest, **end;
    int64_t pending;
    bool is_closing;

    fy_queue stages[FERRY_MAX_PLACES];
    int slots;
    slot slot[];
};

static ferry_status finish(fy_queue queue, ferry_status status) {
    return fy_is_gpu(queue.place) ? fy_first_failure(status, fy_gpu.wait(queue)) : status;
}

static void record_status(frame *f, ferry_status status) {
    if (status == FERRY_OK || f->status != FERRY_OK) return;
    f->status = status;
    snprintf(f->message, sizeof f->message, "%s", ferry_error());
}

static void *deliver_frames(void *argument) {
    slot *s = argument;
    ferry_pipeline *p = s->pipeline;
    pthread_setname_np(pthread_self(), "ferry-download");
    fy_name_call("ferry_pipeline_pop");
    pthread_mutex_lock(&p->lock);
    for (;;) {
        while (!s->frame && !p->is_closing) pthread_cond_wait(&s->has_frame, &p->lock);
        frame *f = s->frame;
        pthread_mutex_unlock(&p->lock);
        if (!f) return NULL;
        ferry_status status = f->status ? FERRY_OK : fy_copy(s->queue, &f->dst, &s->output.view);
        record_status(f, finish(s->queue, status));
        record_status(f, fy_return_mailbox(&s->mailbox));
        for (int side = 0; side < 2; side++) fy_end_use(f->in_use[side]);
        pthread_mutex_lock(&p->lock);
        f->is_delivered = true;
        s->frame = NULL;
        pthread_cond_broadcast(&p->delivered);
    }
}

static void release(buffer *b) {
    if (b->capacity) fy_release_allocation(b->view.private_ticket);
    *b = (buffer){.capacity = 0};
}

static ferry_status shape_like(const slot *s, buffer *b, const ferry_view *pushed) {
    ferry_view view = {.shape = pushed->shape,
                       .dtype = pushed->dtype,
                       .place = b == &s->pinned_input ? FERRY_PINNED : s->queue.place};
    fy_order order = fy_layout_order(FERRY_ROW_MAJOR, view.shape.rank);
    int64_t bytes = fy_lay_out(&view, &order, 1);
    if (bytes > b->capacity) {
        release(b);
        FY_TRY(fy_allocate(&view, bytes, s->queue.place));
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

static ferry_status call_stage(const slot *s) {
    char earlier[FY_MESSAGE_BYTES];
    snprintf(earlier, sizeof earlier, "%s", ferry_error());
    fy_restore_error("");
    s->pipeline->thread_in_stage = &this_thread;
    ferry_status status =
        s->pipeline->stage(s->output.view, s->input.view, s->stages->stream, s->pipeline->user);
    s->pipeline->thread_in_stage = NULL;
    fy_name_call("ferry_pipeline_pop");
    if (s->pipeline->was_freed_by_stage)
        status = FY_FAIL(FERRY_BAD_ARGUMENT, "a stage cannot free its own pipeline");
    s->pipeline->was_freed_by_stage = false;
    if (status != FERRY_OK && !*ferry_error()) fy_set_error("the stage returned status %d", status);
    if (status == FERRY_OK) fy_restore_error(earlier);
    return status;
}

static ferry_status call_stage_on_gpu(slot *s) {
    fy_device_guard guard = {0};
    FY_TRY(fy_gpu.enter(&guard, s->queue.place));
    const fy_stage_mailbox outer = fy_this_stage;
    fy_this_stage = (fy_stage_mailbox){&s->mailbox, s->stages->stream};
    const ferry_status status = call_stage(s);
    fy_this_stage = outer;
    fy_gpu.leave(&guard);
    return status;
}

/* The stage is queued while the upload is still under way. */
static void run_stage(slot *s, frame *f, bool is_reading_src) {
    if (!fy_is_gpu(s->queue.place)) {
        record_status(f, call_stage(s));
        return;
    }
    if (is_reading_src) record_status(f, fy_gpu.order(*s->stages, s->queue));
    if (f->status == FERRY_OK) record_status(f, call_stage_on_gpu(s));
    if (is_reading_src) record_status(f, fy_gpu.wait(s->queue));
    /* A stage that failed may still have queued work on the buffers. */
    ferry_status status = fy_gpu.order(s->queue, *s->stages);
    record_status(f, status);
    if (status != FERRY_OK) fy_gpu.wait(*s->stages);
}

static ferry_status upload(slot *s, const ferry_view *dst, const ferry_view *src,
                           bool *is_reading_src) {
    FY_TRY(shape_like(s, &s->input, src));
    FY_TRY(shape_like(s, &s->output, dst));
    /* As a verb with no stream does, follow the default stream where it may be using a view. */
    if (dst->place != FERRY_HOST || src->place != FERRY_HOST) {
        fy_queue earlier;
        FY_TRY(fy_begin_verb(&earlier, (ferry_place[]){dst->place, src->place}, 2, NULL));
        FY_TRY(fy_end_verb(earlier, FERRY_OK));
    }
    if (src->place == FERRY_HOST && fy_is_gpu(s->queue.place) &&
        fy_count(&src->shape) * fy_size(src->dtype) <= SMALL_FRAME_BYTES) {
        FY_TRY(shape_like(s, &s->pinned_input, src));
        FY_TRY(fy_copy((fy_queue){FERRY_HOST, NULL}, &s->pinned_input.view, src));
        return fy_copy(*s->stages, &s->input.view, &s->pinned_input.view);
    }
    *is_reading_src = true;
    ferry_status status = fy_copy(s->queue, &s->input.view, src);
    return status == FERRY_OK ? status : finish(s->queue, status);
}

/* Makes ferry_free wait for the delivery. Before the stage has ended, that wait would be endless.
 */
static void begin_delivery(const slot *s, frame *f) {
    const uint64_t tickets[2] = {f->dst.private_ticket, s->output.view.private_ticket};
    for (int side = 0; side < 2; side++) {
        if (fy_begin_use(tickets[side]))
            f->in_use[side] = tickets[side];
        else
            record_status(f, FY_FAIL(FERRY_BAD_ARGUMENT, "dst was freed during its frame's stage"));
    }
}

static ferry_status push(ferry_pipeline *p, const ferry_view *dst, const ferry_view *src) {
    slot *s = &p->slot[p->next_slot];
    pthread_mutex_lock(&p->lock);
    while (s->frame) pthread_cond_wait(&p->delivered, &p->lock);
    pthread_mutex_unlock(&p->lock);

    frame *f = fy_calloc(sizeof *f);
    if (!f) return FY_FAIL(FERRY_NO_MEMORY, "no memory to record a frame");
    bool is_reading_src = false;
    ferry_status status = upload(s, dst, src, &is_reading_src);
    if (status != FERRY_OK) {
        free(f);
        return status;
    }
    f->dst = *dst;
    run_stage(s, f, is_reading_src);
    begin_delivery(s, f);
    p->next_slot = (p->next_slot + 1) % p->slots;

    pthread_mutex_lock(&p->lock);
    s->frame = *p->end = f;
    p->end = &f->next;
    p->pending++;
    pthread_mutex_unlock(&p->lock);
    pthread_cond_signal(&s->has_frame);
    return FERRY_OK;
}

static bool is_lost(const slot *s) {
    return fy_is_gpu(s->queue.place) && fy_gpu.resets(s->queue.place) != s->resets;
}

ferry_status fy_check_pipeline(const ferry_pipeline *pipeline) {
    if (!pipeline) return FY_FAIL(FERRY_BAD_ARGUMENT, "pipeline is null");
    if (pipeline->process != getpid())
        return FY_FAIL(FERRY_UNSUPPORTED, "pipeline was created before a fork; create another");
    for (int i = 0; i < fy_min(pipeline->slots, FERRY_MAX_PLACES); i++)
        if (is_lost(&pipeline->slot[i]))
            return FY_FAIL(FERRY_DEVICE_FAILED,
                           "pipeline was lost in a reset of a GPU; create another");
    return FERRY_OK;
}

int fy_pipeline_slots(const ferry_pipeline *pipeline) { return pipeline->slots; }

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
    slot *s = is_called_by_stage(pipeline) ? &pipeline->slot[pipeline->next_slot] : NULL;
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
    ferry_status status = f->status;
    if (status != FERRY_OK) fy_restore_error(f->message);
    if (dst) *dst = f->dst;
    free(f);
    return status;
}

static ferry_status open_queue(fy_queue *queue, ferry_place place) {
    queue->place = place;
    return fy_is_gpu(place) ? FY_RECLAIMING(fy_gpu.open_stream(queue)) : FERRY_OK;
}

static ferry_status start_download_thread(slot *s) {
    s->has_downloader = fy_start_thread(&s->downloader, NULL, deliver_frames, s) == 0;
    return s->has_downloader ? FERRY_OK : FY_FAIL(FERRY_NO_MEMORY, "cannot start a thread");
}

static ferry_status open_slots(ferry_pipeline *p, const ferry_place *places, int count) {
    for (int i = 0; i < p->slots; i++) {
        slot *s = &p->slot[i];
        int first = 0; /* a place that is listed twice still has one stream for its stages */
        while (places[first] != places[i % count]) first++;
        if (i == first) FY_TRY(open_queue(&p->stages[i], places[i]));
        s->pipeline = p;
        s->resets = fy_is_gpu(places[first]) ? fy_gpu.resets(places[first]) : 0;
        s->stages = &p->stages[first];
        FY_TRY(open_queue(&s->queue, places[first]));
        pthread_cond_init(&s->has_frame, NULL);
        FY_TRY(FY_RECLAIMING(start_download_thread(s)));
    }
    return FERRY_OK;
}

static ferry_status choose_places(const ferry_pipeline_options *options, ferry_place *places,
                                  int *count) {
    *count = 0;
    do {
        ferry_place place = options->places[*count];
        FY_TRY(fy_check_place(place, "options.places: place"));
        FY_TRY(fy_resolve_place(&place));
        places[(*count)++] = fy_processor_of(place);
    } while (*count < FERRY_MAX_PLACES && options->places[0] && options->places[*count]);
    return FERRY_OK;
}

static void destroy(const fy_allocation *recorded) {
    ferry_pipeline *p = recorded->memory;
    if (p->process != getpid()) return;
    pthread_mutex_lock(&p->lock);
    p->is_closing = true;
    pthread_mutex_unlock(&p->lock);
    for (slot *s = p->slot; s < p->slot + p->slots; s++) {
        if (s->has_downloader) {
            pthread_cond_signal(&s->has_frame);
            pthread_join(s->downloader, NULL);
        }
        release(&s->pinned_input);
        release(&s->input);
        release(&s->output);
        if (s->queue.stream && !is_lost(s)) fy_gpu.close_stream(s->queue);
    }
    for (int i = 0; i < FERRY_MAX_PLACES; i++)
        if (p->stages[i].stream && !is_lost(&p->slot[i])) fy_gpu.close_stream(p->stages[i]);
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
    ferry_place places[FERRY_MAX_PLACES];
    int count = 0;
    FY_TRY(choose_places(options, places, &count));

    int slots = count * (options->depth ? options->depth : DEFAULT_DEPTH);
    ferry_pipeline *p = fy_calloc(sizeof *p + (size_t)slots * sizeof(slot));
    if (!p) return FY_FAIL(FERRY_NO_MEMORY, "no memory for a pipeline");
    *p = (ferry_pipeline){.stage = stage,
                          .user = user,
                          .process = getpid(),
                          .pushing = PTHREAD_MUTEX_INITIALIZER,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .delivered = PTHREAD_COND_INITIALIZER,
                          .end = &p->oldest,
                          .slots = slots};
    const fy_allocation record = {destroy, p, .place = FERRY_HOST, .uses_others = true};
    FY_TRY(fy_register_allocation(record, &p->ticket));
    ferry_status status = open_slots(p, places, count);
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
