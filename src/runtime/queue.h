/* The stream rules that all verbs share. */
#pragma once

#include "runtime/place.h"

/* Picks the queue of a verb that uses these places, the most preferred first. */
ferry_status fy_begin_verb(fy_queue *queue, const ferry_place *places, int count,
                           ferry_stream stream);

/* The same, for a verb with a texture or an FFT plan, which only the primary context can use. */
ferry_status fy_begin_verb_in_primary(fy_queue *queue, const ferry_place *places, int count,
                                      ferry_stream stream);

/* Waits for a queue of a context that the program has made, and makes it the primary context's with
 * no stream. */
ferry_status fy_leave_foreign_context(fy_queue *queue);

/* Waits, if the caller gave no stream. It also reports the mistakes of earlier launches. */
ferry_status fy_end_verb(fy_queue queue, ferry_status status);

/* Waits for the queue's work, and passes `status` on. */
static inline ferry_status fy_finish_queue(fy_queue queue, ferry_status status) {
    return fy_is_gpu(queue.place) ? fy_first_failure(status, fy_gpu.wait(queue)) : status;
}

/* Waits for all work that could be using memory in the place. */
ferry_status fy_wait_for_place(ferry_place place);

/* `reason` completes "a graph cannot replay ...". */
ferry_status fy_refuse_capture(fy_queue queue, const char *reason);

/* A queue on the place's processor, whose work follows that on `from`. A capturing stream cannot
 * switch to another processor, which the first of these only checks. */
ferry_status fy_check_switch(fy_queue from, ferry_place place);
ferry_status fy_switch_queue(fy_queue from, ferry_place place, fy_queue *to);

/* Makes later work on `from` follow that on `to`, and passes `status` on. */
ferry_status fy_switch_back(fy_queue from, fy_queue to, ferry_status status);
