#include "plan/route.h"

/* The copy engine takes about 2 ns for each row, and more where rows straddle the bus's packets. */
enum {
    WHOLE_PACKET_BYTES = 256,  /* PCIe's usual payload */
    QUICK_ROW_BYTES = 2048,    /* such a row takes 40 ns on the bus, which hides that cost */
    REACHABLE_ROW_BYTES = 128, /* a shorter row takes less time on the bus than it costs to start */
    FEW_ROWS = 4096            /* these cost no more than a kernel's launch */
};

bool fy_plan_dma(const fy_move *move, fy_dma *dma) {
    int first = fy_has_packed_rows(move, FY_DST) && fy_has_packed_rows(move, FY_SRC);
    if (fy_converts(move) || move->rank - first > 2) return false;
    const fy_axis *rows = first < move->rank ? &move->axis[first] : NULL;
    const fy_axis *planes = first + 1 < move->rank ? &move->axis[first + 1] : NULL;
    *dma = (fy_dma){.data = {move->data[FY_DST], move->data[FY_SRC]},
                    .place = {move->place[FY_DST], move->place[FY_SRC]},
                    .width = fy_side_size(move, FY_DST) * (first ? move->axis[0].n : 1),
                    .rows = rows ? rows->n : 1,
                    .planes = planes ? planes->n : 1};
    for (int side = 0; side < 2; side++) {
        int64_t pitch = dma->pitch[side] = rows ? rows->stride[side] : dma->width;
        if (rows && (pitch < dma->width || pitch > INT32_MAX)) return false;
        dma->plane_rows[side] = planes ? planes->stride[side] / pitch : dma->rows;
        if (planes && (planes->stride[side] % pitch != 0 || dma->plane_rows[side] < dma->rows ||
                       planes->stride[side] > INT32_MAX))
            return false;
    }
    return true;
}

bool fy_dma_is_quick(const fy_dma *dma) {
    int64_t bits = dma->width;
    for (int side = 0; side < 2; side++)
        bits |= dma->pitch[side] | (int64_t)(uintptr_t)dma->data[side];
    return bits % WHOLE_PACKET_BYTES == 0 || dma->width >= QUICK_ROW_BYTES ||
           dma->rows * dma->planes <= FEW_ROWS;
}

bool fy_dma_can_reach(const fy_move *move, int side) {
    fy_move alone = *move;
    alone.type[!side] = alone.type[side];
    for (int a = 0; a < alone.rank; a++) {
        alone.axis[a].stride[!side] = alone.axis[a].stride[side];
        if (alone.axis[a].stride[side] == 0) alone.axis[a].n = 1;
    }
    fy_simplify(&alone, side);
    fy_dma dma;
    return fy_plan_dma(&alone, &dma) && (dma.width >= REACHABLE_ROW_BYTES || fy_dma_is_quick(&dma));
}

ferry_dtype fy_transfer_type(const fy_move *move, int near) {
    return move->type[fy_side_size(move, near) < fy_side_size(move, !near) ? near : !near];
}

/* Where both sides ascend together and one never falls behind the other, working from one end
 * never overwrites what is still to be read. */
static fy_route route_overlap(const fy_move *move) {
    bool grows = move->data[FY_DST] >= move->data[FY_SRC];
    bool shrinks = move->data[FY_DST] <= move->data[FY_SRC];
    int64_t span = fy_side_size(move, FY_SRC);
    for (const fy_axis *axis = move->axis; axis < move->axis + move->rank; axis++) {
        if (axis->stride[FY_SRC] < span) return FY_ROUTE_TEMPORARY;
        span += (axis->n - 1) * axis->stride[FY_SRC];
        grows &= axis->stride[FY_DST] >= axis->stride[FY_SRC];
        shrinks &= axis->stride[FY_DST] <= axis->stride[FY_SRC];
    }
    if (grows && shrinks && !fy_converts(move)) return FY_ROUTE_NOTHING;
    return grows ? FY_ROUTE_BACKWARD : shrinks ? FY_ROUTE_FORWARD : FY_ROUTE_TEMPORARY;
}

bool fy_suits_driver(const fy_move *move, int64_t most_bytes, fy_dma *dma) {
    return fy_plan_dma(move, dma) && dma->planes == 1 && dma->width * dma->rows <= most_bytes &&
           (dma->rows == 1 || dma->width >= REACHABLE_ROW_BYTES);
}

fy_route fy_choose_route(const fy_move *move, int64_t driver_bytes) {
    if (fy_ranges_meet(fy_side_range(move, FY_DST), fy_side_range(move, FY_SRC)))
        return route_overlap(move);
    int far = fy_is_gpu(move->place[FY_DST]) ? FY_SRC : FY_DST;
    if (!fy_is_gpu(move->place[!far]) || move->place[FY_DST] == move->place[FY_SRC])
        return FY_ROUTE_LOCAL;

    fy_dma dma;
    if (move->place[far] == FERRY_HOST)
        return fy_suits_driver(move, driver_bytes, &dma) ? FY_ROUTE_DIRECT : FY_ROUTE_RING;
    const bool is_one_call = fy_plan_dma(move, &dma);
    if (is_one_call && fy_dma_is_quick(&dma)) return FY_ROUTE_DIRECT;
    if (fy_is_gpu(move->place[far]) || fy_is_dense(move, far)) return FY_ROUTE_RELAY;
    if (is_one_call && dma.width >= REACHABLE_ROW_BYTES) return FY_ROUTE_DIRECT;
    return fy_dma_can_reach(move, far) ? FY_ROUTE_RELAY : FY_ROUTE_RING;
}
