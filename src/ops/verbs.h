/* The verbs without their checks, for each other's use. The queue may be on any processor. */
#pragma once

#include "ops/queue.h"

ferry_status fy_copy(fy_queue queue, const ferry_view *dst, const ferry_view *src);
ferry_status fy_fill(fy_queue queue, const ferry_view *dst, const fy_element *value);
ferry_status fy_pad(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                    const fy_border *border);
