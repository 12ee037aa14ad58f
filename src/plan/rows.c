/* Plans for the rows kernel and the cells kernel. */
#include <string.h>

#include "plan/gpu_kernels.h"

/* A row under two vectors has more partial vectors than whole ones. */
enum { LEAST_ROW_VECTORS = 2 };

/* From 24 vectors on, a row starts on a 32-byte sector, since few threads idle for that. */
enum { LEAST_PAIRED_VECTORS = 24 };

/* In a shorter run most vectors would meet a gap or a border. */
enum { SHORT_RUN_BYTES = 64 };

/* A row's threads are rounded up, so that each of their accesses covers whole cache lines (32 or 8
 * threads) or sectors (2). The unit grows with the row, which keeps the idle threads under 12%. */
static int64_t round_row_threads(int64_t threads, int64_t least_unit) {
    return fy_round_up(threads, threads > 256  ? 32
                                : threads > 64 ? 8
                                : threads > 16 ? 2
                                               : least_unit);
}

static void count_items(fy_rows_plan *plan, const fy_move *move) {
    int64_t size[2] = {fy_side_size(move, FY_DST), fy_side_size(move, FY_SRC)};
    int64_t length = move->axis[0].n, row_items = length;
    int64_t per_vector = FY_VECTOR_BYTES / fy_max(size[FY_DST], size[FY_SRC]);
    for (int side = 0; side < 2; side++) plan->is_misaligned |= !fy_is_side_aligned(move, side);
    plan->has_vectors = !plan->is_misaligned && per_vector > 1 &&
                        fy_has_packed_rows(move, FY_DST) &&
                        length >= LEAST_ROW_VECTORS * per_vector;
    int64_t paired = plan->has_vectors && length >= LEAST_PAIRED_VECTORS * per_vector ? 2 : 1;
    if (plan->has_vectors) {
        int64_t vector_bytes = per_vector * size[FY_DST], start = paired * vector_bytes;
        int64_t most_before = start - fy_side_alignment(move, FY_DST, 1, start);
        row_items = fy_ceil_div(most_before + length * size[FY_DST], vector_bytes);
        plan->start_bytes = (uint32_t)start;
    }
    const int64_t row_threads = round_row_threads(fy_ceil_div(row_items, FY_ROWS_ITEMS), paired);
    plan->row_threads = fy_divisor_of(row_threads);
    plan->threads = (uint32_t)(fy_elements(move) / length * row_threads);
    plan->blocks = (uint32_t)fy_ceil_div(plan->threads, FY_ROWS_THREADS);
}

static void set_constant(fy_rows_plan *plan, const fy_element *value) {
    size_t size = (size_t)fy_size(plan->type[FY_DST]);
    plan->has_border = true;
    for (size_t at = 0; at < sizeof plan->constant; at += size)
        memcpy((char *)&plan->constant + at, value, size);
}

static void describe_axes(fy_rows_plan *plan, const fy_move *move) {
    *plan = (fy_rows_plan){.data = {move->data[FY_DST], move->data[FY_SRC]},
                           .type = {move->type[FY_DST], move->type[FY_SRC]},
                           .readable = fy_side_range(move, FY_SRC),
                           .rank = move->rank};
    for (int a = 0; a < move->rank; a++) {
        const fy_axis *axis = &move->axis[a];
        plan->axis[a] = (fy_rows_axis){.length = fy_divisor_of(axis->n),
                                       .inside = (int32_t)axis->n,
                                       .stride = {axis->stride[FY_DST], axis->stride[FY_SRC]}};
    }
}

void fy_plan_rows(fy_rows_plan *plan, const fy_move *move) {
    describe_axes(plan, move);
    count_items(plan, move);
}

static int64_t cell_items(const fy_move *move) {
    return FY_CELL_ITEMS(fy_max(fy_side_size(move, FY_DST), fy_side_size(move, FY_SRC)));
}

/* The first axis that keeps a thread busy and leaves a warp its neighbours, or -1. */
static int axis_above_cell(const fy_move *move) {
    for (int side = 0; side < 2; side++)
        if (!fy_is_side_aligned(move, side)) return -1;
    const int64_t items = cell_items(move);
    int64_t cell = 1;
    for (int a = 0; a < move->rank; cell *= move->axis[a++].n)
        if (2 * move->axis[a].n >= items && cell * fy_ceil_div(move->axis[a].n, items) >= 32)
            return a;
    return -1;
}

static bool has_short_runs(const fy_move *move, int side) {
    return fy_run_bytes(move, side) < SHORT_RUN_BYTES && !fy_is_dense(move, side);
}

bool fy_prefers_cells(const fy_move *move) {
    return (has_short_runs(move, FY_DST) || has_short_runs(move, FY_SRC)) &&
           !fy_reorders_axes(move) && axis_above_cell(move) >= 0;
}

static void gather_cells(fy_rows_plan *plan, const fy_move *move) {
    int a = axis_above_cell(move);
    const fy_rows_axis above = plan->axis[a];
    int64_t cell = 1;
    for (; a > 0; a--) {
        plan->axis[a] = plan->axis[a - 1];
        cell *= move->axis[a - 1].n;
    }
    plan->axis[0] = above;
    plan->cell = fy_divisor_of(cell);
    const int64_t columns = fy_ceil_div(above.length.value, cell_items(move));
    /* A warp's stores then fill whole sectors, where the rows start on them. */
    plan->row_threads = fy_divisor_of(columns >= 128 ? fy_round_up(columns, 32) : columns);
    plan->writes_parts = has_short_runs(move, FY_DST) &&
                         (fy_run_bytes(move, FY_DST) % FY_SECTOR_BYTES != 0 ||
                          fy_side_alignment(move, FY_DST, 1, FY_SECTOR_BYTES) < FY_SECTOR_BYTES);
    for (int side = 0; side < 2; side++)
        plan->item_stride[side] = plan->row_threads.value * above.stride[side];
    plan->threads = (uint32_t)(fy_elements(move) / above.length.value * plan->row_threads.value);
    plan->blocks = (uint32_t)fy_ceil_div(plan->threads, FY_ROWS_THREADS);
}

void fy_plan_cells(fy_rows_plan *plan, const fy_move *move) {
    describe_axes(plan, move);
    gather_cells(plan, move);
}

void fy_plan_fill(fy_rows_plan *plan, const fy_element *value) {
    set_constant(plan, value);
    plan->axis[0].inside = 0;
}

typedef struct {
    fy_move move;
    int64_t before[FY_MAX_AXES], inside[FY_MAX_AXES];
} padded_move;

/* An axis joins the one below it if that has no border. Only a constant border can then count in
 * the elements of both. */
static void append_axis(padded_move *pad, fy_axis axis, int64_t before, int64_t inside,
                        ferry_mode mode) {
    int last = pad->move.rank - 1;
    if (last >= 0) {
        fy_axis *inner = &pad->move.axis[last];
        if (pad->inside[last] == inner->n && (mode == FERRY_CONSTANT || inside == axis.n) &&
            axis.stride[FY_DST] == inner->n * inner->stride[FY_DST] &&
            axis.stride[FY_SRC] == inner->n * inner->stride[FY_SRC]) {
            pad->before[last] = before * inner->n;
            pad->inside[last] = inside * inner->n;
            inner->n *= axis.n;
            return;
        }
    }
    pad->before[pad->move.rank] = before;
    pad->inside[pad->move.rank] = inside;
    pad->move.axis[pad->move.rank++] = axis;
}

bool fy_plan_pad(fy_rows_plan *plan, const ferry_view *dst, const ferry_view *src,
                 const fy_border *border) {
    if (fy_count(&dst->shape) > FY_LAUNCH_ELEMENTS) return false;
    padded_move pad = {.move = {.data = {dst->data, src->data}, .type = {dst->dtype, src->dtype}}};
    fy_order order = fy_memory_order(dst);
    if (fy_memory_order(src).axis[0] != order.axis[0]) return false;
    for (int i = 0; i < dst->shape.rank && dst->shape.dim[order.axis[i]] > 1; i++) {
        int a = order.axis[i];
        int64_t inside = src->shape.dim[a];
        fy_axis axis = {dst->shape.dim[a], {dst->stride[a], inside > 1 ? src->stride[a] : 0}};
        append_axis(&pad, axis, border->before[a], inside, border->mode);
    }
    const bool has_short_rows = pad.move.axis[0].n * fy_size(dst->dtype) < SHORT_RUN_BYTES;
    if (has_short_rows && axis_above_cell(&pad.move) < 0) return false;

    describe_axes(plan, &pad.move);
    plan->readable = fy_view_range(src);
    plan->mode = border->mode;
    set_constant(plan, &border->constant);
    for (int a = 0; a < plan->rank; a++) {
        plan->axis[a].before = (int32_t)pad.before[a];
        plan->axis[a].inside = (int32_t)pad.inside[a];
    }
    (has_short_rows ? gather_cells : count_items)(plan, &pad.move);
    return true;
}
