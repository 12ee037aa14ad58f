/* Giving a view a new shape. */
#include <string.h>

#include "view/derive.h"

static void set_shape(ferry_view *view, const ferry_shape *shape) {
    memset(view->stride, 0, sizeof view->stride);
    view->shape = *shape;
}

/* Cuts the new axes, fastest first, from runs of old axes that step evenly through memory. */
static bool restride(ferry_view *view, const ferry_view *old, ferry_layout layout) {
    fy_order from = fy_layout_order(layout, old->shape.rank);
    fy_order to = fy_layout_order(layout, view->shape.rank);
    int64_t left_in_run = 1, stride = fy_size(view->dtype);
    for (int i = 0, next = 0; i < view->shape.rank; i++) {
        int64_t length = view->shape.dim[to.axis[i]];
        while (left_in_run % length != 0) {
            int axis = from.axis[next++];
            if (old->shape.dim[axis] == 1) continue;
            if (left_in_run == 1) stride = old->stride[axis];
            if (old->stride[axis] != stride * left_in_run) return false;
            left_in_run *= old->shape.dim[axis];
        }
        view->stride[to.axis[i]] = stride;
        stride *= length;
        left_in_run /= length;
    }
    return true;
}

ferry_status fy_reshape(ferry_view *view, const ferry_shape *shape, ferry_layout layout) {
    FY_TRY(fy_check_shape(shape, view->dtype, "shape"));
    FY_TRY(fy_check_layout(layout, false));
    const ferry_view old = *view;
    if (fy_count(shape) != fy_count(&old.shape))
        return FY_FAIL(FERRY_SHAPE_MISMATCH,
                       "view %s has %" PRId64 " elements but shape %s has %" PRId64,
                       fy_shape_text(&old.shape).text, fy_count(&old.shape),
                       fy_shape_text(shape).text, fy_count(shape));
    set_shape(view, shape);
    if (fy_count(shape) == 0) {
        fy_order order = fy_layout_order(layout, shape->rank);
        fy_lay_out(view, &order, 1);
    } else if (!restride(view, &old, layout)) {
        return FY_FAIL(FERRY_UNSUPPORTED,
                       "the strides of view %s cannot give shape %s in %s order without a copy",
                       fy_shape_text(&old.shape).text, fy_shape_text(shape).text,
                       layout == FERRY_ROW_MAJOR ? "row-major" : "column-major");
    }
    return FERRY_OK;
}

ferry_status fy_broadcast(ferry_view *view, const ferry_shape *shape) {
    FY_TRY(fy_check_shape(shape, view->dtype, "shape"));
    const ferry_view old = *view;
    int added = shape->rank - old.shape.rank;
    if (added < 0)
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "view %s has more axes than shape %s",
                       fy_shape_text(&old.shape).text, fy_shape_text(shape).text);
    set_shape(view, shape);
    for (int a = 0; a < old.shape.rank; a++) {
        if (old.shape.dim[a] == shape->dim[added + a])
            view->stride[added + a] = old.stride[a];
        else if (old.shape.dim[a] != 1)
            return FY_FAIL(FERRY_SHAPE_MISMATCH,
                           "axis %d of view %s has length %" PRId64
                           ", and only length 1 stretches to %" PRId64,
                           a, fy_shape_text(&old.shape).text, old.shape.dim[a],
                           shape->dim[added + a]);
    }
    return FERRY_OK;
}
