#include "backend/cpu/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "system/pool.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; older kernels refuse it, and fault as usual */
#endif

enum { PAGE_BYTES = 4 * FY_KIB, HUGE_PAGE_BYTES = 2 * FY_MIB };
enum { LARGE_BYTES = 2 * HUGE_PAGE_BYTES }; /* a smaller array would waste most of a huge page */
enum { ALIGNMENT = 256 };                   /* as cudaMalloc gives */

ferry_status fy_allocate_host(int64_t bytes, char **memory) {
    bool is_large = bytes >= LARGE_BYTES;
    void *allocated = NULL;
    if (posix_memalign(&allocated, is_large ? HUGE_PAGE_BYTES : ALIGNMENT, (size_t)bytes) != 0)
        return FY_FAIL(FERRY_NO_MEMORY, "cannot allocate %" PRId64 " bytes of host memory", bytes);
    if (is_large) madvise(allocated, (size_t)bytes, MADV_HUGEPAGE);
    *memory = allocated;
    return FERRY_OK;
}

/* Each thread takes the next 2 MiB, which have a page table and so a lock of their own. */
static void populate(void *context, int64_t task) {
    fy_mapping_job *job = context;
    for (int64_t i; (i = __atomic_fetch_add(&job->taken, 1, __ATOMIC_RELAXED)) < job->pieces;)
        madvise(job->start + i * HUGE_PAGE_BYTES, HUGE_PAGE_BYTES, MADV_POPULATE_WRITE);
}

/* Whether no whole page lies in a gap between the destination's elements. */
static bool writes_every_page(const fy_move *move) {
    const fy_axis_list order = fy_side_order(move, FY_DST);
    int64_t span = fy_side_size(move, FY_DST);
    for (int i = 0; i < order.count; i++) {
        const fy_axis *axis = &move->axis[order.axis[i]];
        if (axis->n > 1 && fy_abs(axis->stride[FY_DST]) - span >= PAGE_BYTES) return false;
        span += (axis->n - 1) * fy_abs(axis->stride[FY_DST]);
    }
    return true;
}

/* False for a small destination, and for one that has been touched. */
static bool find_untouched(fy_mapping_job *job, const fy_move *move) {
    if (fy_side_bytes(move, FY_DST) < 2 * (int64_t)LARGE_BYTES || !writes_every_page(move))
        return false;
    fy_range range = fy_side_range(move, FY_DST);
    job->start = (char *)fy_round_up((int64_t)range.begin, HUGE_PAGE_BYTES);
    job->pieces = (int64_t)(range.end - (uintptr_t)job->start) / HUGE_PAGE_BYTES;
    job->taken = 0;
    unsigned char is_resident = 1;
    mincore(job->start + job->pieces / 2 * HUGE_PAGE_BYTES, 1, &is_resident);
    return !(is_resident & 1);
}

void fy_map_pages(const fy_move *move) {
    fy_mapping_job job;
    if (find_untouched(&job, move)) fy_run_in_parallel(populate, &job, fy_thread_count());
}

void fy_start_mapping_pages(fy_mapping_job *job, const fy_move *move) {
    /* Mapping a page takes about three times as long as unpacking into it. */
    const int threads = fy_thread_count();
    const int mappers = threads - threads / 4;
    fy_submit(&job->tasks, populate, job, find_untouched(job, move) ? mappers : 0);
    if (mappers == threads) fy_finish(&job->tasks);
}
