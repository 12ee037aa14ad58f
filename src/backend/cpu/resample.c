/* An affine map on the CPU. Threads take tiles of dst, whose part of src stays in their caches. */
#include "backend/cpu/resample.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "backend/cpu/converted_rows.h"
#include "backend/cpu/memory.h"
#include "backend/cpu/resample_loops.h"
#include "system/shortage.h"

/* Tens of microseconds of work, which repays a trip through the pool. */
enum { TILE_POINTS = 64 * FY_RUN_POINTS };

typedef struct {
    const fy_resampling *r;
    fy_order order;
    int64_t extent[FERRY_MAX_RANK], tiles;
    fy_run *runs;
    _Atomic int64_t next_tile;
} job;

/* The rows that a run holds, each of `length` points. */
typedef struct {
    fy_run *run;
    int rows, length;
    char *row[FY_RUN_POINTS];
} batch;

static void finish_batch(const job *j, batch *b) {
    const fy_resampling *r = j->r;
    const int64_t size = fy_size(r->dst_type), stride = r->target[j->order.axis[0]].stride * size;
    FY_BEST_BUILD(resample_loops)->resample(b->run, b->rows * b->length, r);
    for (int i = 0; i < b->rows; i++) {
        const char *results = (const char *)b->run->result + i * b->length * size;
        if (stride == size)
            memcpy(b->row[i], results, (size_t)(b->length * size));
        else
            fy_copy_stepped(b->row[i], stride, results, size, b->length, size);
    }
    b->rows = 0;
}

static void add_row(const job *j, batch *b, const int64_t *index) {
    const fy_resampling *r = j->r;
    char *row = r->dst;
    for (int a = 0; a < r->rank; a++) {
        double *own = b->run->index[a] + b->rows * b->length;
        const double first = (double)(index[a] + r->target[a].first);
        const int step = a == j->order.axis[0];
        for (int i = 0; i < b->length; i++) own[i] = first + i * step;
        row += index[a] * r->target[a].stride * fy_size(r->dst_type);
    }
    b->row[b->rows++] = row;
    if ((b->rows + 1) * b->length > FY_RUN_POINTS) finish_batch(j, b);
}

static void work(void *context, int64_t worker) {
    job *j = context;
    const fy_resampling *r = j->r;
    const int *order = j->order.axis;
    j->runs[worker].constant = fy_element_of(r->value, r->dst_type);
    for (int64_t number; (number = j->next_tile++) < j->tiles;) {
        int64_t begin[FERRY_MAX_RANK] = {0}, end[FERRY_MAX_RANK] = {0}, index[FERRY_MAX_RANK] = {0};
        for (const int *a = order; a < order + r->rank; a++) {
            const int64_t along = fy_ceil_div(r->target[*a].length, j->extent[*a]);
            index[*a] = begin[*a] = number % along * j->extent[*a];
            end[*a] = fy_min(begin[*a] + j->extent[*a], r->target[*a].length);
            number /= along;
        }
        batch b = {.run = &j->runs[worker], .length = (int)(end[order[0]] - begin[order[0]])};
        for (int i = 0; i < r->rank;) {
            add_row(j, &b, index);
            for (i = 1; i < r->rank && ++index[order[i]] == end[order[i]]; i++)
                index[order[i]] = begin[order[i]];
        }
        if (b.rows > 0) finish_batch(j, &b);
    }
}

/* Where the map turns the rows, a tile is about as deep as it is high. */
static void choose_tiles(job *j) {
    const fy_resampling *r = j->r;
    j->order = fy_order_of_target(r);
    int64_t points = 1;
    j->tiles = 1;
    for (int i = 0; i < r->rank; i++) {
        const int a = j->order.axis[i];
        const int64_t n = r->target[a].length, room = fy_max(TILE_POINTS / points, 1);
        const int64_t most = i == 0                  ? FY_RUN_POINTS
                             : i == 1 && r->rank > 2 ? fy_max(room / 4, 1)
                                                     : room;
        j->extent[a] = fy_ceil_div(n, fy_ceil_div(n, most));
        points *= j->extent[a];
        j->tiles *= fy_ceil_div(n, j->extent[a]);
    }
}

static void map_pages(const fy_resampling *r) {
    fy_move written = {.data = {r->dst}, .type = {r->dst_type}, .rank = r->rank};
    for (int a = 0; a < r->rank; a++)
        written.axis[a] =
            (fy_axis){r->target[a].length, {r->target[a].stride * fy_size(r->dst_type)}};
    fy_map_pages(&written);
}

ferry_status fy_cpu_resample(fy_queue queue, const fy_resampling *resampling) {
    job j = {.r = resampling};
    choose_tiles(&j);
    const int64_t workers = fy_min(fy_thread_count(), j.tiles);
    char *runs = NULL;
    FY_TRY(FY_RECLAIMING(fy_allocate_host(workers * (int64_t)sizeof(fy_run), &runs)));
    j.runs = (fy_run *)runs;
    map_pages(resampling);
    fy_run_in_parallel(work, &j, workers);
    free(runs);
    return FERRY_OK;
}
