#include "launch/watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/allocations.h"
#include "system/shortage.h"
#include "verbs/verbs.h"

/* The watch takes two copies on the host, so a larger view is sampled. */
enum { MOST_WATCHED_BYTES = 1024 * FY_MIB };

_Thread_local bool fy_inputs_are_alive;

static int64_t bytes_of(const ferry_view *view) {
    return fy_count(&view->shape) * fy_size(view->dtype);
}

/* Each element once; of a very large view, an even sample. */
static ferry_view watched_part(ferry_view view) {
    for (int a = 0; a < view.shape.rank; a++)
        if (view.stride[a] == 0) view.shape.dim[a] = fy_min(view.shape.dim[a], 1);
    const fy_order order = fy_memory_order(&view);
    for (int i = view.shape.rank - 1; bytes_of(&view) > MOST_WATCHED_BYTES;) {
        const int64_t length = view.shape.dim[order.axis[i]];
        fy_narrow(&view, order.axis[i], 0, fy_ceil_div(length, 2), 2);
        i -= length == 1;
    }
    return view;
}

static ferry_status copy(const ferry_view *dst, const ferry_view *src, ferry_stream stream) {
    fy_queue queue;
    FY_TRY(fy_begin_verb(&queue, (ferry_place[]){dst->place, src->place}, 2, stream));
    FY_TRY(fy_copy(queue, dst, src));
    return fy_is_gpu(queue.place) ? fy_gpu.wait(queue) : FERRY_OK;
}

/* The caller frees the copy's data, even after a failure. */
static ferry_status copy_to_host(ferry_view *dense, const ferry_view *view, ferry_stream stream) {
    *dense = (ferry_view){.shape = view->shape, .dtype = view->dtype, .place = FERRY_HOST};
    const fy_order order = fy_memory_order(view);
    dense->data = fy_calloc((size_t)fy_lay_out(dense, &order, 1));
    if (dense->data) return copy(dense, view, stream);
    return FY_FAIL(FERRY_NO_MEMORY, "no memory for FERRY_CHECKED's copy of a read-only view");
}

ferry_status fy_begin_watch(fy_watch *watch, ferry_view view, ferry_stream stream, const char *noun,
                            int number) {
    *watch = (fy_watch){.view = watched_part(view)};
    if (fy_count(&view.shape) == 0) return FERRY_OK;
    snprintf(watch->name, sizeof watch->name, "%s %d", noun, number);
    const ferry_status status = copy_to_host(&watch->before, &watch->view, stream);
    if (status != FERRY_OK) fy_end_watch(watch, NULL);
    return status;
}

void fy_end_watch(fy_watch *watch, ferry_mailbox_ *mailbox) {
    const uint64_t ticket = watch->view.private_ticket;
    ferry_view after = {0};
    if (mailbox && watch->before.data && (!ticket || fy_allocation_is_live(ticket)) &&
        copy_to_host(&after, &watch->view, NULL) == FERRY_OK &&
        memcmp(after.data, watch->before.data, (size_t)bytes_of(&after)) != 0) {
        copy(&watch->view, &watch->before, NULL);
        *mailbox = (ferry_mailbox_){FERRY_FULL_, {.kind = FERRY_WAS_WRITTEN_}};
        snprintf(mailbox->fault.site, sizeof mailbox->fault.site, "%s", watch->name);
    }
    free(after.data);
    free(watch->before.data);
    watch->before.data = NULL;
}

static void end_input_watch(const fy_allocation *recorded) {
    fy_end_watch(recorded->memory, fy_inputs_are_alive ? &ferry_this_thread_()->mailbox : NULL);
    free(recorded->memory);
}

ferry_status ferry_watch_input_(ferry_view view, int number) {
    if (view.status != FERRY_OK || !fy_scope) return FERRY_OK;
    fy_name_call("ferry_mex_input");
    fy_watch *watch = fy_calloc(sizeof *watch);
    if (!watch) return FY_FAIL(FERRY_NO_MEMORY, "no memory to watch an input");
    const ferry_status status = fy_begin_watch(watch, view, NULL, "input", number);
    const fy_allocation record = {end_input_watch, watch, .place = FERRY_HOST, .uses_others = true};
    return fy_first_failure(status, fy_register_allocation(record, &(uint64_t){0}));
}
