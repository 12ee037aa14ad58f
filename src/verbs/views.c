/* The public functions that check a view, or make a new one of the same memory. */
#include "runtime/arguments.h"
#include "runtime/stores.h"
#include "view/derive.h"

/* Checks `view`, and makes it one that does not own its memory. */
static ferry_status begin(ferry_view *view, const char *function) {
    fy_name_call(function);
    view->private_flags &= ~(uint32_t)FY_OWNS;
    return fy_check_not_freed(view, "view");
}

static ferry_status begin_on_axis(ferry_view *view, int *axis, const char *function) {
    FY_TRY(begin(view, function));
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

ferry_view ferry_select(ferry_view view, const char *spec) {
    ferry_status status = begin(&view, __func__);
    if (status == FERRY_OK) status = fy_select(&view, spec);
    return fy_finish_view(&view, status);
}

ferry_view ferry_permute(ferry_view view, const int *axes) {
    ferry_status status = begin(&view, __func__);
    if (status == FERRY_OK) status = fy_permute(&view, axes);
    return fy_finish_view(&view, status);
}

ferry_view ferry_reshape(ferry_view view, ferry_shape shape, ferry_layout order) {
    ferry_status status = begin(&view, __func__);
    if (status == FERRY_OK) status = fy_reshape(&view, &shape, order);
    if (status == FERRY_OK) status = fy_check_selection(&view, "the reshaped view");
    return fy_finish_view(&view, status);
}

ferry_view ferry_broadcast(ferry_view view, ferry_shape shape) {
    ferry_status status = begin(&view, __func__);
    if (status == FERRY_OK) status = fy_broadcast(&view, &shape);
    return fy_finish_view(&view, status);
}

ferry_view ferry_parts(ferry_view view) {
    ferry_status status = begin(&view, __func__);
    if (status == FERRY_OK) status = fy_split_parts(&view);
    return fy_finish_view(&view, status);
}

/* Compiled kernels may validate their views through this call, so it also sees a GPU's reset. */
ferry_view ferry_read_only(ferry_view view) {
    fy_name_call(__func__);
    view.private_flags = (view.private_flags & ~(uint32_t)FY_OWNS) | FY_IS_READ_ONLY;
    return fy_finish_view(&view, fy_check_readable(&view, "view"));
}

ferry_status ferry_check_view(ferry_view view) {
    fy_name_call(__func__);
    return fy_check_readable(&view, "view");
}
