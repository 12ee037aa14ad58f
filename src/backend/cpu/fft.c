/* FFTW transforms batches of 1-D signals, which the pool's threads gather into their caches. So its
 * plans are small and single-threaded, and depend on neither the array's layout nor its alignment.
 */
#include "backend/cpu/fft.h"

#include <fftw3.h>
#include <string.h>

#include "backend/common/fft_cache.h"
#include "backend/cpu/move.h"
#include "system/lock.h"
#include "system/stack.h"

/* A batch's input and output fit in any L2 cache together. */
enum { BATCH_BYTES = 64 * FY_KIB };

/* A strided gather takes two whole cache lines of each row, unless the signals are very long. */
enum { LEAST_GATHERED_BYTES = 128 };

static fy_fft_cache cache;

const char *fy_cpu_fft_name(void) { return fftw_version; }
ferry_status fy_cpu_can_transform(void) { return FERRY_OK; }

#define CALL_FFTW(batch, function, ...)                                                            \
    ((batch)->complex_type == FERRY_C128 ? fftw_##function(__VA_ARGS__)                            \
                                         : fftwf_##function(__VA_ARGS__))
#define PLAN_FFTW(batch, function, ...)                                                            \
    ((batch)->complex_type == FERRY_C128 ? (void *)fftw_##function(__VA_ARGS__)                    \
                                         : (void *)fftwf_##function(__VA_ARGS__))

static bool is_real_side(const fy_fft_pass *pass, int side) {
    return pass->kind == (side == FY_SRC ? FERRY_FFT_REAL_FORWARD : FERRY_FFT_REAL_INVERSE);
}

static int64_t signal_length(const fy_fft_pass *pass, int side) {
    return is_real_side(pass, !side) ? pass->n[0] / 2 + 1 : pass->n[0];
}

static ferry_dtype side_type(const fy_fft_pass *pass, int side) {
    return is_real_side(pass, side) ? fy_part_type(pass->complex_type) : pass->complex_type;
}

static void *make_plan(const fy_fft_pass *batch, void *out, void *in) {
    const fftw_iodim64 signal = {batch->n[0], 1, 1};
    const fftw_iodim64 signals = {batch->outer, signal_length(batch, FY_SRC),
                                  signal_length(batch, FY_DST)};
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    int sign = batch->kind == FERRY_FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD;
    if (batch->kind == FERRY_FFT_REAL_FORWARD)
        return PLAN_FFTW(batch, plan_guru64_dft_r2c, 1, &signal, 1, &signals, in, out, flags);
    if (batch->kind == FERRY_FFT_REAL_INVERSE)
        return PLAN_FFTW(batch, plan_guru64_dft_c2r, 1, &signal, 1, &signals, in, out, flags);
    return PLAN_FFTW(batch, plan_guru64_dft, 1, &signal, 1, &signals, in, out, sign, flags);
}

static void execute(const fy_fft_pass *batch, void *plan, void *out, void *in) {
    if (batch->kind == FERRY_FFT_REAL_FORWARD)
        CALL_FFTW(batch, execute_dft_r2c, plan, in, out);
    else if (batch->kind == FERRY_FFT_REAL_INVERSE)
        CALL_FFTW(batch, execute_dft_c2r, plan, in, out);
    else
        CALL_FFTW(batch, execute_dft, plan, in, out);
}

/* The transforms along one axis. A batch is `columns` of the inner index by `rows` of the outer. */
typedef struct {
    fy_fft_pass pass, batch;
    char *data[2], *buffers;
    int64_t columns, rows, batches, buffer_bytes, workers;
    void *plan;
    _Atomic int64_t next;
} sweep;

/* Copies a batch from the array into `buffer`, or for FY_DST the other way. */
static void exchange(const sweep *s, int64_t index, int side, char *buffer) {
    int64_t across = fy_ceil_div(s->pass.inner, s->columns), inner = s->pass.inner;
    int64_t column = index % across * s->columns, row = index / across * s->rows;
    ferry_dtype type = side_type(&s->pass, side);
    int64_t size = fy_size(type), n = signal_length(&s->pass, side);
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

static void run_batches(void *context, int64_t worker) {
    sweep *s = context;
    char *in = s->buffers + 2 * worker * s->buffer_bytes, *out = in + s->buffer_bytes;
    /* A partial batch also transforms spare signals, which should not hold slow subnormals. */
    memset(in, 0, (size_t)s->buffer_bytes);
    for (int64_t index = s->next++; index < s->batches; index = s->next++) {
        exchange(s, index, FY_SRC, in);
        execute(&s->batch, s->plan, out, in);
        exchange(s, index, FY_DST, out);
    }
}

static int64_t even_part(int64_t n, int64_t most) { return fy_ceil_div(n, fy_ceil_div(n, most)); }

static void cut_sweep(sweep *s, const fy_fft_pass *pass) {
    int64_t size = fy_size(pass->complex_type);
    int64_t signal_bytes = fy_max(signal_length(pass, FY_SRC) * fy_size(side_type(pass, FY_SRC)),
                                  signal_length(pass, FY_DST) * fy_size(side_type(pass, FY_DST)));
    int64_t signals = fy_max(BATCH_BYTES / signal_bytes, 1);
    *s = (sweep){.pass = *pass, .batch = *pass};
    int64_t least_columns = signal_bytes <= FY_MIB ? LEAST_GATHERED_BYTES / size : 1;
    s->columns = even_part(pass->inner, fy_max(signals, least_columns));
    s->rows = even_part(pass->outer, fy_max(signals / s->columns, 1));
    s->batches = fy_ceil_div(pass->inner, s->columns) * fy_ceil_div(pass->outer, s->rows);
    s->batch.inner = 1;
    s->batch.outer = s->columns * s->rows;
    s->buffer_bytes = fy_round_up(s->batch.outer * signal_bytes, FY_CPU_LINE_BYTES);
    s->workers = fy_min(s->batches, fy_thread_count());
}

/* Leaves the plan null if FFTW has none. */
static void *run_sweep(void *argument) {
    sweep *s = argument;
    /* FFTW's planner is not thread-safe. */
    s->plan = fy_take_plan(&cache, &s->batch);
    fy_lock(FY_LOCK_FFT_PLANS);
    if (!s->plan) s->plan = make_plan(&s->batch, s->buffers + s->buffer_bytes, s->buffers);
    fy_unlock(FY_LOCK_FFT_PLANS);
    if (!s->plan) return NULL;
    fy_run_in_parallel(run_batches, s, s->workers);

    fy_cached_plan evicted = fy_keep_plan(&cache, &s->batch, s->plan);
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
        axis.inner *= signal_length(&axis, FY_DST);
        if (axis.kind == FERRY_FFT_REAL_FORWARD) axis.kind = FERRY_FFT_FORWARD;
    }
}

int64_t fy_cpu_work_bytes(const fy_fft_pass *pass) {
    sweep sweeps[FY_PASS_AXES];
    cut_sweeps(sweeps, pass);
    int64_t bytes = 0;
    for (const sweep *s = sweeps; s < sweeps + pass->rank; s++)
        bytes = fy_max(bytes, 2 * s->workers * s->buffer_bytes);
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
        s->workers = fy_min(s->workers, work.bytes / (2 * s->buffer_bytes));
        FY_TRY(fy_call_with_stack(run_sweep, s));
        if (!s->plan)
            return FY_FAIL(FERRY_UNSUPPORTED, "FFTW has no plan for length %" PRId64, s->pass.n[0]);
    }
    return FERRY_OK;
}
