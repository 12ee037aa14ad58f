#include "plan/copy.h"

#include <stdio.h>

/* Small enough to stay in L3 between its two passes, and large enough for every thread. */
enum { CPU_IN_PLACE_BYTES = 4 * FY_MIB };

/* With fewer chunks, the ring spends too much of its time filling and draining. */
enum { LEAST_RING_CHUNKS = 8 };

/* Below 4 threads, shrink the ring's chunks so that they stay in L3. */
enum { THREADS_FOR_FULL_CHUNKS = 4 };

/* The scratch of a few transfers at once stays within an eighth of the memory limit. */
static int64_t within_limit(int64_t bytes, const fy_hardware *hardware) {
    return fy_min(bytes, fy_max(hardware->memory_limit / 64, hardware->gpu->least_chunk_bytes));
}

static int64_t distinct_elements(const fy_move *move, int side) {
    return fy_side_bytes(move, side) / fy_side_size(move, side);
}

static void plan_overlap(fy_copy_plan *plan, const fy_hardware *hardware) {
    const fy_move *move = &plan->move;
    const int64_t most_bytes =
        fy_clamp(hardware->memory_limit, FY_MAX_ELEMENT,
                 fy_is_gpu(plan->processor) ? hardware->gpu->in_place_bytes : CPU_IN_PLACE_BYTES);
    plan->buffer_type = fy_transfer_type(move, FY_DST);
    const int64_t size = fy_size(plan->buffer_type);
    int64_t elements = distinct_elements(move, FY_SRC), chunk_elements = fy_elements(move);
    if (plan->route != FY_ROUTE_TEMPORARY)
        chunk_elements = elements = fy_min(elements, most_bytes / size);
    plan->buffer_bytes = elements * size;
    plan->chunks = fy_cut_in_order(move, chunk_elements);
    /* Views that overlap are in one memory, whatever places they name. */
    plan->chunks.whole.place[FY_DST] = plan->chunks.whole.place[FY_SRC] = plan->processor;
}

static void plan_relay(fy_copy_plan *plan, const fy_hardware *hardware) {
    const int far = plan->far;
    fy_move move = plan->move;
    fy_simplify(&move, far);
    const bool is_between_gpus = fy_is_gpu(move.place[far]);
    plan->buffer_type = is_between_gpus ? fy_transfer_type(&move, !far) : move.type[far];
    const int64_t size = fy_size(plan->buffer_type);
    plan->buffer_bytes = fy_min(distinct_elements(&move, far) * size,
                                within_limit(hardware->gpu->relay_bytes, hardware));
    plan->chunks = fy_cut_chunks(&move, far, plan->buffer_bytes / size);
    plan->needs_far_buffer =
        is_between_gpus && (plan->buffer_type != move.type[far] || !fy_dma_can_reach(&move, far));
}

void fy_plan_ring(fy_copy_plan *plan, const fy_hardware *hardware) {
    fy_move move = plan->move;
    fy_simplify(&move, plan->far);
    plan->route = FY_ROUTE_RING;
    plan->buffer_type = fy_transfer_type(&move, !plan->far);
    const int64_t size = fy_size(plan->buffer_type);
    plan->bus_bytes = distinct_elements(&move, plan->far) * size;
    const int64_t most = within_limit(hardware->gpu->staging_bytes, hardware) *
                         fy_min(hardware->threads, THREADS_FOR_FULL_CHUNKS) /
                         THREADS_FOR_FULL_CHUNKS;
    int64_t bytes = hardware->gpu->least_chunk_bytes;
    while (2 * bytes <= most && bytes * LEAST_RING_CHUNKS < plan->bus_bytes) bytes *= 2;
    plan->buffer_bytes = bytes;
    plan->chunks = fy_cut_chunks(&move, plan->far, bytes / size);
}

void fy_plan_copy(fy_copy_plan *plan, const fy_move *move, ferry_place preferred,
                  const fy_hardware *hardware) {
    const ferry_place *place = move->place;
    const bool src_runs_it =
        !fy_is_gpu(place[FY_DST]) || (fy_is_gpu(preferred) && place[FY_SRC] == preferred);
    plan->processor = fy_processor_of(place[src_runs_it ? FY_SRC : FY_DST]);
    plan->far = fy_far_side(plan->processor, move);
    plan->move = *move;
    plan->is_direct_while_asleep = false;
    plan->route = fy_choose_route(move, hardware->gpu->driver_bytes);
    switch (plan->route) {
    case FY_ROUTE_NOTHING: break;
    case FY_ROUTE_LOCAL: fy_plan_local(&plan->local, move, plan->processor, hardware); break;
    case FY_ROUTE_DIRECT: fy_plan_dma(move, &plan->dma); break;
    case FY_ROUTE_RELAY: plan_relay(plan, hardware); break;
    case FY_ROUTE_RING:
        fy_plan_ring(plan, hardware);
        plan->is_direct_while_asleep =
            fy_suits_driver(move, hardware->gpu->idle_driver_bytes[plan->far], &plan->dma);
        break;
    default: plan_overlap(plan, hardware);
    }
}

void fy_describe_copy(const fy_copy_plan *plan, char *text, size_t size) {
    static const char *const methods[] = {
        [FY_CPU_ROWS] = "CPU, in rows",  [FY_CPU_TILES] = "CPU, in tiles",
        [FY_GPU_MEMCPY] = "dense copy",  [FY_GPU_ROWS] = "rows kernel",
        [FY_GPU_CELLS] = "cells kernel", [FY_GPU_TILES] = "tile kernel"};
    static const char *const routes[] = {[FY_ROUTE_NOTHING] = "nothing to do",
                                         [FY_ROUTE_FORWARD] = "in place, forwards",
                                         [FY_ROUTE_BACKWARD] = "in place, backwards",
                                         [FY_ROUTE_TEMPORARY] = "overlapping, through a temporary",
                                         [FY_ROUTE_DIRECT] = "one direct transfer",
                                         [FY_ROUTE_RELAY] =
                                             "dense transfers, rearranged on the GPU",
                                         [FY_ROUTE_RING] = "threaded pinned ring"};
    const fy_move *move = &plan->move;
    snprintf(text, size,
             "%s%s: %s in %s to %s in %s; %" PRId64 " elements on %d merged %s, in runs of %" PRId64
             " bytes read and %" PRId64 " written",
             plan->route == FY_ROUTE_LOCAL ? methods[plan->local.method] : routes[plan->route],
             plan->is_direct_while_asleep ? ", or one direct transfer while its threads sleep" : "",
             ferry_dtype_name(move->type[FY_SRC]), fy_place_text(move->place[FY_SRC]).text,
             ferry_dtype_name(move->type[FY_DST]), fy_place_text(move->place[FY_DST]).text,
             fy_elements(move), move->rank, move->rank == 1 ? "axis" : "axes",
             fy_run_bytes(move, FY_SRC), fy_run_bytes(move, FY_DST));
}
