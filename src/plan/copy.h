/* The whole plan of a copy. ferry_copy runs it, and ferry_explain prints it. */
#pragma once

#include "plan/local.h"

typedef struct {
    fy_route route;
    ferry_place processor; /* that runs it */
    int far;               /* the side that lies across a bus from the processor */
    fy_move move;
    fy_local_plan local;         /* for FY_ROUTE_LOCAL */
    fy_dma dma;                  /* for FY_ROUTE_DIRECT */
    bool is_direct_while_asleep; /* a ring gives way to `dma` unless the threads are awake */

    /* On the other routes, each chunk passes through a dense buffer. */
    fy_grid chunks;
    ferry_dtype buffer_type;
    int64_t buffer_bytes;
    int64_t bus_bytes;     /* of a ring, in all its chunks */
    bool needs_far_buffer; /* in a relay, the other GPU has to gather or scatter its side */
} fy_copy_plan;

/* Between two GPUs, `preferred` runs the copy if it holds the source; else the destination's does.
 */
void fy_plan_copy(fy_copy_plan *plan, const fy_move *move, ferry_place preferred,
                  const fy_hardware *hardware);

/* Turns the plan of a copy between a GPU and the host into one for the ring. */
void fy_plan_ring(fy_copy_plan *plan, const fy_hardware *hardware);

/* One line, cut to fit `size`. */
void fy_describe_copy(const fy_copy_plan *plan, char *text, size_t size);

static inline int fy_far_side(ferry_place processor, const fy_move *move) {
    return move->place[FY_DST] == processor ? FY_SRC : FY_DST;
}
