#include "plan/grid.h"

static void start_with_units(fy_grid *grid, const fy_move *move) {
    grid->whole = *move;
    for (int a = 0; a < FY_MAX_AXES; a++) grid->extent[a] = grid->count[a] = 1;
}

static void count_boxes(fy_grid *grid) {
    grid->boxes = 1;
    for (int a = 0; a < grid->whole.rank; a++) {
        grid->count[a] = fy_ceil_div(grid->whole.axis[a].n, grid->extent[a]);
        grid->boxes *= grid->count[a];
    }
}

static int64_t box_elements(const fy_grid *grid) {
    int64_t elements = 1;
    for (int a = 0; a < grid->whole.rank; a++) elements *= grid->extent[a];
    return elements;
}

static void grow_in_order(fy_grid *grid, int rank, int64_t elements) {
    for (int a = 0; a < rank; a++) {
        int64_t n = grid->whole.axis[a].n;
        int64_t room = elements / (box_elements(grid) / grid->extent[a]);
        /* Whole multiples of 128 elements keep every box as aligned as the first. From 1024 on,
         * that gives up an eighth at most. */
        grid->extent[a] = n <= room ? n : fy_max(room >= 1024 ? room / 128 * 128 : room, 1);
        if (grid->extent[a] < n) break;
    }
}

fy_grid fy_cut_in_order(const fy_move *move, int64_t elements) {
    fy_grid grid;
    start_with_units(&grid, move);
    grow_in_order(&grid, move->rank, elements);
    count_boxes(&grid);
    return grid;
}

fy_grid fy_cut_chunks(const fy_move *move, int far, int64_t elements) {
    /* A GPU's cache line on the near side, if that leaves runs long enough for the copy engine. */
    enum { NEAR_RUN_BYTES = 128, FAR_RUN_ELEMENTS = 1024 };
    fy_grid grid;
    start_with_units(&grid, move);
    int distinct = move->rank;
    while (distinct > 0 && move->axis[distinct - 1].stride[far] == 0) distinct--;

    fy_axis_list near_order = fy_side_order(move, !far);
    int64_t wanted = fy_min(NEAR_RUN_BYTES / fy_side_size(move, !far), elements / FAR_RUN_ELEMENTS);
    for (int i = 0; i < near_order.count && wanted > 1; i++) {
        int a = near_order.axis[i];
        int64_t n = move->axis[a].n, even = fy_ceil_div(n, fy_ceil_div(n, wanted));
        if (a < distinct) grid.extent[a] = fy_round_up(even, fy_alignment(n | wanted, 32));
        wanted = fy_ceil_div(wanted, n);
    }
    grow_in_order(&grid, distinct, elements);
    for (int a = distinct; a < move->rank; a++) grid.extent[a] = move->axis[a].n;
    count_boxes(&grid);
    return grid;
}

fy_grid fy_cut(const fy_move *move, const int64_t *extent) {
    fy_grid grid = {.whole = *move};
    for (int a = 0; a < move->rank; a++) grid.extent[a] = extent[a];
    count_boxes(&grid);
    return grid;
}

fy_move fy_box(const fy_grid *grid, int64_t index) {
    fy_move box = grid->whole;
    for (int a = 0; a < box.rank; a++) {
        if (grid->count[a] == 1) continue;
        int64_t start = index % grid->count[a] * grid->extent[a];
        index /= grid->count[a];
        box.axis[a].n = fy_min(grid->extent[a], box.axis[a].n - start);
        for (int side = 0; side < 2; side++) box.data[side] += start * box.axis[a].stride[side];
    }
    return box;
}
