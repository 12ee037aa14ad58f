/* Moves whose sides share memory. */
#include "runtime/limit.h"
#include "transfer/routes.h"

/* A chunk that moves further than its own length needs no scratch. */
static ferry_status move_chunk(fy_queue queue, fy_move *chunk, fy_buffer scratch) {
    fy_simplify(chunk, FY_DST);
    if (!fy_ranges_meet(fy_side_range(chunk, FY_DST), fy_side_range(chunk, FY_SRC)))
        return fy_move_locally(queue, chunk);
    fy_move leg[2];
    fy_split_move(chunk, scratch, leg);
    FY_TRY(fy_move_locally(queue, &leg[FY_SRC]));
    return fy_move_locally(queue, &leg[FY_DST]);
}

ferry_status fy_run_overlapping(fy_queue queue, const fy_copy_plan *plan) {
    const int64_t count = plan->chunks.boxes;
    fy_buffer scratch = {NULL, plan->buffer_type, queue.place, false};
    FY_TRY(fy_check_memory_limit(plan->buffer_bytes, "a temporary for the overlap of dst and src"));
    FY_TRY(fy_allocate_scratch(queue, plan->buffer_bytes, &scratch.data));
    ferry_status status = FERRY_OK;
    for (int64_t i = 0; i < count && status == FERRY_OK; i++) {
        const int64_t index = plan->route == FY_ROUTE_BACKWARD ? count - 1 - i : i;
        fy_move chunk = fy_box(&plan->chunks, index);
        status = move_chunk(queue, &chunk, scratch);
    }
    fy_free_scratch(queue, scratch.data);
    return status;
}
