#include "transfer/fill.h"

#include "transfer/copy.h"

ferry_status fy_fill(fy_queue queue, const ferry_view *dst, const fy_element *value) {
    if (fy_count(&dst->shape) == 0) return FERRY_OK;
    fy_move move = fy_move_filling(dst);
    fy_queue there;
    FY_TRY(fy_switch_queue(queue, dst->place, &there));
    return fy_switch_back(queue, there, fy_backend_of(there.place)->fill(there, &move, value));
}

static ferry_status write_part(const ferry_view *part, const ferry_view *from,
                               const fy_element *value, void *context) {
    const fy_queue queue = *(const fy_queue *)context;
    fy_move move = from ? fy_move_between(part, from) : fy_move_filling(part);
    return from ? fy_move_locally(queue, &move)
                : fy_backend_of(queue.place)->fill(queue, &move, value);
}

ferry_status fy_write_border(fy_queue queue, const ferry_view *dst, const fy_border *border) {
    fy_queue there = queue;
    /* The CPU would have to wait for the stream, and a GPU can reach pinned memory. */
    if (dst->place != FERRY_PINNED || !queue.stream)
        FY_TRY(fy_switch_queue(queue, dst->place, &there));
    return fy_switch_back(queue, there, fy_walk_border(dst, border, write_part, &there));
}
