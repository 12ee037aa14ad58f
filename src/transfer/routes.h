/* The routes of a move. `queue` is on a processor that holds one of its sides. */
#pragma once

#include "plan/grid.h"
#include "runtime/queue.h"

/* The side that lies across a bus from the queue. */
static inline int fy_far_side(fy_queue queue, const fy_move *move) {
    return move->place[FY_DST] == queue.place ? FY_SRC : FY_DST;
}

/* In place, or through a temporary. */
ferry_status fy_run_overlapping(fy_queue queue, const fy_move *move, fy_route route);

/* Between the queue's GPU and pinned memory or another GPU. It never waits. */
ferry_status fy_run_relay(fy_queue queue, const fy_move *move);

/* One chunk of a relay. If it needs a kernel, and `*scratch` is null, it borrows `scratch_bytes`
 * for the caller to give back. */
ferry_status fy_relay_chunk(fy_queue queue, const fy_move *chunk, char **scratch,
                            int64_t scratch_bytes);

/* Between the queue's GPU and any host memory. It is complete on return. */
ferry_status fy_run_ring(fy_queue queue, const fy_move *move);
