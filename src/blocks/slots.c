#include "blocks/slots.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "system/lock.h"
#include "system/shortage.h"
#include "view/check.h"

ferry_status fy_list_processors(fy_processors *processors, const ferry_place *places,
                                ferry_place usual) {
    processors->count = 0;
    do {
        ferry_place place = places[0] ? places[processors->count] : usual;
        FY_TRY(fy_check_place(place, "options.places: place"));
        FY_TRY(fy_resolve_place(&place));
        processors->place[processors->count++] = fy_processor_of(place);
    } while (processors->count < FERRY_MAX_PLACES && places[0] && places[processors->count]);
    return FERRY_OK;
}

/* A task may be waiting for the very thread that exits, so the wait for it has an end. */
enum { MOST_MILLISECONDS_AT_EXIT = 2000 };

static atomic_int gpu_tasks;

/* CUDA's own handler frees its state, which crashes a thread that is inside a call. */
static void await_gpu_tasks(void) {
    for (int i = 0; i < MOST_MILLISECONDS_AT_EXIT && gpu_tasks > 0 && fy_gpu.is_started(); i++)
        usleep(1000);
}

/* Handlers run in reverse, so this comes after CUDA has started. */
static void watch_for_exit(void) { atexit(await_gpu_tasks); }

static void *run_tasks(void *argument) {
    fy_slot *slot = argument;
    fy_slots *all = slot->all;
    pthread_setname_np(pthread_self(), "ferry-slot");
    pthread_mutex_lock(&all->lock);
    for (;;) {
        while (!slot->task && !all->is_closing) pthread_cond_wait(&slot->has_task, &all->lock);
        const fy_slot_task task = slot->task;
        pthread_mutex_unlock(&all->lock);
        if (!task) return NULL;
        task(slot, slot->context);
        if (fy_is_gpu(slot->queue.place)) gpu_tasks--;
        pthread_mutex_lock(&all->lock);
        slot->task = NULL;
        pthread_cond_broadcast(&all->task_ended);
    }
}

void fy_give_task(fy_slot *slot, fy_slot_task task, void *context) {
    if (!slot->has_thread) {
        task(slot, context);
        return;
    }
    if (fy_is_gpu(slot->queue.place)) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, watch_for_exit);
        gpu_tasks++;
    }
    pthread_mutex_lock(&slot->all->lock);
    slot->task = task;
    slot->context = context;
    pthread_mutex_unlock(&slot->all->lock);
    pthread_cond_signal(&slot->has_task);
}

void fy_await_slot(fy_slot *slot) {
    pthread_mutex_lock(&slot->all->lock);
    while (slot->task) pthread_cond_wait(&slot->all->task_ended, &slot->all->lock);
    pthread_mutex_unlock(&slot->all->lock);
}

static ferry_status call_on_gpu(fy_slot *slot, fy_slot_stage stage, void *context) {
    fy_device_guard guard = {0};
    FY_TRY(fy_gpu.enter(&guard, slot->queue.place));
    const fy_stage_mailbox outer = fy_this_stage;
    fy_this_stage = (fy_stage_mailbox){&slot->mailbox, slot->stages->stream};
    const ferry_status status = stage(*slot->stages, context);
    fy_this_stage = outer;
    fy_gpu.leave(&guard);
    return status;
}

ferry_status fy_run_stage(fy_slot *slot, fy_slot_stage stage, void *context, bool is_uploading) {
    if (!fy_is_gpu(slot->queue.place)) return stage(*slot->stages, context);
    ferry_status status = is_uploading ? fy_gpu.order(*slot->stages, slot->queue) : FERRY_OK;
    if (status == FERRY_OK) status = call_on_gpu(slot, stage, context);
    fy_failure first = {.status = FERRY_OK};
    fy_record_failure(&first, status);
    if (is_uploading) fy_record_failure(&first, fy_gpu.wait(slot->queue));
    /* A stage that failed may still have queued work on the buffers. */
    status = fy_gpu.order(slot->queue, *slot->stages);
    fy_record_failure(&first, status);
    if (status != FERRY_OK) fy_gpu.wait(*slot->stages);
    return fy_report_failure(&first);
}

ferry_status fy_finish_slot(fy_slot *slot, ferry_status status) {
    fy_failure first = {.status = FERRY_OK};
    fy_record_failure(&first, status);
    fy_record_failure(&first, fy_finish_queue(slot->queue, FERRY_OK));
    fy_record_failure(&first, fy_return_mailbox(&slot->mailbox));
    return fy_report_failure(&first);
}

static bool is_lost(const fy_slot *slot) {
    return fy_is_gpu(slot->queue.place) && fy_gpu.resets(slot->queue.place) != slot->resets;
}

bool fy_slots_are_lost(const fy_slots *slots) {
    for (int i = 0; i < fy_min(slots->count, FERRY_MAX_PLACES); i++)
        if (is_lost(&slots->slot[i])) return true;
    return false;
}

static ferry_status open_queue(fy_queue *queue, ferry_place place) {
    queue->place = place;
    return fy_is_gpu(place) ? FY_RECLAIMING(fy_gpu.open_stream(queue)) : FERRY_OK;
}

static ferry_status start_thread(fy_slot *slot) {
    slot->has_thread = fy_start_thread(&slot->thread, NULL, run_tasks, slot) == 0;
    return slot->has_thread ? FERRY_OK : FY_FAIL(FERRY_NO_MEMORY, "cannot start a thread");
}

static ferry_status open_slot(fy_slots *all, int number, const fy_processors *processors) {
    const ferry_place place = processors->place[number % processors->count];
    int first = 0; /* a place that is listed twice still has one stream for its stages */
    while (processors->place[first] != place) first++;
    fy_slot *slot = &all->slot[number];
    *slot = (fy_slot){.all = all,
                      .number = number,
                      .queue.place = place,
                      .stages = &all->stages[first],
                      .resets = fy_is_gpu(place) ? fy_gpu.resets(place) : 0,
                      .has_task = PTHREAD_COND_INITIALIZER};
    if (number == first) FY_TRY(open_queue(&all->stages[first], place));
    return open_queue(&slot->queue, place);
}

ferry_status fy_open_slots(fy_slots **slots, const fy_processors *processors, int count,
                           bool has_threads) {
    fy_slots *all = fy_calloc(sizeof *all + (size_t)count * sizeof(fy_slot));
    if (!all) return FY_FAIL(FERRY_NO_MEMORY, "no memory to record the slots");
    *all = (fy_slots){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .count = count};
    ferry_status status = FERRY_OK;
    for (int i = 0; i < count && status == FERRY_OK; i++) {
        status = open_slot(all, i, processors);
        if (status == FERRY_OK && has_threads) status = FY_RECLAIMING(start_thread(&all->slot[i]));
    }
    if (status == FERRY_OK)
        *slots = all;
    else
        fy_close_slots(all);
    return status;
}

void fy_close_slots(fy_slots *slots) {
    if (!slots) return;
    pthread_mutex_lock(&slots->lock);
    slots->is_closing = true;
    pthread_mutex_unlock(&slots->lock);
    for (fy_slot *slot = slots->slot; slot < slots->slot + slots->count; slot++) {
        if (slot->has_thread) {
            pthread_cond_signal(&slot->has_task);
            pthread_join(slot->thread, NULL);
        }
        if (slot->queue.stream && !is_lost(slot)) fy_gpu.close_stream(slot->queue);
    }
    for (int i = 0; i < FERRY_MAX_PLACES; i++)
        if (slots->stages[i].stream && !is_lost(&slots->slot[i]))
            fy_gpu.close_stream(slots->stages[i]);
    free(slots);
}
