#include "view/stored.h"

static char *const first_address = (char *)((uintptr_t)1 << 62);

ferry_view fy_whole_store(const ferry_store *store) {
    ferry_view view = {
        .data = first_address, .shape = store->shape, .dtype = store->dtype, .place = FERRY_STORED};
    const fy_order order = fy_layout_order(store->order, store->shape.rank);
    fy_lay_out(&view, &order, 1);
    return view;
}

/* A step that stays inside its axis is shorter than the stride of the next slower one. */
static int axis_of_stride(const ferry_view *whole, int64_t stride) {
    int found = FY_WITHIN_ELEMENT;
    for (int a = 0; a < whole->shape.rank; a++)
        if (whole->shape.dim[a] > 1 && whole->stride[a] <= fy_abs(stride) &&
            (found < 0 || whole->stride[a] > whole->stride[found]))
            found = a;
    return found;
}

static bool find_first(fy_selection *selection, const ferry_view *whole, const ferry_view *view) {
    const uintptr_t offset = (uintptr_t)view->data - (uintptr_t)first_address;
    const int64_t size = fy_size(whole->dtype);
    if (offset >= (uintptr_t)(fy_count(&whole->shape) * size)) return false;
    *selection = (fy_selection){.bounds.shape.rank = whole->shape.rank,
                                .first_byte = (int64_t)offset % size};
    for (int a = 0; a < whole->shape.rank; a++) {
        selection->first[a] = (int64_t)offset / whole->stride[a] % whole->shape.dim[a];
        selection->bounds.origin[a] = selection->first[a];
        selection->bounds.shape.dim[a] = 1;
    }
    return true;
}

bool fy_find_selection(fy_selection *selection, const ferry_store *store, const ferry_view *view) {
    const ferry_view whole = fy_whole_store(store);
    if (!find_first(selection, &whole, view)) return false;
    fy_region *bounds = &selection->bounds;
    int64_t low_byte = selection->first_byte, high_byte = low_byte + fy_size(view->dtype);
    for (int v = 0; v < view->shape.rank; v++) {
        const bool moves = view->shape.dim[v] > 1 && view->stride[v] != 0;
        const int a = selection->axis[v] =
            moves ? axis_of_stride(&whole, view->stride[v]) : FY_NO_AXIS;
        if (a == FY_NO_AXIS) continue;
        const int64_t unit = a < 0 ? 1 : whole.stride[a];
        if (view->stride[v] % unit != 0) return false;
        selection->step[v] = view->stride[v] / unit;
        const int64_t reach = (view->shape.dim[v] - 1) * selection->step[v];
        if (a == FY_WITHIN_ELEMENT) {
            *(reach < 0 ? &low_byte : &high_byte) += reach;
            continue;
        }
        selection->splits_axis |= bounds->shape.dim[a] > 1;
        bounds->origin[a] += fy_min(reach, 0);
        bounds->shape.dim[a] += fy_abs(reach);
        if (bounds->origin[a] < 0 || bounds->origin[a] + bounds->shape.dim[a] > whole.shape.dim[a])
            return false;
    }
    return low_byte >= 0 && high_byte <= fy_size(store->dtype);
}

ferry_view fy_view_in_box(const ferry_view *view, const fy_selection *selection,
                          const ferry_view *box) {
    ferry_view inside = {.shape = view->shape, .dtype = view->dtype, .place = box->place};
    int64_t offset = selection->first_byte;
    for (int a = 0; a < box->shape.rank; a++)
        offset += (selection->first[a] - selection->bounds.origin[a]) * box->stride[a];
    inside.data = (char *)box->data + offset;
    for (int v = 0; v < view->shape.rank; v++)
        inside.stride[v] =
            selection->step[v] * (selection->axis[v] < 0 ? 1 : box->stride[selection->axis[v]]);
    return inside;
}

fy_chunking fy_chunking_along(const ferry_store *store, const fy_selection *selection, int rank,
                              int axis) {
    const int a = selection->axis[axis];
    if (a == FY_NO_AXIS) return (fy_chunking){.is_exact = true};
    if (a == FY_WITHIN_ELEMENT) return (fy_chunking){.length = FY_MAX_ELEMENT};
    const int64_t chunk = store->chunk[a], step = selection->step[axis];
    if (chunk <= 1) return (fy_chunking){.length = chunk, .is_exact = true};
    const int64_t within = selection->first[a] % chunk;
    const int64_t passed = step > 0 ? within : chunk - 1 - within;
    fy_chunking chunking = {.length = fy_ceil_div(chunk, fy_abs(step)),
                            .phase = passed / fy_abs(step),
                            .is_exact = chunk % step == 0 || fy_abs(step) > chunk};
    /* Where the axis is split, the other part may reach into the next chunk. */
    for (int v = 0; v < rank; v++)
        if (v != axis && selection->axis[v] == a)
            chunking.is_exact &= chunk % step == 0 && passed % step == 0;
    return chunking;
}

bool fy_selections_meet(const fy_selection *a, const fy_selection *b) {
    for (int axis = 0; axis < a->bounds.shape.rank; axis++)
        if (a->bounds.origin[axis] >= b->bounds.origin[axis] + b->bounds.shape.dim[axis] ||
            b->bounds.origin[axis] >= a->bounds.origin[axis] + a->bounds.shape.dim[axis])
            return false;
    return true;
}
