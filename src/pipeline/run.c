/* ferry_pipeline_run: a whole stack, frame by frame. */
#include <stdio.h>
#include <string.h>

#include "pipeline/pipeline.h"
#include "runtime/arguments.h"
#include "runtime/stores.h"

typedef struct {
    ferry_view view;
    int axis;
} stack;

static ferry_view frame_of(stack s, int64_t index) {
    fy_narrow(&s.view, s.axis, index, 1, 1);
    fy_drop_axis(&s.view, s.axis);
    s.view.private_flags &= ~(uint32_t)FY_OWNS;
    return s.view;
}

/* A frame is read before it is written, but may be written before the next is read. */
static bool overlaps_only_within_frames(stack dst, stack src) {
    int64_t step = dst.view.stride[dst.axis];
    if (dst.view.shape.dim[dst.axis] == 1) return true;
    if (step != src.view.stride[src.axis]) return false;
    size_t axis_bytes = (size_t)dst.view.shape.rank * sizeof(int64_t);
    if (dst.view.data == src.view.data && dst.view.shape.rank == src.view.shape.rank &&
        fy_size(src.view.dtype) <= fy_size(dst.view.dtype) &&
        memcmp(dst.view.shape.dim, src.view.shape.dim, axis_bytes) == 0 &&
        memcmp(dst.view.stride, src.view.stride, axis_bytes) == 0)
        return true;
    ferry_view first[2] = {frame_of(dst, 0), frame_of(src, 0)};
    fy_range a = fy_view_range(&first[0]), b = fy_view_range(&first[1]);
    return fy_max((int64_t)a.end, (int64_t)b.end) - fy_min((int64_t)a.begin, (int64_t)b.begin) <=
           fy_abs(step);
}

static ferry_status check_stacks(ferry_pipeline *pipeline, stack *dst, stack *src) {
    FY_TRY(fy_check_pair(&dst->view, &src->view));
    FY_TRY(fy_check_pipeline(pipeline));
    FY_TRY(fy_resolve_axis(&dst->axis, dst->view.shape.rank, "dst: frame_axis"));
    FY_TRY(fy_resolve_axis(&src->axis, src->view.shape.rank, "src: frame_axis"));
    int64_t frames = dst->view.shape.dim[dst->axis], given = src->view.shape.dim[src->axis];
    if (frames != given)
        return FY_FAIL(FERRY_SHAPE_MISMATCH,
                       "axis %d has %" PRId64 " frames in dst %s but %" PRId64 " in src %s",
                       dst->axis, frames, fy_shape_text(&dst->view.shape).text, given,
                       fy_shape_text(&src->view.shape).text);
    if (fy_views_meet(&dst->view, &src->view) && !overlaps_only_within_frames(*dst, *src))
        return FY_FAIL(FERRY_UNSUPPORTED, "a frame of dst may overlap another frame of src");
    int64_t pending = fy_pending_frames(pipeline);
    if (pending == 0) return FERRY_OK;
    return FY_FAIL(FERRY_BAD_ARGUMENT, "pipeline has %" PRId64 " frames pending; pop them first",
                   pending);
}

typedef struct {
    ferry_status status;
    int64_t frame;
    char message[FY_MESSAGE_BYTES];
} first_failure;

static void note(first_failure *first, int64_t frame, ferry_status status) {
    if (status == FERRY_OK || (first->status != FERRY_OK && first->frame < frame)) return;
    first->status = status;
    first->frame = frame;
    snprintf(first->message, sizeof first->message, "%s", ferry_error());
}

ferry_status ferry_pipeline_run(ferry_pipeline *pipeline, ferry_view dst, ferry_view src,
                                int frame_axis) {
    fy_name_call(__func__);
    stack out = {dst, frame_axis}, in = {src, frame_axis};
    FY_TRY(check_stacks(pipeline, &out, &in));
    first_failure failure = {FERRY_OK, 0, ""};
    int64_t frames = dst.shape.dim[out.axis], pushed = 0;
    for (int64_t popped = 0; popped < frames;) {
        if (pushed == frames || pushed - popped == fy_pipeline_slots(pipeline)) {
            note(&failure, popped++, ferry_pipeline_pop(pipeline, NULL));
            continue;
        }
        ferry_status status =
            ferry_pipeline_push(pipeline, frame_of(out, pushed), frame_of(in, pushed));
        note(&failure, pushed, status);
        /* What stops one push, such as a lack of memory, would stop the rest. */
        if (status == FERRY_OK)
            pushed++;
        else
            frames = pushed;
    }
    if (failure.status == FERRY_OK) return FERRY_OK;
    fy_name_call(__func__);
    return FY_FAIL(failure.status, "frame %" PRId64 ": %s", failure.frame, failure.message);
}
