#include "parts.h"

#include <string.h>

/* One axis is cut into cells from `base` on, and each cell into pieces. */
typedef struct {
    int64_t base, cell, piece, first, count;
} cut;

typedef struct {
    const io_access *access;
    io_move move;
    ferry_layout order;
    const ferry_view *box;
    const int64_t *origin;
    cut cuts[FERRY_MAX_RANK];
} job;

static int64_t piece_at(const cut *c, int64_t index) {
    const int64_t at = index - c->base;
    return at / c->cell * io_ceil_div(c->cell, c->piece) + at % c->cell / c->piece;
}

static ferry_status move_part(int64_t number, void *scratch, void *user) {
    const job *j = user;
    io_part part = {.view = *j->box, .scratch = scratch};
    part.view.place = FERRY_HOST; /* or a copy into pinned memory would wait for the GPU */
    for (int i = 0; i < part.view.shape.rank; i++) {
        const int a = io_axis_at(j->order, part.view.shape.rank, i);
        const cut *c = &j->cuts[a];
        const int64_t piece = c->first + number % c->count, each = io_ceil_div(c->cell, c->piece);
        const int64_t cell = c->base + piece / each * c->cell,
                      start = cell + piece % each * c->piece;
        const int64_t end =
            io_min(io_min(start + c->piece, cell + c->cell), j->origin[a] + j->box->shape.dim[a]);
        part.origin[a] = io_max(start, j->origin[a]);
        part.view.shape.dim[a] = end - part.origin[a];
        part.view.data =
            (char *)part.view.data + (part.origin[a] - j->origin[a]) * j->box->stride[a];
        number /= c->count;
    }
    return j->move(j->access->state, &part);
}

ferry_status io_move_box(const io_access *access, io_move move, ferry_layout order,
                         const ferry_view *box, const int64_t *origin) {
    job j = {access, move, order, box, origin, {{0}}};
    int64_t parts = 1, room = access->keeps_cells ? INT64_MAX : IO_PART_BYTES / io_size(box->dtype);
    for (int i = 0; i < box->shape.rank; i++) {
        const int a = io_axis_at(order, box->shape.rank, i);
        const int64_t n = box->shape.dim[a], cell = access->cell[a] ? access->cell[a] : n;
        cut *c = &j.cuts[a];
        *c = (cut){.base = access->cell[a] ? 0 : origin[a],
                   .cell = cell,
                   .piece = io_min(cell, n) <= room ? cell : room};
        room /= io_min(c->piece, n);
        c->first = piece_at(c, origin[a]);
        c->count = piece_at(c, origin[a] + n - 1) - c->first + 1;
        parts *= c->count;
    }
    return ferry_run_tasks(move_part, parts, (size_t)access->scratch_bytes, &j);
}

ferry_store io_store_of(const ferry_array_info *info) {
    ferry_store store = {
        .dtype = info->dtype, .shape = info->shape, .order = info->order, .is_thread_safe = true};
    memcpy(store.chunk, info->chunk, sizeof store.chunk);
    return store;
}

void io_sort_axes(int *axis, const int64_t *stride, int rank) {
    for (int a = 0; a < rank; a++) {
        int at = a;
        for (; at > 0 && stride[axis[at - 1]] > stride[a]; at--) axis[at] = axis[at - 1];
        axis[at] = a;
    }
}

ferry_view io_dense_like(void *data, ferry_dtype dtype, ferry_shape shape, const int64_t *stride) {
    ferry_view view = {.data = data, .shape = shape, .dtype = dtype, .place = FERRY_HOST};
    int axis[FERRY_MAX_RANK];
    io_sort_axes(axis, stride, shape.rank);
    int64_t bytes = io_size(dtype);
    for (int i = 0; i < shape.rank; bytes *= shape.dim[axis[i++]]) view.stride[axis[i]] = bytes;
    return view;
}

bool io_has_strides(const ferry_view *view, const int64_t *stride) {
    for (int a = 0; a < view->shape.rank; a++)
        if (view->shape.dim[a] > 1 && view->stride[a] != stride[a]) return false;
    return true;
}

ferry_status io_fill(ferry_view view, const void *element) {
    const ferry_view repeated = {
        .data = (void *)element, .shape = view.shape, .dtype = view.dtype, .place = FERRY_HOST};
    return ferry_copy(view, repeated, NULL);
}
