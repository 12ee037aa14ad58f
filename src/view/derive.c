/* Changes to one axis, or to the order of the axes. */
#include "view/derive.h"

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

ferry_status fy_permute(ferry_view *view, const int *axes) {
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

ferry_status fy_split_parts(ferry_view *view) {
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
