/* The four-step FFT. A signal is a matrix: its columns are transformed, then twiddled, and then its
 * rows. So one signal fills the lanes and the threads. A length that makes no good matrix becomes
 * a convolution (Bluestein's algorithm), which needs no transpose. Real signals become complex. */
#include "backend/cpu/split_sweep.h"

#include "backend/cpu/move.h"
#include "backend/cpu/roots.h"
#include "backend/cpu/simd.h"
#include "backend/cpu/sweep.h"

/* A task of this many points repays its trip through the pool. */
enum { TASK_POINTS = 16 * FY_KIB };

/* exp(-2 pi i k / n) is coarse[k >> shift] * fine[the rest of k]. */
typedef struct {
    ferry_c128 *coarse, *fine;
    int shift;
} root_table;

typedef struct job job;
typedef void (*pointwise)(const job *j, char *signal, int64_t begin, int64_t end);

struct job {
    const fy_sweep *sweep;
    int64_t padded, rows, columns, size;
    bool is_chirped;
    char *values, *other; /* the second holds the transposed results, or the chirp's spectrum */
    root_table twiddles, chirp;
    fy_work_area work;

    /* The pass in hand. */
    pointwise pass;
    char *data;
    int64_t signals;
    bool is_inverse;
};

static int table_shift(int64_t n) { return (64 - __builtin_clzll((uint64_t)n)) / 2; }

static int64_t table_bytes(int64_t n) {
    const int64_t entries = (n >> table_shift(n)) + 1 + ((int64_t)1 << table_shift(n));
    return fy_round_up(entries * (int64_t)sizeof(ferry_c128), FY_CPU_LINE_BYTES);
}

static root_table write_table(char *memory, int64_t n) {
    const int shift = table_shift(n);
    const root_table table = {(ferry_c128 *)memory + ((int64_t)1 << shift), (ferry_c128 *)memory,
                              shift};
    for (int64_t k = 0; k < (int64_t)1 << shift; k++) table.fine[k] = fy_root(k, n);
    for (int64_t k = 0; k <= n >> shift; k++) table.coarse[k] = fy_root(k << shift, n);
    return table;
}

FY_SPECIALISED ferry_c128 look_up(root_table table, int64_t k, bool is_conjugate) {
    const ferry_c128 root =
        fy_times(table.coarse[k >> table.shift], table.fine[k & (((int64_t)1 << table.shift) - 1)]);
    return (ferry_c128){root.re, is_conjugate ? -root.im : root.im};
}

FY_SPECIALISED ferry_c128 get(const char *signal, int64_t i, int64_t size) {
    if (size == sizeof(ferry_c128)) return ((const ferry_c128 *)signal)[i];
    return (ferry_c128){((const ferry_c64 *)signal)[i].re, ((const ferry_c64 *)signal)[i].im};
}

FY_SPECIALISED void set(char *signal, int64_t i, int64_t size, ferry_c128 z) {
    if (size == sizeof(ferry_c128))
        ((ferry_c128 *)signal)[i] = z;
    else
        ((ferry_c64 *)signal)[i] = (ferry_c64){(float)z.re, (float)z.im};
}

/* The part is whole rows. */
static void twiddle(const job *j, char *signal, int64_t begin, int64_t end) {
    const int64_t columns = j->columns, size = j->size;
    for (int64_t row = begin / columns; row < end / columns; row++) {
        ferry_c128 fine[FY_FINE_ROOTS];
        for (int64_t i = 0; i < fy_min(columns, FY_FINE_ROOTS); i++)
            fine[i] = look_up(j->twiddles, row * i, j->is_inverse);
        for (int64_t start = 0; start < columns; start += FY_FINE_ROOTS) {
            const ferry_c128 coarse = look_up(j->twiddles, row * start, j->is_inverse);
            char *part = signal + (row * columns + start) * size;
            for (int64_t i = 0; i < fy_min(columns - start, FY_FINE_ROOTS); i++)
                set(part, i, size, fy_times(get(part, i, size), fy_times(coarse, fine[i])));
        }
    }
}

/* The chirp is exp(-pi i k^2 / n), or for an inverse transform its conjugate. */
static void apply_chirp(const job *j, char *signal, int64_t begin, int64_t end) {
    const int64_t n = j->sweep->n, size = j->size;
    int64_t square = (int64_t)(__extension__((__int128)begin * begin % (2 * (__int128)n)));
    for (int64_t k = begin; k < fy_min(end, n); square += 2 * k++ + 1) {
        if (square >= 2 * n) square -= 2 * n;
        set(signal, k, size,
            fy_times(get(signal, k, size), look_up(j->chirp, square, j->is_inverse)));
    }
}

static void write_ones(const job *j, char *signal, int64_t begin, int64_t end) {
    for (int64_t k = begin; k < end; k++) set(signal, k, j->size, (ferry_c128){k < j->sweep->n, 0});
}

static void mirror(const job *j, char *signal, int64_t begin, int64_t end) {
    for (int64_t k = fy_max(begin, 1); k < fy_min(end, j->sweep->n); k++)
        set(signal, j->padded - k, j->size, get(signal, k, j->size));
}

static void apply_filter(const job *j, char *signal, int64_t begin, int64_t end) {
    const int64_t size = j->size;
    for (int64_t k = begin; k < end; k++)
        set(signal, k, size, fy_times(get(signal, k, size), get(j->other, k, size)));
}

/* An inverse real transform is twice the real part of what half the spectrum gives, once the terms
 * that have no mirror image are halved. */
static void complete_input(const job *j, char *signal, int64_t begin, int64_t end) {
    const int64_t given = fy_clamp(j->sweep->length[FY_SRC], begin, end), n = j->sweep->n;
    memset(signal + given * j->size, 0, (size_t)((end - given) * j->size));
    if (j->sweep->kind != FERRY_FFT_REAL_INVERSE) return;
    for (int64_t k = 0; k < n; k += n % 2 ? n : n / 2)
        if (k >= begin && k < end)
            set(signal, k, j->size, (ferry_c128){get(signal, k, j->size).re / 2, 0});
}

static int64_t task_points(const job *j) { return fy_round_up(TASK_POINTS, j->columns); }

static void run_task(void *context, int64_t task) {
    const job *j = context;
    const int64_t begin = task / j->signals * task_points(j);
    j->pass(j, j->data + task % j->signals * j->padded * j->size, begin,
            fy_min(begin + task_points(j), j->padded));
}

static void run_pass(job *j, pointwise pass) {
    j->pass = pass;
    fy_run_in_parallel(run_task, j, j->signals * fy_ceil_div(j->padded, task_points(j)));
}

/* Along axis 1, which is down the columns, or along axis 2. */
static fy_sweep short_sweep(const job *j, int axis, bool transposes) {
    const ferry_view matrices = {.data = j->data,
                                 .shape = {3, {j->signals, j->rows, j->columns}},
                                 .stride = {j->padded * j->size, j->columns * j->size, j->size},
                                 .dtype = j->sweep->complex_type,
                                 .place = FERRY_HOST};
    ferry_view results = matrices;
    if (transposes) {
        results.data = j->other;
        results.stride[1] = j->size;
        results.stride[2] = j->rows * j->size;
    }
    return fy_sweep_between(&results, &matrices, axis,
                            j->is_inverse ? FERRY_FFT_INVERSE : FERRY_FFT_FORWARD,
                            matrices.shape.dim[axis]);
}

static ferry_status four_steps(job *j, int first_axis, double factor) {
    const fy_sweep first = short_sweep(j, first_axis, false);
    fy_sweep second = short_sweep(j, 3 - first_axis, !j->is_chirped);
    second.factor = factor;
    FY_TRY(fy_cpu_sweep(&first, j->work));
    run_pass(j, twiddle);
    return fy_cpu_sweep(&second, j->work);
}

static ferry_status write_filter(job *j) {
    j->data = j->other;
    j->signals = 1;
    j->is_inverse = !fy_is_inverse_fft(j->sweep->kind);
    run_pass(j, write_ones);
    run_pass(j, apply_chirp);
    run_pass(j, mirror);
    j->is_inverse = false;
    return four_steps(j, 1, 1 / (double)j->padded);
}

static ferry_status convolve(job *j, double factor) {
    run_pass(j, apply_chirp);
    j->is_inverse = false;
    FY_TRY(four_steps(j, 1, 1));
    run_pass(j, apply_filter);
    j->is_inverse = true;
    FY_TRY(four_steps(j, 2, factor));
    j->is_inverse = fy_is_inverse_fft(j->sweep->kind);
    run_pass(j, apply_chirp);
    return FERRY_OK;
}

static ferry_status transform_batch(job *j, const fy_move *batch) {
    const fy_sweep *sweep = j->sweep;
    const double factor = sweep->factor * (sweep->kind == FERRY_FFT_REAL_INVERSE ? 2 : 1);
    fy_signal_buffer buffer = {j->values, sweep->complex_type, j->size, j->padded * j->size};
    fy_move move = fy_move_signals(sweep, batch, FY_SRC, buffer);
    fy_cpu_move(&move);
    j->data = j->values;
    j->signals = fy_elements(batch);
    j->is_inverse = fy_is_inverse_fft(sweep->kind);
    run_pass(j, complete_input);
    FY_TRY(j->is_chirped ? convolve(j, factor) : four_steps(j, 1, factor));
    buffer.data = j->is_chirped ? j->values : j->other;
    buffer.type = fy_working_type(sweep, FY_DST);
    move = fy_move_signals(sweep, batch, FY_DST, buffer);
    fy_cpu_move(&move);
    return FERRY_OK;
}

static job job_of(const fy_sweep *sweep, const fy_cpu_sweep_plan *plan) {
    return (job){.sweep = sweep,
                 .padded = plan->padded,
                 .rows = plan->rows,
                 .columns = plan->padded / plan->rows,
                 .size = fy_size(sweep->complex_type),
                 .is_chirped = plan->padded > sweep->n};
}

static int64_t own_bytes(const fy_sweep *sweep, const fy_cpu_sweep_plan *plan) {
    return plan->buffer_bytes[FY_SRC] + plan->buffer_bytes[FY_DST] + table_bytes(plan->padded) +
           table_bytes(2 * sweep->n);
}

int64_t fy_split_work_bytes(const fy_sweep *sweep, const fy_cpu_sweep_plan *plan) {
    job j = job_of(sweep, plan);
    const fy_move last = fy_box(&plan->batches, plan->batches.boxes - 1);
    const int64_t counts[] = {plan->signals, fy_elements(&last), 1};
    int64_t bytes = 0;
    for (int i = 0; i < 2 + j.is_chirped; i++)
        for (int axis = 1; axis <= 2; axis++) {
            j.signals = counts[i];
            const fy_sweep part = short_sweep(&j, axis, axis == 2 && !j.is_chirped);
            bytes = fy_max(bytes, fy_cpu_work_bytes(&part));
        }
    return own_bytes(sweep, plan) + bytes;
}

ferry_status fy_split_sweep(const fy_sweep *sweep, const fy_cpu_sweep_plan *plan,
                            fy_work_area work) {
    job j = job_of(sweep, plan);
    j.values = work.data;
    j.other = j.values + plan->buffer_bytes[FY_SRC];
    char *tables = j.other + plan->buffer_bytes[FY_DST];
    j.work =
        (fy_work_area){work.data + own_bytes(sweep, plan), work.bytes - own_bytes(sweep, plan)};
    j.twiddles = write_table(tables, j.padded);
    if (j.is_chirped) {
        j.chirp = write_table(tables + table_bytes(j.padded), 2 * sweep->n);
        FY_TRY(write_filter(&j));
    }
    for (int64_t index = 0; index < plan->batches.boxes; index++) {
        const fy_move batch = fy_box(&plan->batches, index);
        FY_TRY(transform_batch(&j, &batch));
    }
    return FERRY_OK;
}
