/* ferry_pad: the interior is a copy, and the border is made where the destination lives. */
#include "runtime/arguments.h"
#include "verbs/verbs.h"

static bool needs_temporary(const ferry_view *dst, const ferry_view *src) {
    fy_move move = fy_move_between(dst, src);
    return fy_choose_route(&move, 0) == FY_ROUTE_TEMPORARY;
}

static ferry_status write_interior(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                                   const fy_border *border) {
    ferry_view interior = fy_interior(dst, border);
    if (dst->data != src->data || fy_count(&src->shape) == 0 || !needs_temporary(&interior, src))
        return fy_copy(queue, &interior, src);
    /* An array that both shrinks and shifts stays in place if it does one at a time. */
    ferry_view corner = fy_interior(dst, &(fy_border){.inside = border->inside});
    if (needs_temporary(&corner, src)) return fy_copy(queue, &interior, src);
    FY_TRY(fy_copy(queue, &corner, src));
    return fy_copy(queue, &interior, &corner);
}

typedef struct {
    fy_queue queue;
    const fy_element *constant;
} border_writer;

static ferry_status write_part(const ferry_view *part, const ferry_view *from, void *context) {
    const border_writer *writer = context;
    const fy_backend *backend = fy_backend_of(writer->queue.place);
    fy_move move = from ? fy_move_between(part, from) : fy_move_filling(part);
    return from ? fy_move_locally(writer->queue, &move)
                : backend->fill(writer->queue, &move, writer->constant);
}

static ferry_status write_border(fy_queue queue, const ferry_view *dst, const fy_border *border) {
    border_writer writer = {queue, &border->constant};
    /* The CPU would have to wait for the stream, and a GPU can reach pinned memory. */
    if (dst->place != FERRY_PINNED || !queue.stream)
        FY_TRY(fy_hop(queue, dst->place, &writer.queue));
    return fy_hop_back(queue, writer.queue, fy_walk_border(dst, border, write_part, &writer));
}

ferry_status fy_pad(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                    const fy_border *border) {
    if (fy_count(&dst->shape) == fy_count(&src->shape)) return fy_copy(queue, dst, src);
    bool is_done = false;
    if (fy_is_gpu(queue.place) && dst->place == queue.place && src->place == queue.place &&
        fy_count(&src->shape) > 0 && !fy_ranges_meet(fy_view_range(dst), fy_view_range(src)))
        FY_TRY(fy_gpu.pad(queue, dst, src, border, &is_done));
    if (is_done) return FERRY_OK;
    FY_TRY(fy_check_capture(queue, fy_is_gpu(dst->place) ? dst->place : queue.place,
                            (const ferry_view *[]){dst, src}, 2));
    FY_TRY(write_interior(queue, dst, src, border));
    return write_border(queue, dst, border);
}

static ferry_status check_fit(const ferry_view *dst, const ferry_view *src, int axis,
                              const ferry_pad_options *options) {
    int64_t room = dst->shape.dim[axis], length = src->shape.dim[axis];
    int64_t before = options->before[axis];
    if (length > room)
        return FY_FAIL(FERRY_SHAPE_MISMATCH,
                       "axis %d has length %" PRId64 " in src %s but only %" PRId64 " in dst %s",
                       axis, length, fy_shape_text(&src->shape).text, room,
                       fy_shape_text(&dst->shape).text);
    if (before < 0 || before > room - length)
        return FY_FAIL(FERRY_OUT_OF_RANGE,
                       "options.before[%d] is %" PRId64 "; with length %" PRId64
                       " in src and %" PRId64 " in dst, the limit is 0 to %" PRId64,
                       axis, before, length, room, room - length);
    if (length == 0 && options->mode != FERRY_CONSTANT && fy_count(&dst->shape) > 0)
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "axis %d of src is empty, which only FERRY_CONSTANT can extend", axis);
    return FERRY_OK;
}

static ferry_status check_pad(const ferry_view *dst, const ferry_view *src,
                              const ferry_pad_options *options) {
    FY_TRY(fy_check_pair(dst, src));
    FY_TRY(fy_check_same_rank(dst, src));
    FY_TRY(fy_check_convertible(dst, src));
    FY_TRY(fy_check_reserved(options->reserved));
    FY_TRY(fy_check_mode(options->mode));
    for (int a = 0; a < dst->shape.rank; a++) FY_TRY(check_fit(dst, src, a, options));
    for (int a = dst->shape.rank; a < FERRY_MAX_RANK; a++)
        if (options->before[a] != 0)
            return FY_FAIL(FERRY_OUT_OF_RANGE,
                           "options.before[%d] is %" PRId64 ", but the views have rank %d", a,
                           options->before[a], dst->shape.rank);
    return FERRY_OK;
}

ferry_status ferry_pad(ferry_view dst, ferry_view src, const ferry_pad_options *options,
                       ferry_stream stream) {
    static const ferry_pad_options defaults;
    fy_name_call(__func__);
    if (!options) options = &defaults;
    FY_TRY(check_pad(&dst, &src, options));
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    fy_border border = {.mode = options->mode,
                        .constant = fy_element_of(options->value, dst.dtype),
                        .inside = src.shape};
    for (int a = 0; a < dst.shape.rank; a++) border.before[a] = options->before[a];
    fy_queue queue;
    FY_TRY(fy_begin_verb(&queue, (ferry_place[]){dst.place, src.place}, 2, stream));
    return fy_end_verb(queue, fy_pad(queue, &dst, &src, &border));
}
