/* The pool's threads, for a store that decodes or encodes its chunks. */
#include <pthread.h>
#include <stdatomic.h>

#include "runtime/cache.h"
#include "runtime/limit.h"
#include "system/pool.h"

/* Three slots may each be reading or writing, and blocks leave a quarter of the limit to stores. */
enum { SHARES_OF_THE_LIMIT = 12 };

typedef struct {
    ferry_task task;
    void *user;
    int64_t count, scratch_bytes;
    _Atomic int64_t taken;
    const char *call_name;
    pthread_mutex_t lock; /* guards the failure */
    fy_failure failure;
} tasks;

static ferry_status take_tasks(tasks *all, fy_segment **scratch) {
    for (int64_t i; (i = all->taken++) < all->count;) {
        /* A working segment would empty the cache, and two stores would do so to each other. */
        if (all->scratch_bytes && !*scratch)
            FY_TRY(fy_take_segment(FERRY_HOST, 0, all->scratch_bytes, scratch));
        void *memory = *scratch ? (*scratch)->memory : NULL;
        FY_TRY(FY_CALL_BACK("the task", all->task(i, memory, all->user)));
    }
    return FERRY_OK;
}

static void work(void *context, int64_t thread) {
    tasks *all = context;
    fy_segment *scratch = NULL;
    fy_name_call(all->call_name);
    const ferry_status status = take_tasks(all, &scratch);
    if (status != FERRY_OK) {
        all->taken = all->count;
        pthread_mutex_lock(&all->lock);
        fy_record_failure(&all->failure, status);
        pthread_mutex_unlock(&all->lock);
    }
    if (scratch) fy_return_segment(scratch);
}

ferry_status ferry_run_tasks(ferry_task task, int64_t count, size_t scratch_bytes, void *user) {
    fy_name_call(__func__);
    if (!task) return FY_FAIL(FERRY_BAD_ARGUMENT, "task is null");
    if (count < 0 || count > FY_MAX_BYTES || scratch_bytes > FY_MAX_BYTES)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "count and scratch_bytes must be from 0 to 2^56");
    tasks all = {.task = task,
                 .user = user,
                 .count = count,
                 .scratch_bytes = (int64_t)scratch_bytes,
                 .call_name = __func__,
                 .lock = PTHREAD_MUTEX_INITIALIZER};
    const int64_t fitting = fy_memory_limit() / SHARES_OF_THE_LIMIT / fy_max(all.scratch_bytes, 1);
    fy_run_in_parallel(work, &all, fy_min(count, fy_clamp(fitting, 1, fy_thread_count())));
    return fy_report_failure(&all.failure);
}
