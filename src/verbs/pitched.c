/* Views to and from CUDA's pitched pointers. */
#include <ferry/detail/exports.h>

#include "runtime/arguments.h"

enum { X, Y, Z };

static ferry_status check_axes(const ferry_shape *shape, ferry_layout layout, fy_order *order) {
    FY_TRY(fy_check_layout(layout, true));
    if (shape->rank < 1 || shape->rank > 3)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "shape %s has rank %d; pitched memory has rank 1 to 3",
                       fy_shape_text(shape).text, shape->rank);
    *order = fy_layout_order(layout, shape->rank);
    return FERRY_OK;
}

static int64_t length_on(const ferry_shape *shape, const fy_order *order, int direction) {
    return direction < shape->rank ? shape->dim[order->axis[direction]] : 1;
}

static ferry_status find_strides(int64_t *strides, size_t pitch, size_t plane_rows,
                                 ferry_dtype dtype, const ferry_shape *shape, ferry_layout layout) {
    fy_order order;
    FY_TRY(fy_check_shape(shape, dtype, "shape"));
    FY_TRY(check_axes(shape, layout, &order));
    int64_t width = length_on(shape, &order, X) * fy_size(dtype), plane = 0;
    int64_t rows = length_on(shape, &order, Y), planes = length_on(shape, &order, Z);
    if (pitch > FY_MAX_BYTES || (planes > 1 && __builtin_mul_overflow(pitch, plane_rows, &plane)))
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "pitch %zu with ysize %zu is past the limit of 2^56 bytes", pitch,
                       plane_rows);
    if (width > (int64_t)pitch)
        return FY_FAIL(FERRY_SHAPE_MISMATCH,
                       "axis %d of shape %s needs %" PRId64
                       " bytes, but the pitch is %zu; is the layout right?",
                       order.axis[X], fy_shape_text(shape).text, width, pitch);
    if ((size_t)rows > plane_rows && (planes > 1 || plane_rows > 0))
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "shape %s has %" PRId64 " rows, but ysize is %zu",
                       fy_shape_text(shape).text, rows, plane_rows);
    const int64_t steps[] = {fy_size(dtype), (int64_t)pitch, plane};
    for (int d = 0; d < shape->rank; d++) strides[order.axis[d]] = steps[d];
    return FERRY_OK;
}

ferry_view ferry_from_pitched_(void *data, size_t pitch, size_t plane_rows, ferry_dtype dtype,
                               ferry_shape shape, ferry_layout layout, ferry_place place) {
    fy_name_call("ferry_from_pitched");
    int64_t strides[FERRY_MAX_RANK] = {0};
    ferry_status status = find_strides(strides, pitch, plane_rows, dtype, &shape, layout);
    if (status != FERRY_OK) return fy_failed_view(status);
    return ferry_wrap_strided(data, dtype, shape, strides, place);
}

static ferry_status refuse_stride(const ferry_view *view, int axis, const char *wanted) {
    return FY_FAIL(FERRY_UNSUPPORTED,
                   "axis %d of view %s has a stride of %" PRId64 " bytes, but in this layout it "
                   "must be %s",
                   axis, fy_shape_text(&view->shape).text, view->stride[axis], wanted);
}

ferry_status ferry_to_pitched_(ferry_box_ *box, ferry_view view, ferry_layout layout) {
    fy_name_call("ferry_to_pitched");
    fy_order order;
    FY_TRY(fy_check_readable(&view, "view"));
    FY_TRY(fy_check_in_memory(&view, "view"));
    FY_TRY(check_axes(&view.shape, layout, &order));
    int64_t n[3], step[3];
    for (int d = X; d <= Z; d++) {
        n[d] = length_on(&view.shape, &order, d);
        step[d] = view.stride[order.axis[d]];
    }
    /* The stride of an axis means nothing unless it is stepped along. */
    bool is_empty = fy_count(&view.shape) == 0;
    bool has_rows = n[Y] > 1 && !is_empty, has_planes = n[Z] > 1 && !is_empty;
    int64_t width = n[X] * fy_size(view.dtype);
    int64_t pitch = has_rows ? step[Y] : has_planes ? step[Z] : width;
    if (n[X] > 1 && !is_empty && step[X] != fy_size(view.dtype))
        return refuse_stride(&view, order.axis[X], "one element");
    if (pitch < width) return refuse_stride(&view, order.axis[has_rows ? Y : Z], "a row or more");
    if (has_planes && (step[Z] % pitch != 0 || step[Z] / pitch < n[Y]))
        return refuse_stride(&view, order.axis[Z], "whole rows, and a plane or more");
    *box = (ferry_box_){(size_t)width, (size_t)n[Y], (size_t)n[Z], (size_t)pitch,
                        (size_t)(has_planes ? step[Z] / pitch : n[Y])};
    return FERRY_OK;
}
