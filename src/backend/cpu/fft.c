/* FFTW transforms blocks of lines that the pool's threads gather into their caches. So its plans
 * are small and single-threaded, and depend on neither the array's layout nor its alignment. */
#include "backend/cpu/fft.h"

#include <fftw3.h>
#include <string.h>

#include "backend/common/fft_cache.h"
#include "backend/cpu/move.h"
#include "system/lock.h"
#include "system/stack.h"

enum { BLOCK_BYTES = 64 * FY_KIB, LEAST_GATHERED_BYTES = 128 };

static fy_fft_cache cache;

const char *fy_cpu_fft_name(void) { return fftw_version; }
ferry_status fy_cpu_can_transform(void) { return FERRY_OK; }

#define CALL_FFTW(block, function, ...)                                                            \
    ((block)->complex_type == FERRY_C128 ? fftw_##function(__VA_ARGS__)                            \
                                         : fftwf_##function(__VA_ARGS__))
#define PLAN_FFTW(block, function, ...)                                                            \
    ((block)->complex_type == FERRY_C128 ? (void *)fftw_##function(__VA_ARGS__)                    \
                                         : (void *)fftwf_##function(__VA_ARGS__))

static bool is_real_side(const fy_fft_pass *pass, int side) {
    return pass->kind == (side == FY_SRC ? FERRY_FFT_REAL_FORWARD : FERRY_FFT_REAL_INVERSE);
}

static int64_t line_length(const fy_fft_pass *pass, int side) {
    return is_real_side(pass, !side) ? pass->n[0] / 2 + 1 : pass->n[0];
}

static ferry_dtype side_type(const fy_fft_pass *pass, int side) {
    return is_real_side(pass, side) ? fy_part_type(pass->complex_type) : pass->complex_type;
}

static void *make_plan(const fy_fft_pass *block, void *out, void *in) {
    const fftw_iodim64 line = {block->n[0], 1, 1};
    const fftw_iodim64 lines = {block->outer, line_length(block, FY_SRC),
                                line_length(block, FY_DST)};
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    int sign = block->kind == FERRY_FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD;
    if (block->kind == FERRY_FFT_REAL_FORWARD)
        return PLAN_FFTW(block, plan_guru64_dft_r2c, 1, &line, 1, &lines, in, out, flags);
    if (block->kind == FERRY_FFT_REAL_INVERSE)
        return PLAN_FFTW(block, plan_guru64_dft_c2r, 1, &line, 1, &lines, in, out, flags);
    return PLAN_FFTW(block, plan_guru64_dft, 1, &line, 1, &lines, in, out, sign, flags);
}

static void execute(const fy_fft_pass *block, void *plan, void *out, void *in) {
    if (block->kind == FERRY_FFT_REAL_FORWARD)
        CALL_FFTW(block, execute_dft_r2c, plan, in, out);
    else if (block->kind == FERRY_FFT_REAL_INVERSE)
        CALL_FFTW(block, execute_dft_c2r, plan, in, out);
    else
        CALL_FFTW(block, execute_dft, plan, in, out);
}

/* The transforms along one axis. A block is `columns` of the inner index by `rows` of the outer. */
typedef struct {
    fy_fft_pass pass, block;
    char *data[2], *buffers;
    int64_t columns, rows, blocks, buffer_bytes, lanes;
    void *plan;
    _Atomic int64_t next;
} sweep;

/* Copies a block from the array into `buffer`, or for FY_DST the other way. */
static void exchange(const sweep *s, int64_t index, int side, char *buffer) {
    int64_t across = fy_ceil_div(s->pass.inner, s->columns), inner = s->pass.inner;
    int64_t column = index % across * s->columns, row = index / across * s->rows;
    ferry_dtype type = side_type(&s->pass, side);
    int64_t size = fy_size(type), n = line_length(&s->pass, side);
    const int64_t length[3] = {n, fy_min(s->columns, inner - column),
                               fy_min(s->rows, s->pass.outer - row)};
    const int64_t in_array[3] = {inner, 1, n * inner}, in_buffer[3] = {1, n, n * s->columns};
    fy_move move = {.type = {type, type}, .rank = 3};
    move.data[side] = s->data[side] + (row * n * inner + column) * size;
    move.data[!side] = buffer;
    for (int a = 0; a < 3; a++) {
        move.axis[a].n = length[a];
        move.axis[a].stride[side] = in_array[a] * size;
        move.axis[a].stride[!side] = in_buffer[a] * size;
    }
    fy_simplify(&move, FY_DST);
    fy_cpu_move_here(&move);
}

static void run_blocks(void *context, int64_t lane) {
    sweep *s = context;
    char *in = s->buffers + 2 * lane * s->buffer_bytes, *out = in + s->buffer_bytes;
    /* A partial block also transforms spare lines, which should not hold slow subnormals. */
    memset(in, 0, (size_t)s->buffer_bytes);
    for (int64_t index = s->next++; index < s->blocks; index = s->next++) {
        exchange(s, index, FY_SRC, in);
        execute(&s->block, s->plan, out, in);
        exchange(s, index, FY_DST, out);
    }
}

static int64_t even_part(int64_t n, int64_t most) { return fy_ceil_div(n, fy_ceil_div(n, most)); }

static void cut_sweep(sweep *s, const fy_fft_pass *pass) {
    int64_t size = fy_size(pass->complex_type);
    int64_t line_bytes = fy_max(line_length(pass, FY_SRC) * fy_size(side_type(pass, FY_SRC)),
                                line_length(pass, FY_DST) * fy_size(side_type(pass, FY_DST)));
    int64_t lines = fy_max(BLOCK_BYTES / line_bytes, 1);
    *s = (sweep){.pass = *pass, .block = *pass};
    int64_t least_columns = line_bytes <= FY_MIB ? LEAST_GATHERED_BYTES / size : 1;
    s->columns = even_part(pass->inner, fy_max(lines, least_columns));
    s->rows = even_part(pass->outer, fy_max(lines / s->columns, 1));
    s->blocks = fy_ceil_div(pass->inner, s->columns) * fy_ceil_div(pass->outer, s->rows);
    s->block.inner = 1;
    s->block.outer = s->columns * s->rows;
    s->buffer_bytes = fy_round_up(s->block.outer * line_bytes, 64);
    s->lanes = fy_min(s->blocks, fy_thread_count());
}

/* Leaves the plan null if FFTW has none. */
static void *run_sweep(void *argument) {
    sweep *s = argument;
    /* FFTW's planner is not thread-safe. */
    s->plan = fy_take_plan(&cache, &s->block);
    fy_lock(FY_LOCK_FFT_PLANS);
    if (!s->plan) s->plan = make_plan(&s->block, s->buffers + s->buffer_bytes, s->buffers);
    fy_unlock(FY_LOCK_FFT_PLANS);
    if (!s->plan) return NULL;
    fy_run_in_parallel(run_blocks, s, s->lanes);

    fy_cached_plan evicted = fy_keep_plan(&cache, &s->block, s->plan);
    fy_lock(FY_LOCK_FFT_PLANS);
    if (evicted.plan) CALL_FFTW(&evicted.key, destroy_plan, evicted.plan);
    fy_unlock(FY_LOCK_FFT_PLANS);
    return NULL;
}

/* A pass is one sweep for each of its axes, from the fastest. */
static void cut_sweeps(sweep *sweeps, const fy_fft_pass *pass) {
    fy_fft_pass axis = {
        .inner = pass->inner, .kind = pass->kind, .complex_type = pass->complex_type, .rank = 1};
    for (int a = pass->rank - 1; a >= 0; a--) {
        axis.n[0] = pass->n[a];
        axis.outer = pass->outer;
        for (int slower = 0; slower < a; slower++) axis.outer *= pass->n[slower];
        cut_sweep(sweeps++, &axis);
        axis.inner *= line_length(&axis, FY_DST);
        if (axis.kind == FERRY_FFT_REAL_FORWARD) axis.kind = FERRY_FFT_FORWARD;
    }
}

int64_t fy_cpu_work_bytes(const fy_fft_pass *pass) {
    sweep sweeps[FY_PASS_AXES];
    cut_sweeps(sweeps, pass);
    int64_t bytes = 0;
    for (const sweep *s = sweeps; s < sweeps + pass->rank; s++)
        bytes = fy_max(bytes, 2 * s->lanes * s->buffer_bytes);
    return bytes;
}

ferry_status fy_cpu_transform(const fy_fft_pass *pass, char *out, char *in, fy_work_area work) {
    sweep sweeps[FY_PASS_AXES];
    cut_sweeps(sweeps, pass);
    for (sweep *s = sweeps; s < sweeps + pass->rank; s++, in = out) {
        s->data[FY_DST] = out;
        s->data[FY_SRC] = in;
        s->buffers = work.data;
        /* The number of threads may have grown since the work area was sized. */
        s->lanes = fy_min(s->lanes, work.bytes / (2 * s->buffer_bytes));
        FY_TRY(fy_call_with_stack(run_sweep, s));
        if (!s->plan)
            return FY_FAIL(FERRY_UNSUPPORTED, "FFTW has no plan for length %" PRId64, s->pass.n[0]);
    }
    return FERRY_OK;
}
