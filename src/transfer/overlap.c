/* Moves whose sides share memory. */
#include "transfer/routes.h"

ferry_status fy_run_overlapping(fy_queue queue, const fy_copy_plan *plan) {
    const int64_t count = plan->chunks.boxes;
    fy_buffer scratch = {NULL, plan->buffer_type, queue.place, false};
    FY_TRY(fy_allocate_scratch(queue, plan->buffer_bytes, &scratch.data));
    ferry_status status = FERRY_OK;
    for (int64_t i = 0; i < count && status == FERRY_OK; i++) {
        const int64_t index = plan->route == FY_ROUTE_BACKWARD ? count - 1 - i : i;
        fy_move chunk = fy_box(&plan->chunks, index), leg[2];
        fy_split_move(&chunk, scratch, leg);
        status = fy_move_locally(queue, &leg[FY_SRC]);
        if (status == FERRY_OK) status = fy_move_locally(queue, &leg[FY_DST]);
    }
    fy_free_scratch(queue, scratch.data);
    return status;
}
