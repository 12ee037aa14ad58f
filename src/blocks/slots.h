/* The slots that pipelines and blocks stream through. Each has a thread and a stream of its own for
 * its transfers, so that they overlap those of the others. The caller's thread queues every stage,
 * on one more stream for each place. */
#pragma once

#include <pthread.h>

#include "runtime/mailboxes.h"
#include "runtime/queue.h"

typedef struct fy_slot fy_slot;
typedef void (*fy_slot_task)(fy_slot *slot, void *context);

struct fy_slot {
    struct fy_slots *all;
    int number;
    fy_queue queue;
    const fy_queue *stages;   /* shared by the slots of one place */
    uint32_t resets;          /* of its GPU, when it was opened */
    fy_mailbox_lease mailbox; /* for the launches of its stage */
    fy_slot_task task;        /* null while the slot is idle */
    void *context;
    pthread_cond_t has_task;
    pthread_t thread;
    bool has_thread;
};

typedef struct fy_slots {
    pthread_mutex_t lock; /* guards each slot's task, and is_closing */
    pthread_cond_t task_ended;
    bool is_closing;
    fy_queue stages[FERRY_MAX_PLACES];
    int count;
    fy_slot slot[];
} fy_slots;

typedef struct {
    int count;
    ferry_place place[FERRY_MAX_PLACES];
} fy_processors;

/* From the `places` of an options struct. `usual` stands in for an empty list. */
ferry_status fy_list_processors(fy_processors *processors, const ferry_place *places,
                                ferry_place usual);

/* The slots take the processors in turn. Without threads, a task runs when it is given. */
ferry_status fy_open_slots(fy_slots **slots, const fy_processors *processors, int count,
                           bool has_threads);

/* The tasks are finished first. Null is allowed. */
void fy_close_slots(fy_slots *slots);

bool fy_slots_are_lost(const fy_slots *slots);

/* The slot must be idle. */
void fy_give_task(fy_slot *slot, fy_slot_task task, void *context);
void fy_await_slot(fy_slot *slot);

typedef ferry_status (*fy_slot_stage)(fy_queue queue, void *context);

/* Calls the stage with the slot's GPU current. It follows the slot's upload if that is still under
 * way, which has ended on return. The slot's later work follows the stage. */
ferry_status fy_run_stage(fy_slot *slot, fy_slot_stage stage, void *context, bool is_uploading);

/* Waits for the slot's work, and reports a mistake of its stage's kernels. */
ferry_status fy_finish_slot(fy_slot *slot, ferry_status status);
