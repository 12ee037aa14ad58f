/* ferry_alloc and ferry_free. */
#include "runtime/allocations.h"
#include "runtime/arguments.h"
#include "runtime/cache.h"
#include "runtime/mailboxes.h"
#include "verbs/verbs.h"

enum { PITCH_BYTES = 128 };

static void release(const fy_allocation *array) { fy_return_segment(array->memory); }

ferry_status fy_allocate(ferry_view *view, int64_t bytes, ferry_place pinning_gpu) {
    fy_segment *segment = NULL;
    FY_TRY(fy_take_segment(view->place, pinning_gpu, bytes, &segment));
    view->data = segment->memory;
    const fy_allocation array = {release, segment, .place = view->place, .gpu = segment->gpu,
                                 .resets = segment->resets};
    return fy_register_allocation(array, &view->private_ticket);
}

/* An empty array has strides too, so its lengths of 0 count as 1. */
static ferry_status check_padded_size(const ferry_view *view, const fy_order *order,
                                      int64_t row_unit) {
    if (view->shape.rank < 2) return FERRY_OK;
    int64_t rows = 1, row_bytes = fy_max(view->shape.dim[order->axis[0]], 1) * fy_size(view->dtype);
    for (int i = 1; i < view->shape.rank; i++) rows *= fy_max(view->shape.dim[order->axis[i]], 1);
    if (rows <= FY_MAX_BYTES / fy_round_up(row_bytes, row_unit)) return FERRY_OK;
    return FY_FAIL(FERRY_NO_MEMORY,
                   "cannot allocate shape %s: with pitched rows it spans over 2^56 bytes",
                   fy_shape_text(&view->shape).text);
}

static ferry_status allocate(ferry_view *view, ferry_layout layout) {
    FY_TRY(fy_check_shape(&view->shape, view->dtype, "shape"));
    FY_TRY(fy_check_layout(layout, true));
    FY_TRY(fy_check_place(view->place, "place"));
    FY_TRY(fy_resolve_place(&view->place));
    fy_order order = fy_layout_order(layout, view->shape.rank);
    const int64_t row_unit = layout & FERRY_PITCHED ? PITCH_BYTES : 1;
    FY_TRY(check_padded_size(view, &order, row_unit));
    int64_t bytes = fy_lay_out(view, &order, row_unit);
    if (bytes == 0) return FERRY_OK;
    view->private_flags = FY_OWNS | fy_local_flag();
    return fy_allocate(view, bytes, view->place == FERRY_PINNED ? fy_nearest_gpu() : 0);
}

ferry_view ferry_alloc(ferry_dtype dtype, ferry_shape shape, ferry_layout layout,
                       ferry_place place) {
    fy_name_call(__func__);
    ferry_view view = {.shape = shape, .dtype = dtype, .place = place};
    return fy_finish_view(&view, allocate(&view, layout));
}

void ferry_free(ferry_view *view) {
    if (!view) return;
    fy_name_call(__func__);
    if (view->private_flags & FY_OWNS) fy_release_allocation(view->private_ticket);
    *view = (ferry_view){0};
}

void ferry_free_async(ferry_view *view, ferry_stream stream) {
    if (!view) return;
    fy_name_call(__func__);
    fy_allocation array;
    if (view->private_flags & FY_OWNS && fy_unregister_allocation(view->private_ticket, &array)) {
        if (array.place == FERRY_STORED)
            array.release(&array);
        else
            fy_return_segment_after(array.memory, stream);
    }
    *view = (ferry_view){0};
}
