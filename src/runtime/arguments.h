/* Checks on views and textures that also ask whether their memory is still there. */
#pragma once

#include "runtime/failed_views.h"
#include "view/check.h"

/* For a call that will not touch the memory. It takes no lock and calls no driver, so it does not
 * see a reset of the GPU. */
ferry_status fy_check_not_freed(const ferry_view *view, const char *name);

ferry_status fy_check_readable(const ferry_view *view, const char *name);
ferry_status fy_check_destination(const ferry_view *dst);
ferry_status fy_check_texture(const ferry_texture *texture, const char *name);

/* A destination and a source. A failed view is reported ahead of any other fault. */
ferry_status fy_check_pair(const ferry_view *dst, const ferry_view *src);

/* Everything that ferry_copy asks of its views. */
ferry_status fy_check_copy(const ferry_view *dst, const ferry_view *src);
