/* ferry_copy: picks the route, and the processor that drives it. */
#include "runtime/arguments.h"
#include "transfer/routes.h"
#include "verbs/verbs.h"

static ferry_status run_direct(fy_queue queue, const fy_move *move) {
    fy_dma dma;
    fy_plan_dma(move, &dma);
    if (move->place[fy_far_side(queue, move)] != FERRY_HOST) return fy_gpu.transfer(queue, &dma);
    FY_TRY(fy_refuse_capture(queue, "a copy of ordinary memory; use pinned memory"));
    /* The driver may read ordinary memory ahead of the stream's earlier work. */
    if (move->place[FY_SRC] == FERRY_HOST) FY_TRY(fy_gpu.wait(queue));
    const ferry_status status = fy_gpu.transfer(queue, &dma);
    if (status != FERRY_OK) return status == FERRY_BAD_ARGUMENT ? fy_run_ring(queue, move) : status;
    return queue.stream ? fy_gpu.wait(queue) : FERRY_OK;
}

/* Freeing memory waits only for its own GPU, so that one must know of the other's work. */
static ferry_status inform_peer(fy_queue queue, const fy_move *move) {
    fy_queue peer = {move->place[fy_far_side(queue, move)], NULL};
    if (!fy_is_gpu(peer.place) || !queue.stream) return FERRY_OK;
    bool is_capturing = false;
    FY_TRY(fy_gpu.is_capturing(queue, &is_capturing));
    return is_capturing ? FERRY_OK : fy_gpu.order(peer, queue);
}

static ferry_status run_route(fy_queue queue, const fy_move *move, fy_route route) {
    switch (route) {
    case FY_ROUTE_LOCAL: return fy_backend_of(queue.place)->move(queue, move);
    case FY_ROUTE_RING: return fy_run_ring(queue, move);
    case FY_ROUTE_DIRECT: FY_TRY(run_direct(queue, move)); return inform_peer(queue, move);
    case FY_ROUTE_RELAY: FY_TRY(fy_run_relay(queue, move)); return inform_peer(queue, move);
    default: return fy_run_overlapping(queue, move, route);
    }
}

ferry_status fy_copy(fy_queue queue, const ferry_view *dst, const ferry_view *src) {
    if (fy_count(&dst->shape) == 0) return FERRY_OK;
    fy_move move = fy_move_between(dst, src);
    fy_route route = fy_choose_route(&move, fy_gpu.driver_bytes);
    if (route == FY_ROUTE_NOTHING) return FERRY_OK;
    bool src_drives =
        !fy_is_gpu(dst->place) || (fy_is_gpu(src->place) && src->place == queue.place);
    fy_queue there;
    FY_TRY(fy_hop(queue, src_drives ? src->place : dst->place, &there));
    return fy_hop_back(queue, there, run_route(there, &move, route));
}

ferry_status ferry_copy(ferry_view dst, ferry_view src, ferry_stream stream) {
    fy_name_call(__func__);
    FY_TRY(fy_check_copy(&dst, &src));
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    fy_queue queue;
    FY_TRY(fy_begin_verb(&queue, (ferry_place[]){dst.place, src.place}, 2, stream));
    return fy_end_verb(queue, fy_copy(queue, &dst, &src));
}
