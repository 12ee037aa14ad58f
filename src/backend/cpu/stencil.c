/* A thread reads a brick with its halo into a buffer of the work type, and applies the mode as it
 * does. Each tap is then a fixed offset in that buffer, where the results overwrite the first
 * tap. */
#include "backend/cpu/stencil.h"

#include <ferry/detail/fold.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "backend/cpu/converted_rows.h"
#include "backend/cpu/median_heaps.h"
#include "backend/cpu/memory.h"
#include "backend/cpu/stencil_taps.h"
#include "system/shortage.h"

typedef struct {
    const fy_stencil *stencil;
    const fy_stencil_loops *loops;
    const fy_sized_stencil_loops *sized;
    fy_bricks_plan plan;
    int64_t size; /* of the work type */
    fy_element constant;
    fy_stencil_taps lists;
    char *buffers;
    int64_t worker_bytes;
    _Atomic int64_t next_brick;
} job;

typedef struct {
    const job *j;
    char *buffer;
    int64_t origin[FERRY_MAX_RANK], extent[FERRY_MAX_RANK]; /* in dst */
} brick;

/* Steps through the rows of a box of the buffer. */
typedef struct {
    int64_t index[FERRY_MAX_RANK];
    char *row;
} cursor;

static bool next_row(cursor *c, const job *j, const int64_t *extent) {
    for (int a = FY_Y; a < j->stencil->rank; a++) {
        const int64_t step = ++c->index[a] < extent[a] ? 1 : 1 - extent[a];
        c->row += step * j->plan.pitch[a] * j->size;
        if (c->index[a] < extent[a]) return true;
        c->index[a] = 0;
    }
    return false;
}

static void fill_row(const job *j, char *row, int64_t count) {
    fy_copy_stepped(row, j->size, (const char *)&j->constant, 0, count, j->size);
}

/* Reads `count` elements from index `first` of a row that the mode extends. */
static void read_row(const job *j, char *row, const char *from, int64_t first, int64_t count) {
    const fy_stencil *s = j->stencil;
    const int64_t n = s->axis[FY_X].n[FY_SRC], stride = s->axis[FY_X].stride[FY_SRC];
    for (int64_t x = first, run = 0; x < first + count; x += run, row += run * j->size) {
        const int64_t at = ferry_fold_(x, n, s->mode), left = first + count - x;
        const int64_t step = ferry_fold_(x + 1, n, s->mode) - at;
        const bool is_inside = x >= 0 && x < n;
        if (is_inside || (s->mode > FERRY_EDGE && n > 1)) {
            const int64_t way = is_inside || step != -1 ? 1 : -1;
            run = fy_min(left, way < 0 ? at + 1 : is_inside || step == 1 ? n - at : 1);
            fy_read_row(row, s->work, from + at * stride, way * stride, s->type[FY_SRC], run);
            continue;
        }
        run = x < 0 ? fy_min(left, -x) : left;
        if (s->mode == FERRY_CONSTANT)
            fill_row(j, row, run);
        else
            fy_read_row(row, s->work, from + at * stride, 0, s->type[FY_SRC], run);
    }
}

static void read_brick(const brick *b, const int64_t *held) {
    const job *j = b->j;
    const fy_stencil *s = j->stencil;
    cursor c = {.row = b->buffer};
    do {
        const char *from = s->data[FY_SRC];
        for (int a = FY_Y; a < s->rank && from; a++) {
            const fy_stencil_axis *axis = &s->axis[a];
            const int64_t at =
                ferry_fold_(b->origin[a] + c.index[a] + axis->start, axis->n[FY_SRC], s->mode);
            from = at < 0 || at >= axis->n[FY_SRC] ? NULL : from + at * axis->stride[FY_SRC];
        }
        if (from)
            read_row(j, c.row, from, b->origin[FY_X] + s->axis[FY_X].start, held[FY_X]);
        else
            fill_row(j, c.row, held[FY_X]);
        /* Stale values there could have decayed to subnormal numbers, which are slow. */
        const int64_t spare = fy_min(j->plan.pitch[FY_Y] - held[FY_X], FY_BRICK_LANES);
        memset(c.row + held[FY_X] * j->size, 0, (size_t)(spare * j->size));
        if (s->kind == FY_MEDIAN) j->loops->to_keys(c.row, held[FY_X], s->work);
    } while (next_row(&c, j, held));
}

static void write_row(const brick *b, const cursor *c) {
    const fy_stencil *s = b->j->stencil;
    char *to = s->data[FY_DST];
    for (int a = 0; a < s->rank; a++)
        to += (b->origin[a] + c->index[a]) * s->axis[a].stride[FY_DST];
    if (s->kind == FY_MEDIAN) b->j->loops->from_keys(c->row, b->extent[FY_X], s->work);
    fy_write_row(to, s->axis[FY_X].stride[FY_DST], s->type[FY_DST], c->row, s->work,
                 b->extent[FY_X]);
}

/* Sums along every axis but x, from the last. Each leaves fewer rows for the next. */
static void sum_across_rows(const brick *b, int64_t *held) {
    const fy_stencil_taps *lists = &b->j->lists;
    for (int a = b->j->stencil->rank - 1; a > FY_X; a--) {
        if (!b->j->stencil->axis[a].line) continue;
        /* A box makes all its rows along the axis from the first. */
        const fy_box_taps *box = &lists->box[a];
        held[a] = box->count ? 1 : b->extent[a];
        cursor c = {.row = b->buffer};
        do {
            if (box->count)
                b->j->sized->sum_box(c.row, held[FY_X], b->extent[a], box);
            else
                b->j->sized->sum(c.row, held[FY_X], &lists->taps[a]);
        } while (next_row(&c, b->j, held));
        held[a] = b->extent[a];
    }
}

static void finish_row(const brick *b, const cursor *c) {
    const job *j = b->j;
    const fy_stencil_taps *lists = &j->lists;
    const int64_t length = b->extent[FY_X], taps = j->stencil->axis[FY_X].taps, y = c->index[FY_Y];
    char *room = b->buffer + j->plan.buffer_elements * j->size;
    switch (lists->method) {
    case FY_BY_SUMS:
        if (lists->box->count)
            j->sized->sum_box(c->row, length, 1, lists->box);
        else if (j->stencil->kind == FY_DENSE || taps > 1)
            j->sized->sum(c->row, length, lists->taps);
        break;
    case FY_BY_SEARCH: j->sized->search(c->row, length, lists->taps); break;
    case FY_BY_HEAPS: fy_slide_median_heaps(c->row, j->size, length, taps, room); break;
    case FY_BY_NETWORK:
        if (y % lists->network->outputs != 0) break;
        const bool has_next = lists->network->outputs == 2 && y + 1 < b->extent[FY_Y];
        j->sized->sort_out(c->row, has_next ? c->row + j->plan.pitch[FY_Y] * j->size : NULL, length,
                           lists->network, lists->taps->offset, room);
    }
}

static void work(void *context, int64_t worker) {
    job *j = context;
    const fy_stencil *s = j->stencil;
    brick b = {j, j->buffers + worker * j->worker_bytes, {0}, {0}};
    for (int64_t number; (number = j->next_brick++) < j->plan.bricks;) {
        int64_t held[FERRY_MAX_RANK] = {0};
        for (int a = 0; a < s->rank; a++) {
            const int64_t along = fy_ceil_div(s->axis[a].n[FY_DST], j->plan.extent[a]);
            b.origin[a] = number % along * j->plan.extent[a];
            b.extent[a] = fy_min(j->plan.extent[a], s->axis[a].n[FY_DST] - b.origin[a]);
            held[a] = b.extent[a] + s->axis[a].taps - 1;
            number /= along;
        }
        read_brick(&b, held);
        sum_across_rows(&b, held);
        cursor c = {.row = b.buffer};
        do {
            finish_row(&b, &c);
            write_row(&b, &c);
        } while (next_row(&c, j, b.extent));
    }
}

static void map_pages(const fy_stencil *s) {
    fy_move written = {.data = {s->data[FY_DST]}, .type = {s->type[FY_DST]}, .rank = s->rank};
    for (int a = 0; a < s->rank; a++)
        written.axis[a] = (fy_axis){s->axis[a].n[FY_DST], {s->axis[a].stride[FY_DST]}};
    fy_map_pages(&written);
}

ferry_status fy_cpu_apply_stencil(fy_queue queue, const fy_stencil *stencil) {
    if (stencil->condition && !*stencil->condition) return FERRY_OK;
    job j = {.stencil = stencil,
             .loops = FY_BEST_BUILD(stencil_loops),
             .size = fy_size(stencil->work),
             .constant = fy_element_of(stencil->value, stencil->work)};
    j.sized = j.size == sizeof(double) ? &j.loops->wide : &j.loops->narrow;
    fy_plan_bricks(&j.plan, stencil, fy_thread_count());
    const int64_t workers = fy_min(fy_thread_count(), j.plan.bricks);
    char *buffers = NULL;
    if (fy_list_taps(&j.lists, stencil, &j.plan)) {
        j.worker_bytes = (j.plan.buffer_elements + j.lists.room_elements) * j.size;
        buffers = fy_calloc((size_t)(workers * j.worker_bytes + FY_CPU_LINE_BYTES));
    }
    const bool has_memory = buffers;
    if (has_memory) {
        j.buffers = buffers + -(uintptr_t)buffers % FY_CPU_LINE_BYTES;
        map_pages(stencil);
        fy_run_in_parallel(work, &j, workers);
    }
    fy_free_taps(&j.lists);
    free(buffers);
    return has_memory ? FERRY_OK : FY_FAIL(FERRY_NO_MEMORY, "no memory for a filter's buffers");
}
