/* Checks that need only the values passed in. `name` is the argument's name in messages. */
#pragma once

#include "view/view.h"

ferry_status fy_check_shape(const ferry_shape *shape, ferry_dtype dtype, const char *name);
ferry_status fy_check_layout(ferry_layout layout, bool may_be_pitched);

/* FERRY_AUTO passes. */
ferry_status fy_check_place(ferry_place place, const char *name);

/* Type, shape, place, pointer and strides, of a view that has not failed. */
ferry_status fy_check_fields(const ferry_view *view, const char *name);

/* A valid view may be written if it is not read-only, and no element lies on top of another. */
ferry_status fy_check_writable(const ferry_view *dst);

/* For a call that needs the address of an element. */
ferry_status fy_check_in_memory(const ferry_view *view, const char *name);

ferry_status fy_check_mode(ferry_mode mode);
ferry_status fy_check_convertible(const ferry_view *dst, const ferry_view *src);
ferry_status fy_check_same_rank(const ferry_view *dst, const ferry_view *src);
ferry_status fy_check_same_shape(const ferry_view *dst, const ferry_view *src);

/* Makes a negative axis count from the end. */
ferry_status fy_resolve_axis(int *axis, int rank, const char *name);

ferry_status fy_check_reserved(const int64_t reserved[4]);
ferry_status fy_check_text(const char *text, size_t size);
