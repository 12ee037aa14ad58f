#include "view/check.h"

static bool is_layout(int32_t value) {
    value &= ~FERRY_PITCHED;
    return value == FERRY_ROW_MAJOR || value == FERRY_COL_MAJOR;
}

static bool is_place(int32_t value) {
    return value == FERRY_HOST || value == FERRY_PINNED || fy_is_gpu(value);
}

static const char *swap_hint(int32_t value) {
    if (fy_is_dtype(value)) return " but an element type; are the arguments swapped?";
    if (is_layout(value)) return " but a layout; are the arguments swapped?";
    return is_place(value) ? " but a place; are the arguments swapped?" : "";
}

ferry_status fy_check_shape(const ferry_shape *shape, ferry_dtype dtype, const char *name) {
    if (!fy_is_dtype(dtype))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "dtype %d is not an element type%s", dtype,
                       swap_hint(dtype));
    if (shape->rank < 0 || shape->rank > FERRY_MAX_RANK)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s has rank %d; the limit is 0 to %d", name,
                       shape->rank, FERRY_MAX_RANK);
    int64_t bytes = fy_size(dtype);
    for (int a = 0; a < shape->rank; a++) {
        if (shape->dim[a] < 0)
            return FY_FAIL(FERRY_BAD_ARGUMENT, "axis %d of %s has the negative length %" PRId64, a,
                           name, shape->dim[a]);
        if (__builtin_mul_overflow(bytes, fy_max(shape->dim[a], 1), &bytes) || bytes > FY_MAX_BYTES)
            return FY_FAIL(FERRY_BAD_ARGUMENT, "%s %s of %s is too large; the limit is 2^56 bytes",
                           name, fy_shape_text(shape).text, ferry_dtype_name(dtype));
    }
    return FERRY_OK;
}

int64_t ferry_byte_count(ferry_dtype dtype, ferry_shape shape) {
    fy_name_call(__func__);
    if (fy_check_shape(&shape, dtype, "shape") != FERRY_OK) return -1;
    return fy_count(&shape) * fy_size(dtype);
}

ferry_status fy_check_layout(ferry_layout layout, bool may_be_pitched) {
    if (!is_layout(layout))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "layout %d is not FERRY_ROW_MAJOR or FERRY_COL_MAJOR%s",
                       layout, swap_hint(layout));
    if ((layout & FERRY_PITCHED) && !may_be_pitched)
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "layout has FERRY_PITCHED, which only ferry_alloc takes; "
                       "ferry_wrap_strided describes pitched memory");
    return FERRY_OK;
}

ferry_status fy_check_place(ferry_place place, const char *name) {
    if (place == FERRY_AUTO || is_place(place)) return FERRY_OK;
    if (place == FERRY_STORED)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s is FERRY_STORED, which only ferry_wrap_store gives",
                       name);
    return FY_FAIL(FERRY_BAD_ARGUMENT, "%s %d is not a place%s", name, place, swap_hint(place));
}

static ferry_status check_span(const ferry_view *view, const char *name) {
    int64_t span = 0;
    for (int a = 0; a < view->shape.rank; a++) {
        int64_t reach = 0;
        if (view->shape.dim[a] < 2) continue;
        if (__builtin_mul_overflow(view->shape.dim[a] - 1, view->stride[a], &reach) ||
            reach < -FY_MAX_BYTES || reach > FY_MAX_BYTES || (span += fy_abs(reach)) > FY_MAX_BYTES)
            return FY_FAIL(FERRY_BAD_ARGUMENT,
                           "axis %d of %s, with length %" PRId64 " and stride %" PRId64
                           ", reaches past the limit of 2^56 bytes",
                           a, name, view->shape.dim[a], view->stride[a]);
    }
    return FERRY_OK;
}

ferry_status fy_check_fields(const ferry_view *view, const char *name) {
    if (view->dtype == 0) return FY_FAIL(FERRY_BAD_ARGUMENT, "%s is a zeroed or freed view", name);
    if (fy_is_number(view))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s is a number, which only a formula takes", name);
    FY_TRY(fy_check_shape(&view->shape, view->dtype, name));
    if (!is_place(view->place) && view->place != FERRY_STORED)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s has the invalid place %d", name, view->place);
    if (!view->data && fy_count(&view->shape) > 0)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s has a null pointer but the shape %s", name,
                       fy_shape_text(&view->shape).text);
    return check_span(view, name);
}

ferry_status fy_check_writable(const ferry_view *dst) {
    if (dst->private_flags & FY_IS_READ_ONLY) return FY_FAIL(FERRY_READ_ONLY, "dst is read-only");
    if (fy_count(&dst->shape) == 0) return FERRY_OK;
    fy_order order = fy_memory_order(dst);
    int64_t span = fy_size(dst->dtype);
    for (int i = 0; i < dst->shape.rank && dst->shape.dim[order.axis[i]] > 1; i++) {
        int axis = order.axis[i];
        if (fy_abs(dst->stride[axis]) < span)
            return FY_FAIL(FERRY_BAD_ARGUMENT,
                           "dst may overlap itself: axis %d has a stride of %" PRId64
                           " bytes, and what it steps over spans %" PRId64,
                           axis, dst->stride[axis], span);
        span += (dst->shape.dim[axis] - 1) * fy_abs(dst->stride[axis]);
    }
    return FERRY_OK;
}

ferry_status fy_check_in_memory(const ferry_view *view, const char *name) {
    if (view->place != FERRY_STORED) return FERRY_OK;
    return FY_FAIL(FERRY_UNSUPPORTED,
                   "%s is in a store, and has no address; copy it to memory, or use ferry_blocks",
                   name);
}

ferry_status fy_check_mode(ferry_mode mode) {
    if (mode >= FERRY_CONSTANT && mode <= FERRY_WRAP) return FERRY_OK;
    return FY_FAIL(FERRY_BAD_ARGUMENT, "options.mode %d is not a mode", mode);
}

ferry_status fy_check_convertible(const ferry_view *dst, const ferry_view *src) {
    if (!fy_is_complex(src->dtype) || fy_is_complex(dst->dtype)) return FERRY_OK;
    return FY_FAIL(FERRY_TYPE_MISMATCH,
                   "src is %s and dst is %s, which would lose the imaginary part; "
                   "choose a part with ferry_parts",
                   ferry_dtype_name(src->dtype), ferry_dtype_name(dst->dtype));
}

ferry_status fy_check_same_rank(const ferry_view *dst, const ferry_view *src) {
    if (dst->shape.rank == src->shape.rank) return FERRY_OK;
    return FY_FAIL(FERRY_SHAPE_MISMATCH, "dst %s has rank %d but src %s has rank %d",
                   fy_shape_text(&dst->shape).text, dst->shape.rank,
                   fy_shape_text(&src->shape).text, src->shape.rank);
}

ferry_status fy_check_same_shape(const ferry_view *dst, const ferry_view *src) {
    FY_TRY(fy_check_same_rank(dst, src));
    for (int a = 0; a < dst->shape.rank; a++)
        if (dst->shape.dim[a] != src->shape.dim[a])
            return FY_FAIL(FERRY_SHAPE_MISMATCH,
                           "axis %d has length %" PRId64 " in dst %s but %" PRId64 " in src %s", a,
                           dst->shape.dim[a], fy_shape_text(&dst->shape).text, src->shape.dim[a],
                           fy_shape_text(&src->shape).text);
    return FERRY_OK;
}

ferry_status fy_resolve_axis(int *axis, int rank, const char *name) {
    if (*axis < -rank || *axis >= rank)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "%s %d is outside a view of rank %d", name, *axis, rank);
    if (*axis < 0) *axis += rank;
    return FERRY_OK;
}

ferry_status fy_check_reserved(const int64_t reserved[4]) {
    if (!(reserved[0] | reserved[1] | reserved[2] | reserved[3])) return FERRY_OK;
    return FY_FAIL(FERRY_BAD_ARGUMENT, "options.reserved is not zero; zero the struct before use");
}

ferry_status fy_check_text(const char *text, size_t size) {
    if (text && size) return FERRY_OK;
    return FY_FAIL(FERRY_BAD_ARGUMENT, "text is null or has size 0");
}
