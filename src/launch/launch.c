/* The library's share of FERRY_LAUNCH: what comes before the kernel, and after it. */
#include <ferry/detail/races.h>
#include <stdio.h>
#include <stdlib.h>

#include "launch/shares.h"
#include "launch/watch.h"
#include "runtime/allocations.h"
#include "runtime/arguments.h"
#include "runtime/mailboxes.h"
#include "system/shortage.h"
#include "verbs/verbs.h"

static void name_launch(const char *kernel) {
    static _Thread_local char name[96];
    snprintf(name, sizeof name, "FERRY_LAUNCH(%.64s)", kernel ? kernel : "");
    fy_name_call(kernel ? name : "ferry_check_kernels");
}

static ferry_status check_span(const ferry_argument_ *span, const char *name) {
    const ferry_view *view = span->view;
    if (!(span->types >> view->dtype & 1))
        return FY_FAIL(FERRY_TYPE_MISMATCH, "%s holds %s, but its span has the element type %s",
                       name, ferry_dtype_name(view->dtype), fy_types_name(span->types));
    if (span->rank != view->shape.rank)
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "%s has shape %s, but its span has rank %d", name,
                       fy_shape_text(&view->shape).text, span->rank);
    if (span->is_written && (view->private_flags & FY_IS_READ_ONLY))
        return FY_FAIL(FERRY_READ_ONLY, "%s is read-only, but its span is not of const", name);
    return FERRY_OK;
}

static ferry_status check_view(const ferry_argument_ *argument, const char *name) {
    const ferry_view *view = argument->view;
    FY_TRY(fy_check_readable(view, name));
    FY_TRY(fy_check_in_memory(view, name));
    if (argument->rank > 0) FY_TRY(check_span(argument, name));
    int64_t count = fy_count(&view->shape), longest = 1;
    if (count == 0) return FERRY_OK;
    if (!fy_is_aligned(view))
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "%s has an address or a stride that is misaligned for %s; "
                       "copy it to memory from ferry_alloc",
                       name, ferry_dtype_name(view->dtype));
    for (int a = 0; a < view->shape.rank; a++) longest = fy_max(longest, view->shape.dim[a]);
    if (count / longest <= INT32_MAX) return FERRY_OK;
    return FY_FAIL(FERRY_UNSUPPORTED,
                   "%s %s is too large: without its longest axis, the limit is 2^31 - 1 elements",
                   name, fy_shape_text(&view->shape).text);
}

static ferry_status check_argument(const ferry_argument_ *argument, int number, ferry_place where) {
    char name[32] = "the view to cover";
    if (number > 0) snprintf(name, sizeof name, "argument %d", number);
    FY_TRY(argument->view ? check_view(argument, name) : fy_check_texture(argument->texture, name));
    /* A kernel built for the first release would take a spline's coefficients for its values. */
    if (!argument->view && argument->texture->private_texels.filter == FERRY_CUBIC)
        return FY_FAIL(FERRY_UNSUPPORTED, "%s is a cubic texture, which only ferry_sample can read",
                       name);
    ferry_place place = argument->view ? argument->view->place : argument->texture->place;
    if (fy_processor_of(place) == fy_processor_of(where)) return FERRY_OK;
    return FY_FAIL(FERRY_BAD_ARGUMENT,
                   "%s is a %s in %s, but the kernel runs on %s, where the view to cover is; "
                   "copy it there first",
                   name, argument->view ? "view" : "texture", fy_place_text(place).text,
                   fy_is_gpu(where) ? fy_place_text(where).text : "the CPU");
}

ferry_status ferry_begin_launch_(const char *kernel, const ferry_argument_ *arguments, int count,
                                 ferry_stream stream, bool has_gpu_code) {
    name_launch(kernel);
    ferry_place where = arguments[0].view->place;
    ferry_place places[2] = {where, where};
    for (int i = 0; i < count; i++) {
        if (arguments[i].view || arguments[i].texture)
            FY_TRY(check_argument(&arguments[i], i, where));
        if (arguments[i].view && arguments[i].view->place == FERRY_PINNED) places[1] = FERRY_PINNED;
    }
    if (fy_is_gpu(where) && !has_gpu_code)
        return FY_FAIL(FERRY_UNSUPPORTED,
                       "the view to cover is on %s, but nvcc did not compile this launch; "
                       "build the file with nvcc, or use a view on the host",
                       fy_place_text(where).text);
    fy_queue queue;
    FY_TRY(fy_begin_verb(&queue, places, 2, stream));
    if (queue.place == fy_processor_of(where)) return FERRY_OK;
    return FY_FAIL(FERRY_BAD_ARGUMENT, "the stream is of %s, but the view to cover is on %s",
                   fy_place_text(queue.place).text, fy_place_text(where).text);
}

/* What lies in ferry_launch_.state. */
typedef struct __attribute__((may_alias)) {
    ferry_place place; /* the processor */
    fy_device_guard guard;
    fy_mailbox_lease lease;
    uint64_t touches_ticket;
    fy_watch *watches; /* null, or one for each argument */
} launch_state;

_Static_assert(sizeof(launch_state) <= sizeof((ferry_launch_){0}.state), "the state fits");

/* A texture belongs to the primary context. Any other launch stays in a context of the program's
 * own, where the rest of its state is. */
static ferry_status enter_gpu(ferry_launch_ *launch, launch_state *state) {
    fy_queue queue = {state->place, launch->stream};
    const bool is_checked = launch->flags & FERRY_CHECKS_ALL_;
    if (is_checked) FY_TRY(fy_refuse_capture(queue, "the wait of FERRY_CHECKED"));
    const bool is_foreign = fy_gpu.is_foreign(queue);
    const bool moves = is_foreign && (launch->flags & FERRY_MAY_HOLD_TEXTURE_);
    if (moves) FY_TRY(fy_leave_foreign_context(&queue));
    launch->stream = queue.stream;

    const bool waits = is_checked || !queue.stream;
    const bool is_stages = !waits && queue.stream == fy_this_stage.stream;
    fy_mailbox_lease *lease = is_stages ? fy_this_stage.lease : &state->lease;
    if (!lease->mailbox) FY_TRY(fy_take_mailbox(lease, queue.place, !waits && !is_stages));
    launch->checks.mailbox = lease->mailbox;
    return is_foreign && !moves ? FERRY_OK : fy_gpu.enter(&state->guard, queue.place);
}

/* The table has room for a few arrays like the one to cover, within 8 MiB. */
static ferry_status create_touches(ferry_launch_ *launch, launch_state *state) {
    enum { LEAST_SLOTS = 1 << 9, MOST_SLOTS = 1 << 16, SLOTS_PER_ITERATION = 8 };
    const int64_t count = fy_count(&launch->arguments[0].view->shape);
    int64_t slots = LEAST_SLOTS;
    while (slots < MOST_SLOTS && slots / SLOTS_PER_ITERATION < count) slots *= 2;
    const int64_t bytes = (2 * slots + 1) * (int64_t)sizeof(ferry_touch_);
    ferry_view table = {
        .shape = {1, {bytes}}, .stride = {1}, .dtype = FERRY_U8, .place = state->place};
    FY_TRY(fy_allocate(&table, bytes, 0));
    state->touches_ticket = table.private_ticket;
    launch->checks.touches = table.data;
    launch->checks.slots = (uint64_t)slots;
    const fy_queue queue = {state->place, NULL};
    return fy_end_verb(queue, fy_fill(queue, &table, &(fy_element){{0}}));
}

/* An array may be passed twice, as in an update in place. */
static bool is_written_elsewhere(const ferry_launch_ *launch, const ferry_view *view) {
    for (int i = 1; i < launch->count; i++) {
        const ferry_view *other = launch->arguments[i].view;
        if (other && !(other->private_flags & FY_IS_READ_ONLY) &&
            fy_ranges_meet(fy_view_range(other), fy_view_range(view)))
            return true;
    }
    return false;
}

static ferry_status watch_read_only_views(const ferry_launch_ *launch, launch_state *state) {
    state->watches = fy_calloc((size_t)launch->count * sizeof *state->watches);
    if (!state->watches) return FY_FAIL(FERRY_NO_MEMORY, "no memory to check a launch");
    for (int i = 1; i < launch->count; i++) {
        const ferry_view *view = launch->arguments[i].view;
        if (view && (view->private_flags & FY_IS_READ_ONLY) && !is_written_elsewhere(launch, view))
            FY_TRY(fy_begin_watch(&state->watches[i], *view, launch->stream, "argument", i));
    }
    return FERRY_OK;
}

static ferry_status prepare_checks(ferry_launch_ *launch, launch_state *state) {
    launch->checks = (ferry_checks_){.mailbox = &launch->mailbox};
    if (fy_is_gpu(state->place)) FY_TRY(enter_gpu(launch, state));
    if (launch->flags & FERRY_CHECKS_RACES_) FY_TRY(create_touches(launch, state));
    return launch->flags & FERRY_CHECKS_ALL_ ? watch_read_only_views(launch, state) : FERRY_OK;
}

ferry_status ferry_open_launch_(ferry_launch_ *launch) {
    FY_TRY(ferry_begin_launch_(launch->kernel, launch->arguments, launch->count, launch->stream,
                               launch->flags & FERRY_HAS_GPU_CODE_));
    const ferry_view *cover = launch->arguments[0].view;
    if (fy_count(&cover->shape) == 0) return FERRY_OK;
    if (launch->flags & FERRY_CHECKS_ALL_) FY_TRY(fy_empty_mailbox(&ferry_this_thread_()->mailbox));
    launch_state *state = (launch_state *)launch->state;
    *state = (launch_state){.place = fy_processor_of(cover->place)};
    if (!fy_is_gpu(state->place)) fy_plan_shares(launch);
    launch->is_open = true;
    const ferry_status status = prepare_checks(launch, state);
    return status == FERRY_OK ? status : ferry_close_launch_(launch, status);
}

ferry_status ferry_close_launch_(ferry_launch_ *launch, ferry_status status) {
    if (!launch->is_open) return status;
    launch->is_open = false;
    launch_state *state = (launch_state *)launch->state;
    if (fy_is_gpu(state->place))
        fy_gpu.leave(&state->guard);
    else
        for (uint64_t entry = 0; entry < 2 * launch->checks.slots; entry++)
            ferry_judge_touch_(&launch->checks, entry);
    char earlier[FY_MESSAGE_BYTES];
    if (status != FERRY_OK) snprintf(earlier, sizeof earlier, "%s", ferry_error());
    for (int i = 1; state->watches && i < launch->count; i++)
        fy_end_watch(&state->watches[i], &launch->mailbox);
    free(state->watches);
    if (state->touches_ticket) fy_release_allocation(state->touches_ticket);

    name_launch(launch->kernel);
    const bool has_waited = state->lease.number > 0;
    ferry_status found = fy_return_mailbox(&state->lease);
    /* Only a write to a read-only view is posted here after a GPU's launch, and it matters most. */
    found = fy_first_failure(fy_empty_mailbox(&launch->mailbox), found);
    if (found == FERRY_OK && status == FERRY_OK && has_waited)
        found = fy_take_late_fault(state->place);
    if (status != FERRY_OK) fy_restore_error(earlier);
    return fy_first_failure(status, found);
}

ferry_status ferry_report_fault_(const char *kernel, const ferry_fault_ *fault) {
    name_launch(kernel);
    return fy_report_fault(fault);
}

ferry_status ferry_report_cuda_(const char *kernel, const char *error) {
    name_launch(kernel);
    return FY_FAIL(FERRY_DEVICE_FAILED, "CUDA reports: %s", error);
}
