/* The CPU's entries in the back-end table. */
#include <stdio.h>
#include <stdlib.h>

#include "backend/cpu/compute.h"
#include "backend/cpu/fftw.h"
#include "backend/cpu/memory.h"
#include "backend/cpu/move.h"
#include "backend/cpu/resample.h"
#include "backend/cpu/sample.h"
#include "backend/cpu/stencil.h"
#include "backend/cpu/sweep.h"
#include "backend/table.h"
#include "system/quota.h"

static ferry_status describe(ferry_place place, char *text, size_t size) {
    snprintf(text, size, "%d threads; %s", fy_thread_count(), fy_fftw_name());
    return FERRY_OK;
}

static int64_t capacity(ferry_place place) { return fy_memory_quota(); }

static int64_t free_bytes(ferry_place place) { return fy_available_memory(); }

static ferry_status allocate(ferry_place place, int64_t bytes, char **memory) {
    return fy_allocate_host(bytes, memory);
}

static void release(ferry_place place, char *memory) { free(memory); }

static ferry_status allocate_scratch(fy_queue queue, int64_t bytes, char **memory) {
    return fy_allocate_host(bytes, memory);
}

static void free_scratch(fy_queue queue, char *memory) { free(memory); }

static ferry_status run_move(fy_queue queue, const fy_local_plan *plan) {
    fy_run_cpu_plan(plan);
    return FERRY_OK;
}

/* Long rows are copied from a row of the value, so that they can bypass the cache. */
static ferry_status fill(fy_queue queue, const fy_move *move, const fy_element *value) {
    enum { PATTERN_BYTES = 4096 };
    fy_move rest = *move;
    rest.data[FY_SRC] = (char *)value;
    int64_t size = fy_side_size(move, FY_DST), length = PATTERN_BYTES / size;
    if (move->rank == 1 && fy_has_packed_rows(move, FY_DST) &&
        move->axis[0].n * size >= fy_least_bypassing_bytes()) {
        char pattern[PATTERN_BYTES];
        fy_move bulk = rest;
        bulk.data[FY_DST] = pattern;
        bulk.axis[0].n = length;
        fy_cpu_move(&bulk);
        bulk.data[FY_DST] = move->data[FY_DST];
        bulk.data[FY_SRC] = pattern;
        bulk.axis[0].stride[FY_SRC] = size;
        bulk.axis[bulk.rank++] = (fy_axis){(move->axis[0].n - 1) / length, {PATTERN_BYTES, 0}};
        fy_cpu_move(&bulk);
        rest.data[FY_DST] += bulk.axis[1].n * PATTERN_BYTES;
        rest.axis[0].n -= bulk.axis[1].n * length;
    }
    fy_cpu_move(&rest);
    return FERRY_OK;
}

static ferry_status prepare_transform(fy_queue queue, const fy_sweep *sweep, int64_t *work_bytes) {
    *work_bytes = fy_cpu_work_bytes(sweep);
    return fy_check_fftw();
}

static ferry_status transform(fy_queue queue, const fy_sweep *sweep, fy_work_area work) {
    return fy_cpu_sweep(sweep, work);
}

static ferry_status sample(fy_queue queue, const fy_sampling *sampling) {
    fy_cpu_sample(sampling);
    return FERRY_OK;
}

const fy_cpu_backend fy_cpu = {
    .local = {.describe = describe,
              .capacity = capacity,
              .free_bytes = free_bytes,
              .allocate = allocate,
              .release = release,
              .allocate_scratch = allocate_scratch,
              .free_scratch = free_scratch,
              .move = run_move,
              .fill = fill,
              .prepare_transform = prepare_transform,
              .transform = transform,
              .sample = sample,
              .apply_stencil = fy_cpu_apply_stencil,
              .resample = fy_cpu_resample,
              .compute = fy_cpu_compute,
              /* Half of a typical L3, so that a slab stays there between passes. */
              .slab_bytes = 16 * FY_MIB},
    .start_packing = fy_start_packing,
    .start_unpacking = fy_start_unpacking,
    .start_mapping_pages = fy_start_mapping_pages,
    .least_bypassing_bytes = fy_least_bypassing_bytes,
    .l2_eviction_bytes = fy_l2_eviction_bytes};
