/* A pad's border, as a series of fills and copies within the destination. */
#pragma once

#include "plan/move.h"

typedef struct {
    ferry_mode mode;
    fy_element constant; /* in the destination's type */
    int64_t before[FERRY_MAX_RANK];
    ferry_shape inside; /* the source's shape */
} fy_border;

ferry_view fy_interior(const ferry_view *dst, const fy_border *border);

/* `from` is null for a fill with the constant. It never shares an element with `part`. */
typedef ferry_status (*fy_border_step)(const ferry_view *part, const ferry_view *from,
                                       void *context);

/* The steps must run in order, after the interior is written. */
ferry_status fy_walk_border(const ferry_view *dst, const fy_border *border, fy_border_step step,
                            void *context);
