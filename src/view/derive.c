/* The view functions that change one axis, or only the order of axes. */
#include "view/derive.h"

ferry_status fy_begin_view(ferry_view *view, const char *function) {
    fy_name_call(function);
    view->private_flags &= ~(uint32_t)FY_OWNS;
    return fy_check_view(view, "view");
}

static ferry_status resolve_position(int64_t *position, int64_t length, int64_t highest, int axis,
                                     const char *name) {
    if (*position < -length || *position > highest)
        return FY_FAIL(FERRY_OUT_OF_RANGE,
                       "%s %" PRId64 " is outside axis %d, which has length %" PRId64, name,
                       *position, axis, length);
    if (*position < 0) *position += length;
    return FERRY_OK;
}

ferry_status fy_slice_axis(ferry_view *view, int axis, int64_t start, int64_t stop, int64_t step) {
    if (step == FERRY_END) step = 1;
    if (step == 0) return FY_FAIL(FERRY_BAD_ARGUMENT, "the step on axis %d is 0", axis);
    int64_t length = view->shape.dim[axis];
    bool ascends = step > 0;
    if (start == FERRY_END)
        start = ascends ? 0 : length - 1;
    else
        FY_TRY(resolve_position(&start, length, ascends ? length : length - 1, axis, "start"));
    if (stop == FERRY_END)
        stop = ascends ? length : -1;
    else
        FY_TRY(resolve_position(&stop, length, length, axis, "stop"));
    int64_t distance = ascends ? stop - start : start - stop;
    fy_narrow(view, axis, start, distance > 0 ? (distance - 1) / fy_abs(step) + 1 : 0, step);
    return FERRY_OK;
}

ferry_status fy_index_axis(ferry_view *view, int axis, int64_t i) {
    int64_t length = view->shape.dim[axis];
    FY_TRY(resolve_position(&i, length, length - 1, axis, "index"));
    fy_narrow(view, axis, i, 1, 1);
    return FERRY_OK;
}

static ferry_status begin_on_axis(ferry_view *view, int *axis, const char *function) {
    FY_TRY(fy_begin_view(view, function));
    return fy_resolve_axis(axis, view->shape.rank, "axis");
}

ferry_view ferry_slice(ferry_view view, int axis, int64_t start, int64_t stop, int64_t step) {
    ferry_status status = begin_on_axis(&view, &axis, __func__);
    if (status == FERRY_OK) status = fy_slice_axis(&view, axis, start, stop, step);
    return fy_finish_view(&view, status);
}

ferry_view ferry_index(ferry_view view, int axis, int64_t i) {
    ferry_status status = begin_on_axis(&view, &axis, __func__);
    if (status == FERRY_OK) status = fy_index_axis(&view, axis, i);
    if (status == FERRY_OK) fy_drop_axis(&view, axis);
    return fy_finish_view(&view, status);
}

ferry_view ferry_flip(ferry_view view, int axis) {
    ferry_status status = begin_on_axis(&view, &axis, __func__);
    if (status == FERRY_OK) status = fy_slice_axis(&view, axis, FERRY_END, FERRY_END, -1);
    return fy_finish_view(&view, status);
}

static ferry_status permute(ferry_view *view, const int *axes) {
    const ferry_view original = *view;
    int rank = view->shape.rank;
    bool taken[FERRY_MAX_RANK] = {false};
    for (int a = 0; a < rank; a++) {
        int from = axes ? axes[a] : rank - 1 - a;
        FY_TRY(fy_resolve_axis(&from, rank, "axis"));
        if (taken[from]) return FY_FAIL(FERRY_BAD_ARGUMENT, "axes lists axis %d twice", from);
        taken[from] = true;
        view->shape.dim[a] = original.shape.dim[from];
        view->stride[a] = original.stride[from];
    }
    return FERRY_OK;
}

ferry_view ferry_permute(ferry_view view, const int *axes) {
    ferry_status status = fy_begin_view(&view, __func__);
    if (status == FERRY_OK) status = permute(&view, axes);
    return fy_finish_view(&view, status);
}

static ferry_status split_parts(ferry_view *view) {
    if (!fy_is_complex(view->dtype))
        return FY_FAIL(FERRY_TYPE_MISMATCH, "view is %s, which is not complex",
                       ferry_dtype_name(view->dtype));
    if (view->shape.rank == FERRY_MAX_RANK)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "view has rank %d, the limit, so it cannot gain an axis",
                       FERRY_MAX_RANK);
    view->dtype = fy_part_type(view->dtype);
    view->stride[view->shape.rank] = fy_size(view->dtype);
    view->shape.dim[view->shape.rank++] = 2;
    return FERRY_OK;
}

ferry_view ferry_parts(ferry_view view) {
    ferry_status status = fy_begin_view(&view, __func__);
    if (status == FERRY_OK) status = split_parts(&view);
    return fy_finish_view(&view, status);
}

ferry_view ferry_read_only(ferry_view view) {
    ferry_status status = fy_begin_view(&view, __func__);
    view.private_flags |= FY_IS_READ_ONLY;
    return fy_finish_view(&view, status);
}
