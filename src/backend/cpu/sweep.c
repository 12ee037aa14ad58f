#include "backend/cpu/sweep.h"

#include <string.h>

#include "backend/cpu/fftw.h"
#include "backend/cpu/lanes.h"
#include "backend/cpu/move.h"
#include "backend/cpu/split_sweep.h"
#include "system/stack.h"

typedef struct {
    const fy_sweep *sweep;
    fy_cpu_sweep_plan plan;
    char *tables, *workers_memory;
    int64_t workers;
    const fy_lanes *lanes;
    fy_fft_key key;
    void *fftw_plan;
    _Atomic int64_t next;
} job;

/* Copies a batch from the array into `memory`, or for FY_DST the other way. */
static void exchange(const job *j, const fy_move *batch, int side, char *memory) {
    const fy_signal_buffer buffer = {memory, fy_working_type(j->sweep, side),
                                     j->plan.point_stride[side], j->plan.signal_stride[side]};
    const fy_move move = fy_move_signals(j->sweep, batch, side, buffer);
    fy_cpu_move_here(&move);
}

static void transform_with_fftw(const job *j, char *out, char *in) {
    const fy_sweep *sweep = j->sweep;
    const int64_t pitch = j->plan.signal_stride[FY_SRC];
    const int64_t given = sweep->length[FY_SRC] * j->plan.point_stride[FY_SRC];
    for (int64_t i = 0; i < j->plan.signals; i++)
        memset(in + i * pitch + given, 0, (size_t)(pitch - given));
    fy_run_fftw_plan(&j->key, j->fftw_plan, out, in);
    if (sweep->factor != 1)
        j->lanes->scale(out, j->plan.signals * j->plan.signal_stride[FY_DST], sweep->factor);
}

static void run_batches(void *context, int64_t worker) {
    job *j = context;
    const fy_cpu_sweep_plan *plan = &j->plan;
    char *in = j->workers_memory + worker * plan->worker_bytes;
    char *out = in + plan->buffer_bytes[FY_SRC], *vectors = out + plan->buffer_bytes[FY_DST];
    /* A partial batch also transforms spare signals, which should not hold slow subnormals. */
    if (plan->signals * plan->batches.boxes > fy_elements(&plan->batches.whole))
        memset(in, 0, (size_t)(vectors - in));
    for (int64_t index = j->next++; index < plan->batches.boxes; index = j->next++) {
        const fy_move batch = fy_box(&plan->batches, index);
        exchange(j, &batch, FY_SRC, in);
        if (plan->method == FY_IN_LANES)
            j->lanes->transform(j->sweep, plan, j->tables,
                                (fy_lanes_batch){{out, in}, vectors, fy_elements(&batch)});
        else
            transform_with_fftw(j, out, in);
        exchange(j, &batch, FY_DST, out);
    }
}

/* Leaves the plan null if FFTW has none. */
static void *run_with_fftw(void *argument) {
    job *j = argument;
    j->key = (fy_fft_key){.n = j->sweep->n,
                          .count = j->plan.signals,
                          .kind = j->sweep->kind,
                          .complex_type = j->sweep->complex_type};
    char *in = j->workers_memory;
    j->fftw_plan = fy_take_fftw_plan(&j->key, in + j->plan.buffer_bytes[FY_SRC], in);
    if (!j->fftw_plan) return NULL;
    fy_run_in_parallel(run_batches, j, j->workers);
    fy_keep_fftw_plan(&j->key, j->fftw_plan);
    return NULL;
}

int64_t fy_cpu_work_bytes(const fy_sweep *sweep) {
    fy_cpu_sweep_plan plan;
    fy_plan_cpu_sweep(&plan, sweep);
    if (plan.method == FY_SPLIT) return fy_split_work_bytes(sweep, &plan);
    return plan.tables_bytes + fy_min(plan.batches.boxes, fy_thread_count()) * plan.worker_bytes;
}

ferry_status fy_cpu_sweep(const fy_sweep *sweep, fy_work_area work) {
    const fy_lanes_table *lanes = FY_BEST_BUILD(lanes);
    job j = {.sweep = sweep,
             .tables = work.data,
             .lanes = sweep->complex_type == FERRY_C128 ? &lanes->in_double : &lanes->in_single};
    fy_plan_cpu_sweep(&j.plan, sweep);
    if (j.plan.method == FY_SPLIT) return fy_split_sweep(sweep, &j.plan, work);
    /* The number of threads may have changed since the work area was sized. */
    j.workers = fy_min(fy_min(j.plan.batches.boxes, fy_thread_count()),
                       (work.bytes - j.plan.tables_bytes) / j.plan.worker_bytes);
    j.workers_memory = work.data + j.plan.tables_bytes;
    if (j.plan.method == FY_IN_LANES) {
        j.lanes->write_tables(sweep, &j.plan, j.tables,
                              j.workers_memory + j.plan.buffer_bytes[0] + j.plan.buffer_bytes[1]);
        fy_run_in_parallel(run_batches, &j, j.workers);
        return FERRY_OK;
    }
    FY_TRY(fy_call_with_stack(run_with_fftw, &j));
    return j.fftw_plan
               ? FERRY_OK
               : FY_FAIL(FERRY_UNSUPPORTED, "FFTW has no plan for length %" PRId64, sweep->n);
}
