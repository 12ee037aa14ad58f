/* A pad's border, as a series of fills and copies within the destination. */
#pragma once

#include "plan/move.h"

typedef struct {
    ferry_mode mode;
    fy_element constant;     /* in the destination's type */
    const fy_element *sides; /* null, or in its place two constants for each axis */
    int64_t before[FERRY_MAX_RANK];
    ferry_shape inside; /* the source's shape */
} fy_border;

ferry_view fy_interior(const ferry_view *dst, const fy_border *border);

/* Copies `from`, which shares no element with `part`, or if that is null fills with `value`. */
typedef ferry_status (*fy_border_step)(const ferry_view *part, const ferry_view *from,
                                       const fy_element *value, void *context);

/* The steps must run in order, after the interior is written. */
ferry_status fy_walk_border(const ferry_view *dst, const fy_border *border, fy_border_step step,
                            void *context);
