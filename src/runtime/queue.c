#include "runtime/queue.h"

#include "runtime/mailboxes.h"
#include "view/check.h"

ferry_status fy_refuse_capture(fy_queue queue, const char *reason) {
    bool is_capturing = false;
    if (queue.stream) FY_TRY(fy_gpu.is_capturing(queue, &is_capturing));
    if (!is_capturing) return FERRY_OK;
    return FY_FAIL(FERRY_UNSUPPORTED, "the stream is capturing, and a graph cannot replay %s",
                   reason);
}

static ferry_status follow(fy_queue later, fy_queue earlier) {
    if (later.place == earlier.place || !fy_is_gpu(earlier.place)) return FERRY_OK;
    return fy_is_gpu(later.place) ? fy_gpu.order(later, earlier) : fy_gpu.wait(earlier);
}

ferry_status fy_check_switch(fy_queue from, ferry_place place) {
    if (fy_processor_of(place) == from.place) return FERRY_OK;
    return fy_refuse_capture(from, fy_is_gpu(place) ? "work on a second GPU" : "work on the CPU");
}

ferry_status fy_switch_queue(fy_queue from, ferry_place place, fy_queue *to) {
    *to = from;
    if (fy_processor_of(place) == from.place) return FERRY_OK;
    FY_TRY(fy_check_switch(from, place));
    *to = (fy_queue){fy_processor_of(place), NULL};
    return follow(*to, from);
}

ferry_status fy_switch_back(fy_queue from, fy_queue to, ferry_status status) {
    return fy_first_failure(status, follow(from, to));
}

static ferry_status queue_of_stream(ferry_stream stream, fy_queue *queue) {
    int count = 0;
    FY_TRY(fy_gpu.count(&count));
    *queue = (fy_queue){FERRY_AUTO, stream};
    FY_TRY(fy_gpu.stream_place(stream, &queue->place));
    if (queue->place == FERRY_AUTO) queue->place = fy_nearest_gpu();
    return FERRY_OK;
}

/* Each context has default streams of its own. A verb follows the thread's, and then blocks. */
static ferry_status leave_foreign_default_stream(fy_queue *queue) {
    return fy_is_default_stream(queue->stream) && fy_gpu.is_foreign(*queue)
               ? fy_leave_foreign_context(queue)
               : FERRY_OK;
}

/* The CPU does the work, but a transfer that is still queued may be using the memory. */
static ferry_status begin_on_pinned(fy_queue *queue, ferry_stream stream) {
    fy_queue earlier;
    if (!stream && !fy_gpu.is_started()) return FERRY_OK;
    FY_TRY(queue_of_stream(stream, &earlier));
    FY_TRY(leave_foreign_default_stream(&earlier));
    return fy_switch_queue(earlier, FERRY_HOST, queue);
}

ferry_status fy_begin_verb(fy_queue *queue, const ferry_place *places, int count,
                           ferry_stream stream) {
    *queue = (fy_queue){FERRY_HOST, NULL};
    bool has_pinned = false;
    for (int i = count - 1; i >= 0; i--) {
        has_pinned |= places[i] == FERRY_PINNED;
        if (!fy_is_gpu(places[i])) continue;
        *queue = (fy_queue){places[i], stream};
        FY_TRY(fy_resolve_place(&queue->place));
    }
    if (!fy_is_gpu(queue->place)) return has_pinned ? begin_on_pinned(queue, stream) : FERRY_OK;

    ferry_place owner = FERRY_AUTO;
    if (stream) FY_TRY(fy_gpu.stream_place(stream, &owner));
    if (owner != FERRY_AUTO) queue->place = owner;
    FY_TRY(leave_foreign_default_stream(queue));
    for (int i = 0; i < count && !stream; i++)
        if (fy_is_gpu(places[i])) FY_TRY(follow(*queue, (fy_queue){places[i], NULL}));
    return FERRY_OK;
}

ferry_status fy_leave_foreign_context(fy_queue *queue) {
    FY_TRY(fy_refuse_capture(*queue, "work in the primary context for a stream of another"));
    FY_TRY(fy_gpu.wait_foreign(*queue));
    queue->stream = NULL;
    return FERRY_OK;
}

ferry_status fy_begin_verb_in_primary(fy_queue *queue, const ferry_place *places, int count,
                                      ferry_stream stream) {
    FY_TRY(fy_begin_verb(queue, places, count, stream));
    return queue->stream && fy_gpu.is_foreign(*queue) ? fy_leave_foreign_context(queue) : FERRY_OK;
}

ferry_status fy_end_verb(fy_queue queue, ferry_status status) {
    if (!fy_is_gpu(queue.place)) return status;
    if (!queue.stream) status = fy_first_failure(status, fy_gpu.wait(queue));
    return status == FERRY_OK ? fy_take_late_fault(queue.place) : status;
}

ferry_status ferry_wait(ferry_stream stream) {
    fy_name_call(__func__);
    fy_queue queue = {FERRY_AUTO, stream};
    if (stream)
        FY_TRY(queue_of_stream(stream, &queue));
    else
        FY_TRY(fy_resolve_place(&queue.place));
    if (!fy_is_gpu(queue.place)) return FERRY_OK;
    FY_TRY(leave_foreign_default_stream(&queue));
    FY_TRY(fy_refuse_capture(queue, "a wait"));
    FY_TRY(fy_gpu.wait(queue));
    return fy_take_late_fault(queue.place);
}

/* Calls `action` for each GPU that could be using memory in the place. */
static ferry_status for_each_user(ferry_place place, ferry_status (*action)(ferry_place gpu)) {
    if (place != FERRY_PINNED) return fy_is_gpu(place) ? action(place) : FERRY_OK;
    int count = 0;
    FY_TRY(fy_gpu.count(&count));
    for (int number = 0; number < count; number++) FY_TRY(action(FERRY_GPU(number)));
    return FERRY_OK;
}

ferry_status fy_wait_for_place(ferry_place place) {
    return for_each_user(place, fy_gpu.wait_for_all);
}

ferry_status ferry_wait_place(ferry_place place) {
    fy_name_call(__func__);
    FY_TRY(fy_check_place(place, "place"));
    FY_TRY(fy_resolve_place(&place));
    FY_TRY(fy_wait_for_place(place));
    return for_each_user(place, fy_take_late_fault);
}
