/* Views of memory that the caller owns. */
#include "runtime/arguments.h"
#include "runtime/mailboxes.h"
#include "runtime/place.h"

/* Pinned memory may be called pageable, and managed memory may be called anything but pinned. */
static bool may_be_called(fy_location found, ferry_place place) {
    if (found.is_managed) return place != FERRY_PINNED;
    return found.place == place || (found.place == FERRY_PINNED && place == FERRY_HOST);
}

static ferry_status verify_place(ferry_view *view) {
    if (view->place == FERRY_HOST && !fy_gpu.is_started()) return FERRY_OK;
    fy_range range = fy_view_range(view);
    const fy_location first = fy_gpu.locate((void *)range.begin),
                      last = fy_gpu.locate((void *)(range.end - 1));
    if (fy_is_gpu(view->place) && first.place == FERRY_HOST &&
        fy_is_gpu(fy_gpu.locate_reserved((void *)range.begin)))
        return FERRY_OK;
    if (!may_be_called(first, view->place))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "place says %s, but data %p is in %s",
                       fy_place_text(view->place).text, view->data,
                       fy_place_text(first.place).text);
    if (!may_be_called(last, view->place))
        return FY_FAIL(FERRY_OUT_OF_RANGE,
                       "shape %s spans %" PRIuPTR " bytes, which is past the end of data's memory "
                       "in %s",
                       fy_shape_text(&view->shape).text, range.end - range.begin,
                       fy_place_text(view->place).text);
    /* The copy engine takes no transfer that runs from one registered range into the next. */
    if (view->place == FERRY_PINNED && first.allocation != last.allocation)
        view->place = FERRY_HOST;
    return FERRY_OK;
}

static ferry_place find_place(const ferry_view *view) {
    if (!view->data) return FERRY_HOST;
    const fy_range range = fy_view_range(view);
    const fy_location first = fy_gpu.locate((void *)range.begin);
    if (range.end == range.begin || fy_is_gpu(first.place)) return first.place;
    if (first.place == FERRY_HOST) return fy_gpu.locate_reserved((void *)range.begin);
    const bool is_one_range = fy_gpu.locate((void *)(range.end - 1)).allocation == first.allocation;
    return is_one_range ? FERRY_PINNED : FERRY_HOST;
}

static ferry_status settle_place(ferry_view *view, ferry_place place) {
    FY_TRY(fy_check_place(place, "place"));
    view->place = FERRY_HOST;
    view->private_flags = fy_local_flag();
    FY_TRY(fy_check_readable(view, "data"));
    view->place = place == FERRY_AUTO ? find_place(view) : place;
    FY_TRY(fy_resolve_place(&view->place));
    bool is_known = place == FERRY_AUTO && !fy_is_gpu(view->place); /* each query takes 0.5 us */
    return is_known || fy_count(&view->shape) == 0 ? FERRY_OK : verify_place(view);
}

static ferry_status wrap_dense(ferry_view *view, ferry_layout layout, ferry_place place) {
    FY_TRY(fy_check_shape(&view->shape, view->dtype, "shape"));
    FY_TRY(fy_check_layout(layout, false));
    fy_order order = fy_layout_order(layout, view->shape.rank);
    fy_lay_out(view, &order, 1);
    return settle_place(view, place);
}

ferry_view ferry_wrap(const void *data, ferry_dtype dtype, ferry_shape shape, ferry_layout layout,
                      ferry_place place) {
    fy_name_call(__func__);
    ferry_view view = {.data = (void *)data, .shape = shape, .dtype = dtype};
    return fy_finish_view(&view, wrap_dense(&view, layout, place));
}

static ferry_status wrap_strided(ferry_view *view, const int64_t *strides, ferry_place place) {
    FY_TRY(fy_check_shape(&view->shape, view->dtype, "shape"));
    if (!strides && view->shape.rank > 0)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "byte_strides is null");
    bool is_empty = fy_count(&view->shape) == 0;
    for (int a = 0; a < view->shape.rank; a++) {
        /* A stride that is never used may be anything, but it still enters sums. */
        bool is_unused = is_empty || view->shape.dim[a] == 1;
        bool is_wild = strides[a] < -FY_MAX_BYTES || strides[a] > FY_MAX_BYTES;
        view->stride[a] = is_unused && is_wild ? 0 : strides[a];
    }
    return settle_place(view, place);
}

ferry_view ferry_wrap_strided(const void *data, ferry_dtype dtype, ferry_shape shape,
                              const int64_t *byte_strides, ferry_place place) {
    fy_name_call(__func__);
    ferry_view view = {.data = (void *)data, .shape = shape, .dtype = dtype};
    return fy_finish_view(&view, wrap_strided(&view, byte_strides, place));
}
