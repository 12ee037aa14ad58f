#include <string.h>

#include "runtime/limit.h"
#include "runtime/staging.h"
#include "transfer/routes.h"
#include "transfer/stored.h"
#include "view/stored.h"

static fy_hardware this_machine(void) {
    return (fy_hardware){&fy_gpu.limits, fy_thread_count(), fy_cpu.least_bypassing_bytes(),
                         fy_memory_limit()};
}

void fy_plan_copy_here(fy_copy_plan *plan, const ferry_view *dst, const ferry_view *src,
                       ferry_place preferred) {
    const fy_hardware hardware = this_machine();
    const fy_move move = fy_move_between(dst, src);
    fy_plan_copy(plan, &move, preferred, &hardware);
}

ferry_status fy_move_locally(fy_queue queue, const fy_move *move) {
    const fy_hardware hardware = this_machine();
    fy_local_plan plan;
    fy_plan_local(&plan, move, queue.place, &hardware);
    return fy_backend_of(queue.place)->move(queue, &plan);
}

/* Between these sizes, the driver takes 2 to 20 microseconds longer over the two steps below, or
 * as long after a kernel. It is quicker for less, and for more it overlaps them. */
enum { LEAST_STAGED_BYTES = 16 * FY_KIB + 1, MOST_STAGED_BYTES = 64 * FY_KIB };

static ferry_status download_through(fy_queue queue, fy_dma dma, fy_staging_buffer *buffer) {
    char *dst = dma.data[FY_DST];
    dma.data[FY_DST] = buffer->memory;
    dma.place[FY_DST] = FERRY_PINNED;
    ferry_status status = fy_gpu.transfer(queue, &dma);
    status = fy_first_failure(status, fy_gpu.wait(queue));
    if (status == FERRY_OK) memcpy(dst, buffer->memory, (size_t)dma.width);
    fy_return_staging(&buffer, 1);
    return status;
}

static ferry_status run_direct(fy_queue queue, fy_copy_plan *plan) {
    if (plan->move.place[plan->far] != FERRY_HOST) return fy_gpu.transfer(queue, &plan->dma);
    FY_TRY(fy_refuse_capture(queue, "a copy of ordinary memory; use pinned memory"));
    const bool is_small_download = plan->far == FY_DST && plan->dma.rows == 1 &&
                                   plan->dma.width >= LEAST_STAGED_BYTES &&
                                   plan->dma.width <= MOST_STAGED_BYTES;
    fy_staging_buffer *buffer = is_small_download ? fy_take_spare_staging(queue.place) : NULL;
    if (buffer) return download_through(queue, plan->dma, buffer);
    /* The driver may read pageable memory ahead of the stream's earlier work. */
    if (plan->far == FY_SRC) FY_TRY(fy_gpu.wait(queue));
    const ferry_status status = fy_gpu.transfer(queue, &plan->dma);
    if (status == FERRY_OK) return queue.stream ? fy_gpu.wait(queue) : FERRY_OK;
    if (status != FERRY_BAD_ARGUMENT) return status;
    /* The driver refuses memory that is only partly pinned, which no plan can foresee. */
    const fy_hardware hardware = this_machine();
    fy_plan_ring(plan, &hardware);
    return fy_run_ring(queue, plan);
}

/* Freeing memory waits only for its own GPU, so that one must know of the other's work. */
static ferry_status inform_peer(fy_queue queue, const fy_copy_plan *plan) {
    fy_queue peer = {plan->move.place[plan->far], NULL};
    if (!fy_is_gpu(peer.place) || !queue.stream) return FERRY_OK;
    bool is_capturing = false;
    FY_TRY(fy_gpu.is_capturing(queue, &is_capturing));
    return is_capturing ? FERRY_OK : fy_gpu.order(peer, queue);
}

/* Waking the threads takes longer than they would save on a modest transfer. */
static ferry_status run_ring_or_direct(fy_queue queue, fy_copy_plan *plan) {
    if (!plan->is_direct_while_asleep || fy_workers_are_awake()) return fy_run_ring(queue, plan);
    const bool follows_closely = fy_was_wanted_lately();
    const ferry_status status = run_direct(queue, plan);
    fy_want_workers(follows_closely);
    return status;
}

static ferry_status run_plan(fy_queue queue, fy_copy_plan *plan) {
    switch (plan->route) {
    case FY_ROUTE_LOCAL: return fy_backend_of(queue.place)->move(queue, &plan->local);
    case FY_ROUTE_RING: return run_ring_or_direct(queue, plan);
    case FY_ROUTE_DIRECT: FY_TRY(run_direct(queue, plan)); return inform_peer(queue, plan);
    case FY_ROUTE_RELAY: FY_TRY(fy_run_relay(queue, plan)); return inform_peer(queue, plan);
    default: return fy_run_overlapping(queue, plan);
    }
}

ferry_status fy_copy(fy_queue queue, const ferry_view *dst, const ferry_view *src) {
    if (fy_count(&dst->shape) == 0) return FERRY_OK;
    if (fy_is_stored(dst) || fy_is_stored(src)) return fy_copy_stored(queue, dst, src);
    fy_copy_plan plan;
    fy_plan_copy_here(&plan, dst, src, queue.place);
    if (plan.route == FY_ROUTE_NOTHING) return FERRY_OK;
    fy_queue there;
    FY_TRY(fy_switch_queue(queue, plan.processor, &there));
    return fy_switch_back(queue, there, run_plan(there, &plan));
}
