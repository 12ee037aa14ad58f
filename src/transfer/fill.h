/* Fills and borders, which are written where the destination lives. It must not be stored. */
#pragma once

#include "runtime/queue.h"

ferry_status fy_fill(fy_queue queue, const ferry_view *dst, const fy_element *value);

/* The interior has been written on the same queue. */
ferry_status fy_write_border(fy_queue queue, const ferry_view *dst, const fy_border *border);
