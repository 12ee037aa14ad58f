#include "cpu/move.h"

#include "cpu/kernels.h"
#include "cpu/memory.h"
#include "cpu/simd.h"

enum { BOX_BYTES = 32768 };
enum { CPU_DST_WEIGHT = 4 };
enum { BUFFER_BYTES = BOX_BYTES * 4 / 3 + FY_LINE_BYTES };
enum { LEAST_PIECE_BYTES = 65536 };
enum { MOST_PIECE_BYTES = 1048576 };
enum { LEAST_STREAMED_MOVE_BYTES = 8388608 };
enum { LONG_RUN_BYTES = 256 };
enum { LOOKS_AHEAD = 1 };

static const fy_cpu_kernels *kernels(void) {
#ifdef FY_HAS_AVX2_KERNELS
    if (__builtin_cpu_supports("avx2")) return &fy_avx2_kernels;
#endif
    return &fy_portable_kernels;
}

static fy_lookahead source_runs(const fy_move *box) {
    fy_lookahead ahead = {.run = (const char *)fy_side_range(box, FY_SRC).begin,
                          .run_bytes = fy_side_size(box, FY_SRC)};
    fy_axis_list order = fy_side_order(box, FY_SRC);
    for (int i = 0; i < order.count; i++) {
        const fy_axis *axis = &box->axis[order.axis[i]];
        int64_t stride = fy_abs(axis->stride[FY_SRC]);
        if (stride == 0) break;
        if (ahead.rank == 0 && stride <= ahead.run_bytes + FY_LINE_BYTES / 2) {
            ahead.run_bytes += (axis->n - 1) * stride;
        } else {
            ahead.n[ahead.rank] = axis->n;
            ahead.stride[ahead.rank++] = stride;
        }
    }
    return ahead;
}

static bool has_long_rows(const fy_move *move, int side) {
    return fy_has_packed_rows(move, side) &&
           move->axis[0].n * fy_side_size(move, side) >= LONG_RUN_BYTES;
}

/* Moves the source into a buffer, and returns what is left to do. */
static fy_move stage(const fy_move *box, char *buffer, ferry_dtype type, fy_lookahead *ahead) {
    fy_move leg[2];
    fy_split_move(box, (fy_buffer){buffer, type, FERRY_HOST, false}, leg);
    if (fy_converts(&leg[FY_SRC]))
        kernels()->convert(&leg[FY_SRC], ahead);
    else
        kernels()->copy(&leg[FY_SRC], false, ahead);
    return leg[FY_DST];
}

static void move_box(fy_move box, bool streams, fy_lookahead *ahead) {
    _Alignas(FY_LINE_BYTES) char gathered[BUFFER_BYTES], converted[BUFFER_BYTES];
    fy_lookahead none = {.run_bytes = 0};
    fy_simplify(&box, FY_DST);
    streams = streams && fy_run_bytes(&box, FY_DST) >= LONG_RUN_BYTES;
    if (fy_converts(&box)) {
        if (!has_long_rows(&box, FY_SRC)) box = stage(&box, gathered, box.type[FY_SRC], &none);
        if (!streams && has_long_rows(&box, FY_DST) && fy_has_packed_rows(&box, FY_SRC)) {
            kernels()->convert(&box, ahead);
            return;
        }
        box = stage(&box, converted, box.type[FY_DST], ahead);
    }
    /* Only whole lines can be streamed, so short rows are first joined. */
    bool has_whole_lines = has_long_rows(&box, FY_SRC) &&
                           box.axis[0].n * fy_side_size(&box, FY_DST) == fy_run_bytes(&box, FY_DST);
    if (streams && !has_whole_lines && box.axis[0].stride[FY_SRC] != 0)
        box = stage(&box, gathered, box.type[FY_SRC], &none);
    kernels()->copy(&box, streams, ahead);
}

static void move_piece(void *context, int64_t piece) {
    const fy_cpu_job *job = context;
    int64_t first = piece * job->boxes_per_piece;
    int64_t end = fy_min(first + job->boxes_per_piece, job->grid.boxes);
    fy_move next = fy_box(&job->grid, first);
    for (int64_t i = first; i < end; i++) {
        fy_move box = next;
        fy_lookahead ahead = {.run_bytes = 0};
        if (i + 1 < end) next = fy_box(&job->grid, i + 1);
        if (i + 1 < end && job->streams && LOOKS_AHEAD) ahead = source_runs(&next);
        move_box(box, job->streams, &ahead);
    }
    if (job->streams) fy_end_streaming();
}

/* Returns the number of pieces. */
static int64_t plan_job(fy_cpu_job *job, const fy_move *whole, bool streams) {
    fy_move move = *whole;
    fy_choose_unit(&move, FY_MAX_ELEMENT, false);
    int64_t size = fy_max(fy_side_size(&move, FY_DST), fy_side_size(&move, FY_SRC));
    fy_tile_goal goal = {BOX_BYTES / size, FY_LINE_BYTES, CPU_DST_WEIGHT};
    int64_t bytes = fy_elements(&move) * size;
    job->grid =
        bytes <= BOX_BYTES ? fy_cut_in_order(&move, goal.elements) : fy_cut_tiles(&move, goal);
    job->streams = streams;
    int64_t piece_bytes = LEAST_PIECE_BYTES;
    if (bytes > piece_bytes)
        piece_bytes = fy_clamp(bytes / fy_thread_count() / 2, piece_bytes, MOST_PIECE_BYTES);
    job->boxes_per_piece = fy_ceil_div(piece_bytes, fy_ceil_div(bytes, job->grid.boxes));
    return fy_ceil_div(job->grid.boxes, job->boxes_per_piece);
}

bool fy_is_worth_streaming(int64_t bytes) { return bytes >= LEAST_STREAMED_MOVE_BYTES; }

void fy_start_cpu_move(fy_cpu_job *job, const fy_move *move, bool streams) {
    fy_submit(&job->batch, move_piece, job, plan_job(job, move, streams));
}

void fy_cpu_move(const fy_move *move) {
    fy_cpu_job job;
    fy_prepare_pages(move);
    bool streams = fy_is_worth_streaming(fy_side_bytes(move, FY_DST));
    fy_run_in_parallel(move_piece, &job, plan_job(&job, move, streams));
}

void fy_cpu_move_here(const fy_move *move) {
    fy_cpu_job job;
    plan_job(&job, move, false);
    job.boxes_per_piece = job.grid.boxes;
    move_piece(&job, 0);
}

fy_element fy_element_of(double value, ferry_dtype dtype) {
    fy_element element = {{0}};
    fy_move move = {.data = {(char *)&element, (char *)&value},
                    .type = {dtype, FERRY_F64},
                    .rank = 1,
                    .axis = {{1, {fy_size(dtype), sizeof value}}}};
    kernels()->convert(&move, &(fy_lookahead){.run_bytes = 0});
    return element;
}
