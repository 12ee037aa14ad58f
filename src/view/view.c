#include "view/view.h"

#include <stdio.h>
#include <stdlib.h>

int64_t fy_count(const ferry_shape *shape) {
    int64_t count = 1;
    for (int a = 0; a < shape->rank; a++) count *= shape->dim[a];
    return count;
}

fy_range fy_view_range(const ferry_view *view) {
    fy_range range = {(uintptr_t)view->data, (uintptr_t)view->data};
    if (fy_count(&view->shape) == 0) return range;
    range.end += (uintptr_t)fy_size(view->dtype);
    for (int a = 0; a < view->shape.rank; a++) {
        int64_t reach = (view->shape.dim[a] - 1) * view->stride[a];
        *(reach < 0 ? &range.begin : &range.end) += (uintptr_t)reach;
    }
    return range;
}

static int64_t sort_key(const ferry_view *view, int axis) {
    return view->shape.dim[axis] > 1 ? fy_abs(view->stride[axis]) : INT64_MAX;
}

fy_order fy_memory_order(const ferry_view *view) {
    fy_order order = {{0}};
    for (int sorted = 0; sorted < view->shape.rank; sorted++) {
        int axis = view->shape.rank - 1 - sorted, at = sorted;
        for (; at > 0 && sort_key(view, order.axis[at - 1]) > sort_key(view, axis); at--)
            order.axis[at] = order.axis[at - 1];
        order.axis[at] = axis;
    }
    return order;
}

fy_order fy_layout_order(ferry_layout layout, int rank) {
    fy_order order = {{0}};
    for (int i = 0; i < rank; i++) order.axis[i] = (layout & FERRY_COL_MAJOR) ? i : rank - 1 - i;
    return order;
}

int64_t fy_lay_out(ferry_view *view, const fy_order *order, int64_t row_unit) {
    int64_t bytes = fy_size(view->dtype);
    for (int i = 0; i < view->shape.rank; i++) {
        if (i == 1) bytes = fy_round_up(bytes, row_unit);
        view->stride[order->axis[i]] = bytes;
        /* BLAS wants a leading dimension of at least 1, for empty arrays too. */
        bytes *= fy_max(view->shape.dim[order->axis[i]], 1);
    }
    return fy_count(&view->shape) ? bytes : 0;
}

bool fy_is_laid_out(const ferry_view *view, const fy_order *order) {
    ferry_view dense = *view;
    fy_lay_out(&dense, order, 1);
    for (int a = 0; a < view->shape.rank; a++)
        if (view->shape.dim[a] > 1 && view->stride[a] != dense.stride[a]) return false;
    return true;
}

bool fy_is_aligned(const ferry_view *view) {
    int64_t bits = (int64_t)(uintptr_t)view->data;
    for (int a = 0; a < view->shape.rank; a++)
        if (view->shape.dim[a] > 1) bits |= view->stride[a];
    return bits % fy_size(fy_is_complex(view->dtype) ? fy_part_type(view->dtype) : view->dtype) ==
           0;
}

bool fy_is_within_reach(const ferry_view *view, ferry_place processor) {
    return view->place != FERRY_STORED && fy_processor_of(view->place) == processor &&
           fy_is_aligned(view);
}

void fy_narrow(ferry_view *view, int axis, int64_t start, int64_t count, int64_t step) {
    view->shape.dim[axis] = count;
    if (fy_count(&view->shape) == 0) return;
    view->data = (char *)view->data + start * view->stride[axis];
    if (count > 1) view->stride[axis] *= step;
}

void fy_drop_axis(ferry_view *view, int axis) {
    int rank = --view->shape.rank;
    for (int a = axis; a < rank; a++) {
        view->shape.dim[a] = view->shape.dim[a + 1];
        view->stride[a] = view->stride[a + 1];
    }
    view->shape.dim[rank] = view->stride[rank] = 0;
}

ferry_view fy_part_of(const ferry_view *view, const fy_region *region) {
    ferry_view part = *view;
    for (int a = 0; a < view->shape.rank; a++)
        fy_narrow(&part, a, region->origin[a], region->shape.dim[a], 1);
    return part;
}

ferry_view fy_with_rank(const ferry_view *view, int rank) {
    ferry_view result = *view;
    for (; result.shape.rank < rank; result.shape.rank++) {
        result.shape.dim[result.shape.rank] = 1;
        result.stride[result.shape.rank] = 0;
    }
    return result;
}

ferry_view fy_without_repeats(ferry_view view) {
    for (int a = 0; a < view.shape.rank; a++)
        if (view.stride[a] == 0) view.shape.dim[a] = fy_min(view.shape.dim[a], 1);
    return view;
}

int64_t fy_view_bytes(const ferry_view *view) {
    const ferry_view distinct = fy_without_repeats(*view);
    return fy_count(&distinct.shape) * fy_size(view->dtype);
}

bool fy_is_same_array(const ferry_view *a, const ferry_view *b) {
    bool is_same = a->data == b->data && a->dtype == b->dtype && a->shape.rank == b->shape.rank;
    for (int axis = 0; is_same && axis < a->shape.rank; axis++)
        is_same = a->shape.dim[axis] == b->shape.dim[axis] &&
                  (a->shape.dim[axis] == 1 || a->stride[axis] == b->stride[axis]);
    return is_same;
}

ferry_view fy_dense_view(char *data, ferry_dtype dtype, ferry_shape shape, const fy_order *order,
                         ferry_place place) {
    ferry_view view = {.data = data, .shape = shape, .dtype = dtype, .place = place};
    fy_lay_out(&view, order, 1);
    return view;
}

fy_text fy_shape_text(const ferry_shape *shape) {
    fy_text out = {"("};
    size_t used = 1;
    for (int a = 0; a < shape->rank; a++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 a ? ", " : "", shape->dim[a]);
    snprintf(out.text + used, sizeof out.text - used, ")");
    return out;
}

fy_text fy_place_text(ferry_place place) {
    if (place == FERRY_HOST) return (fy_text){"ordinary host memory"};
    if (place == FERRY_PINNED) return (fy_text){"pinned host memory"};
    if (place == FERRY_STORED) return (fy_text){"a store"};
    fy_text out;
    snprintf(out.text, sizeof out.text, "GPU %d", fy_gpu_number(place));
    return out;
}

fy_order fy_loop_order(const ferry_shape *shape, const int64_t *strides) {
    fy_order order = {{0}};
    int64_t gap[FERRY_MAX_RANK];
    for (int sorted = 0; sorted < shape->rank; sorted++) {
        const int axis = shape->rank - 1 - sorted;
        gap[axis] = shape->dim[axis] < 2 ? INT64_MAX : llabs(strides[axis]);
        int at = sorted;
        for (; at > 0 && gap[order.axis[at - 1]] > gap[axis]; at--)
            order.axis[at] = order.axis[at - 1];
        order.axis[at] = axis;
    }
    return order;
}
