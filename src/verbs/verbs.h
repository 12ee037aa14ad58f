/* The verbs without their checks, for each other's use. The queue may be on any processor. */
#pragma once

#include "transfer/fill.h"
#include "transfer/workspace.h"

/* Gives the view recorded memory in its place, and the ticket for it. */
ferry_status fy_allocate(ferry_view *view, int64_t bytes, ferry_place pinning_gpu);

/* ferry_fill, for a dst that has been checked and is not empty. */
ferry_status fy_fill_verb(const ferry_view *dst, double value, ferry_stream stream);

/* Neither view is stored. */
ferry_status fy_pad(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                    const fy_border *border);
