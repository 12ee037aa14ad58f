/* A cell joins a box's innermost short axes into a table of offsets. One loop then walks them in
 * the destination's order, where a nest of loops would spend its time starting and ending. */
#pragma once

#include "backend/cpu/planes.h"

/* A longer table takes too long to list for each box. */
enum { FY_MOST_CELL_UNITS = 128 };

/* A unit is an element, or a packed row. The table has the cell at `repeats` indices of the next
 * axis. */
typedef struct fy_cell {
    int64_t units, repeats, unit_bytes, offset[FY_MOST_CELL_UNITS][2];
} fy_cell;

/* Takes the cell's axes from the move, and leaves one of length 1 in their place. `first` is 1 if
 * the units are rows. Axis `first` is short, and is not the last. */
static inline void fy_fuse_cell(fy_move *move, int first, fy_cell *cell) {
    cell->unit_bytes = fy_side_size(move, FY_DST) * (first ? move->axis[0].n : 1);
    cell->offset[0][FY_DST] = cell->offset[0][FY_SRC] = 0;
    int next = first;
    for (cell->units = 1;; cell->units *= move->axis[next++].n) {
        const fy_axis *axis = &move->axis[next];
        cell->repeats = fy_min(axis->n, FY_MOST_CELL_UNITS / cell->units);
        for (int64_t i = cell->units; i < cell->units * cell->repeats; i++)
            for (int side = 0; side < 2; side++)
                cell->offset[i][side] = cell->offset[i - cell->units][side] + axis->stride[side];
        if (cell->repeats < axis->n || next == move->rank - 1) break;
    }
    for (int a = next; a < move->rank; a++) move->axis[a - next + 1] = move->axis[a];
    move->axis[0].n = 1;
    move->rank -= next - 1;
}

/* The table holds several indices of y, and the last turn uses only some of them. */
FY_SPECIALISED void copy_cells(const plane *p, char *dst, const char *src, int width) {
    const fy_cell *cell = p->cell;
    const int64_t second = cell->unit_bytes - width;
    for (int64_t y = 0; y < p->y.n; y += cell->repeats) {
        const int64_t count = fy_min(p->y.n - y, cell->repeats) * cell->units;
        char *to = dst + y * p->y.stride[FY_DST];
        const char *from = src + y * p->y.stride[FY_SRC];
        fy_prefetch(p->ahead, count * cell->unit_bytes);
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++) {
            const int64_t at[2] = {cell->offset[i][FY_DST], cell->offset[i][FY_SRC]};
            memcpy(to + at[FY_DST], from + at[FY_SRC], (size_t)width);
            if (second) memcpy(to + at[FY_DST] + second, from + at[FY_SRC] + second, (size_t)width);
        }
    }
}

FOR_EACH_WIDTH(copy_cells);

static void copy_in_cells(const fy_move *move, int first, plane p) {
    fy_move rest = *move;
    fy_cell cell;
    fy_fuse_cell(&rest, first, &cell);
    p.cell = &cell;
    for_planes(&rest, 0, 1, p, copy_cells_by_width[log2_below(cell.unit_bytes)]);
}
