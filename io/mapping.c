#include "mapping.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14; older kernels refuse it */
#endif

/* A huge page goes to the disk whole, so short runs would have it written many times. Unless they
 * lie close together: then the next boxes fill the gaps before the system writes the pages out. */
enum { HUGE_PAGE_BYTES = 2 << 20, LEAST_RUN_BYTES = 2 * HUGE_PAGE_BYTES };
enum { LEAST_CLOSE_RUN_BYTES = HUGE_PAGE_BYTES / 8, MOST_SPREAD = 32, SHARES_OF_MEMORY = 16 };

typedef struct {
    const io_mapping *mapping;
    const io_extent *extent;
    const ferry_view *box;
    const int64_t *origin;
    int64_t run_bytes, pages; /* the most that a run meets */
} job;

static int64_t offset_of_run(const job *j, int64_t run) {
    int64_t offset = j->extent->offset;
    for (int a = 0; a < j->box->shape.rank; a++) {
        const int64_t index = run * j->run_bytes / j->box->stride[a] % j->box->shape.dim[a];
        offset += (j->origin[a] + index) * j->extent->stride[a];
    }
    return offset;
}

/* Where a store into the page would raise SIGBUS, this fails instead. */
static bool populate(const io_mapping *mapping, int64_t page, int advice) {
    return madvise(mapping->data + page, (size_t)io_min(HUGE_PAGE_BYTES, mapping->bytes - page),
                   advice) == 0;
}

static ferry_status write_page(int64_t number, void *scratch, void *user) {
    const job *j = user;
    const int64_t run = number / j->pages, start = offset_of_run(j, run);
    const int64_t page = (start / HUGE_PAGE_BYTES + number % j->pages) * HUGE_PAGE_BYTES;
    const int64_t first = io_max(page, start),
                  end = io_min(page + HUGE_PAGE_BYTES, start + j->run_bytes);
    if (first >= end) return FERRY_OK;
    if (!populate(j->mapping, page, MADV_POPULATE_WRITE)) return FERRY_IO_FAILED;
    memcpy(j->mapping->data + first,
           (const char *)j->box->data + run * j->run_bytes + (first - start),
           (size_t)(end - first));
    populate(j->mapping, page, MADV_DONTNEED); /* it stays in the page cache */
    return FERRY_OK;
}

/* A page is quick to map only if all its blocks have been claimed. That speeds a write call too. */
static bool claim(int descriptor, int64_t first, int64_t bytes) {
    const int64_t start = first - first % HUGE_PAGE_BYTES;
    const int64_t end = io_min(io_ceil_div(first + bytes, HUGE_PAGE_BYTES) * HUGE_PAGE_BYTES,
                               lseek(descriptor, 0, SEEK_END));
    return fallocate(descriptor, 0, start, end - start) == 0;
}

static long count_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* These file systems write in place, so a page whose blocks have been claimed cannot lack space. */
static void try_mapping(io_mapping *mapping, int descriptor, int64_t page) {
    enum { MOST_FAULTS = 4 };
    struct statfs system;
    struct stat status;
    if (fstatfs(descriptor, &system) != 0 || fstat(descriptor, &status) != 0 ||
        (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC))
        return;
    void *data =
        mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED) return;
    mapping->data = data;
    mapping->bytes = status.st_size;
    const long before = count_faults();
    const bool has_huge_pages = madvise(data, (size_t)mapping->bytes, MADV_HUGEPAGE) == 0 &&
                                populate(mapping, page, MADV_POPULATE_WRITE) &&
                                count_faults() - before <= MOST_FAULTS;
    if (!has_huge_pages) io_unmap(mapping);
}

bool io_write_mapped(io_mapping *mapping, int descriptor, const io_extent *extent,
                     const ferry_view *box, const int64_t *origin) {
    const int64_t bytes = io_bytes_of(box->dtype, box->shape);
    job j = {mapping, extent, box, origin, bytes, 0};
    for (int a = 0; a < box->shape.rank; a++)
        if (box->shape.dim[a] > 1 && box->stride[a] != extent->stride[a])
            j.run_bytes = io_min(j.run_bytes, box->stride[a]);
    const int64_t runs = bytes / j.run_bytes, first = offset_of_run(&j, 0);
    const int64_t span = offset_of_run(&j, runs - 1) + j.run_bytes - first;
    const bool are_close = span <= MOST_SPREAD * bytes && bytes >= LEAST_RUN_BYTES &&
                           span <= sysconf(_SC_PHYS_PAGES) * getpagesize() / SHARES_OF_MEMORY;
    if (j.run_bytes < (are_close ? LEAST_CLOSE_RUN_BYTES : LEAST_RUN_BYTES) ||
        extent->dtype != box->dtype)
        return false;
    for (int64_t run = 0; run < (are_close ? 1 : runs); run++)
        if (!claim(descriptor, offset_of_run(&j, run), are_close ? span : j.run_bytes))
            return false;
    pthread_mutex_lock(&mapping->lock);
    if (!mapping->was_tried)
        try_mapping(mapping, descriptor, (first / HUGE_PAGE_BYTES + 1) * HUGE_PAGE_BYTES);
    mapping->was_tried = true;
    pthread_mutex_unlock(&mapping->lock);
    j.pages = io_ceil_div(j.run_bytes, HUGE_PAGE_BYTES) + 1;
    /* The scratch is never touched. It has the memory limit count the page that a task has mapped.
     */
    return mapping->data &&
           ferry_run_tasks(write_page, runs * j.pages, HUGE_PAGE_BYTES, &j) == FERRY_OK;
}

void io_unmap(io_mapping *mapping) {
    if (mapping->data) munmap(mapping->data, (size_t)mapping->bytes);
    mapping->data = NULL;
}
