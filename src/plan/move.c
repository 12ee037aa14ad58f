#include "plan/move.h"

fy_move fy_move_between(const ferry_view *dst, const ferry_view *src) {
    fy_move move = {.data = {dst->data, src->data},
                    .type = {dst->dtype, src->dtype},
                    .place = {dst->place, src->place},
                    .rank = dst->shape.rank};
    for (int a = 0; a < move.rank; a++)
        move.axis[a] = (fy_axis){dst->shape.dim[a], {dst->stride[a], src->stride[a]}};
    fy_simplify(&move, FY_DST);
    return move;
}

fy_move fy_move_filling(const ferry_view *dst) {
    /* The source is never read, but C forbids adding even 0 to a null pointer. */
    const ferry_view repeated = {
        .data = dst->data, .shape = dst->shape, .dtype = dst->dtype, .place = dst->place};
    fy_move move = fy_move_between(dst, &repeated);
    move.axis[0].stride[FY_SRC] = 0;
    return move;
}

void fy_flip_axis(fy_move *move, int axis) {
    fy_axis *flipped = &move->axis[axis];
    for (int side = 0; side < 2; side++) {
        move->data[side] += (flipped->n - 1) * flipped->stride[side];
        flipped->stride[side] = -flipped->stride[side];
    }
}

static int64_t sort_key(const fy_axis *axis, int side) {
    if (axis->stride[side] != 0) return fy_abs(axis->stride[side]);
    return 2 * FY_MAX_BYTES + fy_abs(axis->stride[!side]);
}

fy_axis_list fy_side_order(const fy_move *move, int side) {
    fy_axis_list order = {0};
    for (int a = 0; a < move->rank; a++) {
        if (move->axis[a].n == 1) continue;
        int64_t key = sort_key(&move->axis[a], side);
        int at = order.count++;
        for (; at > 0 && sort_key(&move->axis[order.axis[at - 1]], side) > key; at--)
            order.axis[at] = order.axis[at - 1];
        order.axis[at] = a;
    }
    return order;
}

bool fy_reorders_axes(const fy_move *move) {
    const fy_axis_list order = fy_side_order(move, FY_SRC);
    for (int i = 1; i < order.count && move->axis[order.axis[i]].stride[FY_SRC] != 0; i++)
        if (order.axis[i] < order.axis[i - 1]) return true;
    return false;
}

static bool continues(const fy_axis *inner, const fy_axis *outer) {
    return outer->stride[FY_DST] == inner->n * inner->stride[FY_DST] &&
           outer->stride[FY_SRC] == inner->n * inner->stride[FY_SRC];
}

void fy_simplify(fy_move *move, int side) {
    fy_axis_list order = fy_side_order(move, side);
    fy_axis merged[FY_MAX_AXES];
    int rank = 0;
    for (int i = 0; i < order.count; i++) {
        const fy_axis *axis = &move->axis[order.axis[i]];
        if (axis->stride[side] < 0) fy_flip_axis(move, order.axis[i]);
        if (rank > 0 && continues(&merged[rank - 1], axis))
            merged[rank - 1].n *= axis->n;
        else
            merged[rank++] = *axis;
    }
    if (rank == 0)
        merged[rank++] = (fy_axis){1, {fy_side_size(move, FY_DST), fy_side_size(move, FY_SRC)}};
    for (move->rank = 0; move->rank < rank; move->rank++)
        move->axis[move->rank] = merged[move->rank];
}

void fy_choose_unit(fy_move *move, int64_t limit, bool must_be_aligned) {
    if (fy_converts(move)) return;
    int64_t size = fy_side_size(move, FY_DST);
    if (!fy_has_packed_rows(move, FY_DST) || !fy_has_packed_rows(move, FY_SRC)) {
        for (int a = move->rank++; a > 0; a--) move->axis[a] = move->axis[a - 1];
        move->axis[0].n = 1;
    }
    int64_t row_bytes = move->axis[0].n * size, unit = fy_alignment(row_bytes, limit);
    for (int side = 0; side < 2 && must_be_aligned; side++)
        unit = fy_side_alignment(move, side, 1, unit);
    move->axis[0] = (fy_axis){row_bytes / unit, {unit, unit}};
    move->type[FY_DST] = move->type[FY_SRC] = fy_raw_type(unit);
    fy_simplify(move, FY_DST);
}

int64_t fy_elements(const fy_move *move) {
    int64_t count = 1;
    for (int a = 0; a < move->rank; a++) count *= move->axis[a].n;
    return count;
}

fy_range fy_side_range(const fy_move *move, int side) {
    uintptr_t start = (uintptr_t)move->data[side];
    fy_range range = {start, start + (uintptr_t)fy_side_size(move, side)};
    for (int a = 0; a < move->rank; a++) {
        int64_t reach = (move->axis[a].n - 1) * move->axis[a].stride[side];
        *(reach < 0 ? &range.begin : &range.end) += (uintptr_t)reach;
    }
    return range;
}

int64_t fy_side_alignment(const fy_move *move, int side, int first, int64_t limit) {
    int64_t bits = (int64_t)(uintptr_t)move->data[side];
    for (int a = first; a < move->rank; a++)
        if (move->axis[a].n > 1) bits |= move->axis[a].stride[side];
    return fy_alignment(bits, limit);
}

int64_t fy_run_bytes(const fy_move *move, int side) {
    fy_axis_list order = fy_side_order(move, side);
    int64_t run = fy_side_size(move, side);
    for (int i = 0; i < order.count && fy_abs(move->axis[order.axis[i]].stride[side]) == run; i++)
        run *= move->axis[order.axis[i]].n;
    return run;
}

int64_t fy_side_bytes(const fy_move *move, int side) {
    int64_t bytes = fy_side_size(move, side);
    for (int a = 0; a < move->rank; a++)
        if (move->axis[a].stride[side] != 0) bytes *= move->axis[a].n;
    return bytes;
}

void fy_split_move(const fy_move *move, fy_buffer buffer, fy_move leg[2]) {
    for (int side = 0; side < 2; side++) {
        leg[side] = *move;
        leg[side].data[!side] = buffer.data;
        leg[side].type[!side] = buffer.type;
        leg[side].place[!side] = buffer.place;
    }
    int64_t stride = fy_size(buffer.type);
    for (int a = 0; a < move->rank; a++) {
        bool repeats = move->axis[a].stride[FY_SRC] == 0 && !buffer.holds_repeats;
        if (repeats) leg[FY_SRC].axis[a].n = 1;
        leg[FY_SRC].axis[a].stride[FY_DST] = stride;
        leg[FY_DST].axis[a].stride[FY_SRC] = repeats ? 0 : stride;
        stride *= leg[FY_SRC].axis[a].n;
    }
    fy_simplify(&leg[FY_SRC], FY_DST);
    fy_simplify(&leg[FY_DST], FY_DST);
}
