#include "plan/sweep.h"

fy_sweep fy_sweep_between(const ferry_view *dst, const ferry_view *src, int axis,
                          ferry_fft_kind kind, int64_t n) {
    ferry_view firsts = *dst;
    firsts.shape.dim[axis] = 1;
    return (fy_sweep){.kind = kind,
                      .complex_type = fy_is_double(dst->dtype) ? FERRY_C128 : FERRY_C64,
                      .n = n,
                      .factor = 1,
                      .length = {dst->shape.dim[axis], src->shape.dim[axis]},
                      .stride = {dst->stride[axis], src->stride[axis]},
                      .signals = fy_move_between(&firsts, src)};
}

fy_real_step fy_real_step_of(const fy_sweep *sweep) {
    if (sweep->kind == FERRY_FFT_REAL_INVERSE)
        return fy_packs_reals(sweep) ? FY_PACK_BEFORE : FY_HALVE_BEFORE;
    return fy_packs_reals(sweep) ? FY_UNPACK_AFTER : FY_AS_IT_IS;
}

double fy_stored_factor(const fy_sweep *sweep) {
    const fy_real_step step = fy_real_step_of(sweep);
    return sweep->factor * (step == FY_UNPACK_AFTER ? 0.5 : step == FY_HALVE_BEFORE ? 2 : 1);
}

int64_t fy_without_factors(int64_t n, int64_t most) {
    for (int64_t factor = 2; factor <= fy_min(most, n); factor++)
        while (n % factor == 0) n /= factor;
    return n;
}

int fy_interleaved_axis(const fy_sweep *sweep, int side) {
    const fy_axis_list order = fy_side_order(&sweep->signals, side);
    if (order.count == 0) return -1;
    const int64_t across = fy_abs(sweep->signals.axis[order.axis[0]].stride[side]);
    const int64_t along = sweep->length[side] > 1 ? fy_abs(sweep->stride[side]) : 0;
    return across != 0 && (across < along || along == 0) ? order.axis[0] : -1;
}

bool fy_is_crossed(const fy_sweep *sweep) {
    const int to = fy_interleaved_axis(sweep, FY_DST), from = fy_interleaved_axis(sweep, FY_SRC);
    return to >= 0 && from >= 0 && to != from;
}

/* Of many parts, each keeps the alignment that `most` has. A few are cut evenly instead. */
static int64_t part_length(int64_t n, int64_t most) {
    const int64_t parts = fy_ceil_div(n, most);
    return parts > 4 ? most : fy_ceil_div(n, parts);
}

fy_grid fy_cut_batches(const fy_sweep *sweep, int64_t count, int axis[2]) {
    const fy_move *signals = &sweep->signals;
    const int to = fy_interleaved_axis(sweep, FY_DST), from = fy_interleaved_axis(sweep, FY_SRC);
    axis[0] = (int)fy_max(to >= 0 ? to : from, 0);
    axis[1] = fy_is_crossed(sweep) ? from : signals->rank > 1 ? axis[0] == 0 : -1;
    int64_t extent[FY_MAX_AXES] = {1, 1, 1, 1, 1, 1, 1, 1, 1}, first = count;
    if (fy_is_crossed(sweep)) {
        int64_t side = 1;
        while (4 * side * side <= count) side *= 2;
        first = count / fy_min(side, signals->axis[from].n);
    }
    first = extent[axis[0]] = part_length(signals->axis[axis[0]].n, first);
    if (axis[1] >= 0) extent[axis[1]] = part_length(signals->axis[axis[1]].n, count / first);
    return fy_cut(signals, extent);
}

fy_move fy_move_signals(const fy_sweep *sweep, const fy_move *batch, int side,
                        fy_signal_buffer buffer) {
    fy_move move = *batch;
    move.data[!side] = buffer.data;
    move.type[!side] = buffer.type;
    int64_t stride = buffer.signal_stride;
    for (fy_axis *axis = move.axis; axis < move.axis + move.rank; axis++) {
        axis->stride[!side] = stride;
        stride *= axis->n;
    }
    fy_axis *points = &move.axis[move.rank++];
    points->n = sweep->length[side];
    points->stride[side] = sweep->stride[side];
    points->stride[!side] = buffer.point_stride;
    fy_simplify(&move, FY_DST);
    return move;
}
