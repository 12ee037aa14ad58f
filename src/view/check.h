/* Checks on what callers pass in. `name` is the argument's name in messages. */
#pragma once

#include "view/view.h"

ferry_status fy_check_shape(const ferry_shape *shape, ferry_dtype dtype, const char *name);
ferry_status fy_check_layout(ferry_layout layout, bool may_be_pitched);

/* FERRY_AUTO passes. */
ferry_status fy_check_place(ferry_place place, const char *name);

ferry_status fy_check_view(const ferry_view *view, const char *name);
ferry_status fy_check_texture(const ferry_texture *texture, const char *name);
ferry_status fy_check_mode(ferry_mode mode);

/* A valid view that may be written: not read-only, and with no element on top of another. */
ferry_status fy_check_destination(const ferry_view *dst);

/* A destination and a source. A failed view is reported ahead of any other fault. */
ferry_status fy_check_pair(const ferry_view *dst, const ferry_view *src);

ferry_status fy_check_convertible(const ferry_view *dst, const ferry_view *src);
ferry_status fy_check_same_rank(const ferry_view *dst, const ferry_view *src);

/* Everything that ferry_copy asks of its views. */
ferry_status fy_check_copy(const ferry_view *dst, const ferry_view *src);

/* Makes a negative axis count from the end. */
ferry_status fy_resolve_axis(int *axis, int rank, const char *name);

ferry_status fy_check_reserved(const int64_t reserved[4]);
ferry_status fy_check_text(const char *text, size_t size);
