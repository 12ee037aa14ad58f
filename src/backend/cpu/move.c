#include "backend/cpu/move.h"

#include "backend/cpu/memory.h"
#include "backend/cpu/simd.h"
#include "system/stack.h"

enum { BUFFER_BYTES = (FY_CPU_BOX_BYTES * 4 / 3 / FY_CPU_LINE_BYTES + 1) * FY_CPU_LINE_BYTES };
_Static_assert(2 * BUFFER_BYTES <= FY_THREAD_BUFFER_BYTES, "both buffers fit");

/* A destination that fills half of L3 would not stay there beside its source. A server's L3 is
 * shared with many other cores, and a small one still has the L2 caches beside it. */
enum { LEAST_BYPASSING_BYTES = 8 * FY_MIB, MOST_CACHED_BYTES = 16 * FY_MIB };

/* Demoting a cache line to L3 spares the bus or the memory, but slows the thread. It pays only with
 * threads to spare, on a transfer long enough to be bound by memory. */
enum { LEAST_DEMOTING_THREADS = 12, LEAST_DEMOTED_BYTES = 12 * FY_MIB };

static bool can_demote;
static int64_t l2_bytes, l3_bytes;

#ifdef __x86_64__
#include <cpuid.h>
#include <unistd.h>

__attribute__((constructor)) static void ask_processor(void) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    can_demote = __get_cpuid_count(7, 0, &a, &b, &c, &d) && c & bit_CLDEMOTE;
    l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    l3_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
}
#endif

static const fy_cpu_kernels *kernels(void) { return FY_BEST_BUILD(kernels); }

fy_converter fy_cpu_converter(ferry_dtype to, ferry_dtype from) {
    return kernels()->converters[to][from];
}

static bool has_long_rows(const fy_move *move, int side) {
    return fy_has_packed_rows(move, side) &&
           move->axis[0].n * fy_side_size(move, side) >= FY_LONG_RUN_BYTES;
}

/* In a shorter row, the call to the converter costs more than joining the rows in a buffer. Rows
 * that run across the source's own are better transposed first. */
static bool has_convertible_rows(const fy_move *move, int side) {
    const fy_axis *row = &move->axis[0];
    if (fy_has_packed_rows(move, side)) return row->n >= 32 && row->n * row->stride[side] >= 128;
    return row->n >= 64 && fy_side_order(move, side).axis[0] == 0;
}

/* Rows that are too short to convert as vectors, but long enough for a loop. */
static bool suits_plain_loop(const fy_move *move) {
    const fy_axis *row = &move->axis[0];
    const bool has_step = !fy_has_packed_rows(move, FY_SRC) || !fy_has_packed_rows(move, FY_DST);
    const int64_t most = has_step && fy_side_order(move, FY_SRC).axis[0] == 0 ? 64 : 16;
    return row->n >= 4 && row->n < most && row->stride[FY_SRC] != 0;
}

/* Moves the source into a buffer, and returns what is left to do. */
static fy_move move_to_buffer(const fy_move *box, char *buffer, ferry_dtype type,
                              fy_prefetcher *ahead) {
    fy_move leg[2];
    fy_split_move(box, (fy_buffer){buffer, type, FERRY_HOST, false}, leg);
    if (fy_converts(&leg[FY_SRC]))
        kernels()->convert(&leg[FY_SRC], ahead);
    else
        kernels()->copy(&leg[FY_SRC], FY_WRITE_CACHED, ahead);
    return leg[FY_DST];
}

static void move_box(fy_move box, fy_writing writing, fy_prefetcher *ahead, char *gathered) {
    char *converted = gathered + BUFFER_BYTES;
    fy_simplify(&box, FY_DST);
    /* A transpose straight into memory is slow where its many rows share a set of the cache. */
    int64_t least_run =
        fy_has_packed_rows(&box, FY_SRC) ? FY_LONG_RUN_BYTES : FY_LONG_RUN_BYTES / 2;
    bool bypasses = writing != FY_WRITE_CACHED && fy_run_bytes(&box, FY_DST) >= least_run;
    if (fy_converts(&box)) {
        if (!bypasses && suits_plain_loop(&box) && kernels()->convert_stepped(&box)) return;
        if (!has_convertible_rows(&box, FY_SRC) || (bypasses && !fy_has_packed_rows(&box, FY_SRC)))
            box = move_to_buffer(&box, gathered, box.type[FY_SRC], &(fy_prefetcher){0});
        if (!bypasses && has_convertible_rows(&box, FY_DST) && has_convertible_rows(&box, FY_SRC)) {
            kernels()->convert(&box, ahead);
            return;
        }
        box = move_to_buffer(&box, converted, box.type[FY_DST], ahead);
    }
    /* Only whole cache lines can bypass the cache, so short rows are first joined. */
    bool has_whole_lines = has_long_rows(&box, FY_SRC) &&
                           box.axis[0].n * fy_side_size(&box, FY_DST) == fy_run_bytes(&box, FY_DST);
    if (bypasses && !has_whole_lines && box.axis[0].stride[FY_SRC] != 0) {
        ahead->rate_shift = 1;
        box = move_to_buffer(&box, gathered, box.type[FY_SRC], ahead);
    }
    kernels()->copy(&box, bypasses ? writing : FY_WRITE_CACHED, ahead);
}

static void demote_source(const fy_move *box) {
    fy_prefetcher runs = fy_source_runs(box);
    for (; runs.run_bytes > 0; fy_next_run(&runs))
        for (int64_t at = 0; at < runs.run_bytes; at += FY_CPU_LINE_BYTES)
            fy_demote_line((uintptr_t)(runs.run + at));
}

static void move_boxes(const fy_local_plan *plan, int64_t task, fy_writing writing,
                       bool demotes_source) {
    int64_t first = task * plan->boxes_per_task;
    int64_t end = fy_min(first + plan->boxes_per_task, plan->grid.boxes);
    fy_move boxes[2];
    boxes[first % 2] = fy_box(&plan->grid, first);
    char *buffer = fy_take_thread_buffer();
    for (int64_t i = first; i < end; i++) {
        fy_move *box = &boxes[i % 2], *next = &boxes[(i + 1) % 2];
        fy_prefetcher ahead;
        fy_prefetch_nothing(&ahead);
        if (i + 1 < end) *next = fy_box(&plan->grid, i + 1);
        if (i + 1 < end && writing != FY_WRITE_CACHED) {
            ahead = fy_source_runs(next);
            fy_divide_into_parts(&ahead);
        }
        move_box(*box, writing, &ahead, buffer);
        if (demotes_source) demote_source(box);
    }
    fy_return_thread_buffer(buffer);
    if (writing == FY_WRITE_NON_TEMPORAL) fy_fence_stores();
}

static void job_task(void *context, int64_t task) {
    const fy_cpu_job *job = context;
    move_boxes(&job->plan, task, (fy_writing)job->writing, job->demotes_source);
}

static void plan_task(void *context, int64_t task) {
    const fy_local_plan *plan = context;
    move_boxes(plan, task, plan->bypasses_cache ? FY_WRITE_NON_TEMPORAL : FY_WRITE_CACHED, false);
}

static int64_t count_tasks(const fy_local_plan *plan) {
    return fy_ceil_div(plan->grid.boxes, plan->boxes_per_task);
}

int64_t fy_least_bypassing_bytes(void) {
    return fy_clamp(l3_bytes / 2, LEAST_BYPASSING_BYTES, MOST_CACHED_BYTES);
}

static bool affords_demoting(void) {
    return can_demote && fy_thread_count() >= LEAST_DEMOTING_THREADS;
}

int64_t fy_l2_eviction_bytes(void) { return l2_bytes * fy_thread_count() * 3 / 2; }

static void start(fy_cpu_job *job, const fy_move *move, fy_writing writing, bool demotes_source) {
    fy_plan_cpu_move(&job->plan, move, fy_thread_count(), true);
    job->writing = (int)writing;
    job->demotes_source = demotes_source;
    fy_submit(&job->tasks, job_task, job, count_tasks(&job->plan));
}

void fy_start_packing(fy_cpu_job *job, const fy_move *move, int64_t transfer_bytes) {
    bool demotes = affords_demoting() && transfer_bytes >= LEAST_DEMOTED_BYTES;
    start(job, move, demotes ? FY_WRITE_TO_L3 : FY_WRITE_NON_TEMPORAL, false);
}

void fy_start_unpacking(fy_cpu_job *job, const fy_move *move, int64_t ring_bytes) {
    start(job, move, FY_WRITE_NON_TEMPORAL,
          affords_demoting() && ring_bytes < fy_l2_eviction_bytes());
}

void fy_run_cpu_plan(const fy_local_plan *plan) {
    fy_map_pages(&plan->grid.whole);
    fy_run_in_parallel(plan_task, (void *)plan, count_tasks(plan));
}

void fy_cpu_move(const fy_move *move) {
    fy_local_plan plan;
    const fy_hardware hardware = {.threads = fy_thread_count(),
                                  .least_bypassing_bytes = fy_least_bypassing_bytes()};
    fy_plan_cpu_move(&plan, move, hardware.threads, fy_should_bypass_cache(move, &hardware));
    fy_run_cpu_plan(&plan);
}

void fy_cpu_move_here(const fy_move *move) {
    fy_local_plan plan;
    fy_plan_cpu_move(&plan, move, 1, false);
    plan.boxes_per_task = plan.grid.boxes;
    move_boxes(&plan, 0, FY_WRITE_CACHED, false);
}
