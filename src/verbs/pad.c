/* ferry_pad: the interior is a copy, and the border is made where the destination lives. */
#include <string.h>

#include "blocks/copy.h"
#include "runtime/arguments.h"
#include "verbs/verbs.h"
#include "view/derive.h"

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

ferry_status fy_pad(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                    const fy_border *border) {
    if (fy_count(&dst->shape) == fy_count(&src->shape)) return fy_copy(queue, dst, src);
    bool is_done = false;
    if (fy_is_gpu(queue.place) && dst->place == queue.place && src->place == queue.place &&
        !border->sides && fy_count(&src->shape) > 0 &&
        !fy_ranges_meet(fy_view_range(dst), fy_view_range(src)))
        FY_TRY(fy_gpu.pad(queue, dst, src, border, &is_done));
    if (is_done) return FERRY_OK;
    FY_TRY(fy_check_capture(queue, fy_is_gpu(dst->place) ? dst->place : queue.place,
                            (const ferry_view *[]){dst, src}, 2));
    FY_TRY(write_interior(queue, dst, src, border));
    return fy_write_border(queue, dst, border);
}

static ferry_status check_fit(const ferry_view *dst, const ferry_view *src, int axis,
                              const ferry_pad_options *options, const char *before_name) {
    int64_t room = dst->shape.dim[axis], length = src->shape.dim[axis];
    int64_t before = options->before[axis];
    if (length > room)
        return FY_FAIL(FERRY_SHAPE_MISMATCH,
                       "axis %d has length %" PRId64 " in src %s but only %" PRId64 " in dst %s",
                       axis, length, fy_shape_text(&src->shape).text, room,
                       fy_shape_text(&dst->shape).text);
    if (before < 0 || before > room - length)
        return FY_FAIL(FERRY_OUT_OF_RANGE,
                       "%s[%d] is %" PRId64 "; with length %" PRId64 " in src and %" PRId64
                       " in dst, the limit is 0 to %" PRId64,
                       before_name, axis, before, length, room, room - length);
    if (length == 0 && options->mode != FERRY_CONSTANT && fy_count(&dst->shape) > 0)
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "axis %d of src is empty, which only FERRY_CONSTANT can extend", axis);
    return FERRY_OK;
}

static ferry_status check_pad(const ferry_view *dst, const ferry_view *src,
                              const ferry_pad_options *options, const char *before_name) {
    FY_TRY(fy_check_same_rank(dst, src));
    FY_TRY(fy_check_convertible(dst, src));
    FY_TRY(fy_check_reserved(options->reserved));
    FY_TRY(fy_check_mode(options->mode));
    for (int a = 0; a < dst->shape.rank; a++) FY_TRY(check_fit(dst, src, a, options, before_name));
    for (int a = dst->shape.rank; a < FERRY_MAX_RANK; a++)
        if (options->before[a] != 0)
            return FY_FAIL(FERRY_OUT_OF_RANGE,
                           "options.before[%d] is %" PRId64 ", but the views have rank %d", a,
                           options->before[a], dst->shape.rank);
    return FERRY_OK;
}

static fy_border border_around(const ferry_view *src, const ferry_pad_options *options) {
    fy_border border = {.mode = options->mode, .inside = src->shape};
    memcpy(border.before, options->before, sizeof border.before);
    return border;
}

static ferry_status run(const ferry_view *dst, const ferry_view *src, const fy_border *border,
                        ferry_stream stream) {
    if (fy_count(&dst->shape) == 0) return FERRY_OK;
    if (fy_copies_in_blocks(dst, src, stream)) return fy_pad_in_blocks(dst, src, border, stream);
    fy_queue queue;
    FY_TRY(fy_begin_verb(&queue, (ferry_place[]){dst->place, src->place}, 2, stream));
    return fy_end_verb(queue, fy_pad(queue, dst, src, border));
}

ferry_status ferry_pad(ferry_view dst, ferry_view src, const ferry_pad_options *options,
                       ferry_stream stream) {
    static const ferry_pad_options defaults;
    fy_name_call(__func__);
    if (!options) options = &defaults;
    FY_TRY(fy_check_pair(&dst, &src));
    FY_TRY(check_pad(&dst, &src, options, "options.before"));
    fy_border border = border_around(&src, options);
    border.constant = fy_element_of(options->value, dst.dtype);
    return run(&dst, &src, &border, stream);
}

/* Fills `sides` with two elements of dst's type for each axis. */
static ferry_status convert_values(fy_element *sides, const ferry_view *dst, ferry_view values) {
    FY_TRY(fy_check_readable(&values, "values"));
    if (values.place != FERRY_HOST)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "values is in %s, not in FERRY_HOST",
                       fy_place_text(values.place).text);
    if (fy_is_complex(values.dtype) && !fy_is_complex(dst->dtype))
        return FY_FAIL(FERRY_TYPE_MISMATCH, "values is %s, but dst is %s",
                       ferry_dtype_name(values.dtype), ferry_dtype_name(dst->dtype));
    const ferry_view table = {.data = sides,
                              .shape = {2, {dst->shape.rank, 2}},
                              .stride = {2 * sizeof *sides, sizeof *sides},
                              .dtype = dst->dtype,
                              .place = FERRY_HOST};
    const ferry_shape given = values.shape;
    if (fy_broadcast(&values, &table.shape) != FERRY_OK)
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "values %s does not broadcast to %s",
                       fy_shape_text(&given).text, fy_shape_text(&table.shape).text);
    return fy_copy((fy_queue){FERRY_HOST, NULL}, &table, &values);
}

ferry_status ferry_pad_constant(ferry_view dst, ferry_view src, const int64_t *before,
                                ferry_view values, ferry_stream stream) {
    fy_name_call(__func__);
    FY_TRY(fy_check_pair(&dst, &src));
    ferry_pad_options options = {.mode = FERRY_CONSTANT};
    for (int a = 0; before && a < dst.shape.rank; a++) options.before[a] = before[a];
    FY_TRY(check_pad(&dst, &src, &options, "before"));
    fy_element sides[2 * FERRY_MAX_RANK] = {0};
    FY_TRY(convert_values(sides, &dst, values));
    fy_border border = border_around(&src, &options);
    border.constant = sides[0];
    for (int i = 1; i < 2 * dst.shape.rank; i++)
        if (memcmp(&sides[i], &sides[0], sizeof *sides) != 0) border.sides = sides;
    return run(&dst, &src, &border, stream);
}
