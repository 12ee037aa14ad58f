/* The code that runs each route. `queue` is on the plan's processor. */
#pragma once

#include "runtime/scratch.h"
#include "transfer/copy.h"

/* In place, or through a temporary. */
ferry_status fy_run_overlapping(fy_queue queue, const fy_copy_plan *plan);

/* Between the queue's GPU and pinned memory or another GPU. It never waits. */
ferry_status fy_run_relay(fy_queue queue, const fy_copy_plan *plan);

/* One chunk of a relay. If it needs a kernel, and `*scratch` is null, it allocates `scratch_bytes`
 * for the caller to free. */
ferry_status fy_relay_chunk(fy_queue queue, const fy_move *chunk, char **scratch,
                            int64_t scratch_bytes);

/* Between the queue's GPU and any host memory. It is complete on return. */
ferry_status fy_run_ring(fy_queue queue, const fy_copy_plan *plan);
