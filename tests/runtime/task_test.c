/* What a store of the program's own builds on: Ferry's threads, and failed views. */
#include <sched.h>
#include <stdatomic.h>

#include "support/suite.h"

enum { TASKS = 500, SCRATCH_BYTES = 1000 };

typedef struct {
    atomic_int runs[TASKS], inside;
    atomic_bool has_overlapped, has_shared_scratch;
    int64_t failing;
} record;

static ferry_status note_run(int64_t index, void *scratch, void *user) {
    record *r = user;
    if (++r->inside > 1) r->has_overlapped = true;
    memset(scratch, (int)index, SCRATCH_BYTES);
    sched_yield();
    if (((uint8_t *)scratch)[SCRATCH_BYTES - 1] != (uint8_t)index) r->has_shared_scratch = true;
    r->runs[index]++;
    r->inside--;
    return index == r->failing ? ferry_fail(FERRY_IO_FAILED, "a bad chunk") : FERRY_OK;
}

static void each_task_runs_once_within_the_limit(void **state) {
    assert_ok(ferry_set_threads(4));
    for (size_t limit = 0; limit <= SCRATCH_BYTES; limit += SCRATCH_BYTES) {
        record r = {.failing = -1};
        assert_ok(ferry_set_memory_limit(limit));
        assert_ok(ferry_run_tasks(note_run, TASKS, SCRATCH_BYTES, &r));
        for (int i = 0; i < TASKS; i++) assert_int_equal(r.runs[i], 1);
        assert_false(r.has_shared_scratch || (limit && r.has_overlapped));
    }
    assert_ok(ferry_set_memory_limit(0) || ferry_set_threads(0));
}

static void a_tasks_failure_is_the_callers(void **state) {
    record r = {.failing = TASKS / 2};
    assert_refused(ferry_run_tasks(note_run, TASKS, SCRATCH_BYTES, &r), FERRY_IO_FAILED,
                   "a bad chunk");
    assert_refused(ferry_run_tasks(NULL, 1, 0, NULL), FERRY_BAD_ARGUMENT, "null");
    assert_refused(ferry_run_tasks(note_run, -1, 0, NULL), FERRY_OUT_OF_RANGE, "count");
    assert_ok(ferry_run_tasks(note_run, 0, 0, NULL));
}

static void a_failed_view_keeps_its_message(void **state) {
    const ferry_view failed = ferry_failed_view(ferry_fail(FERRY_IO_FAILED, "no such scan"));
    assert_refused(ferry_failed_view(FERRY_OK).status, FERRY_BAD_ARGUMENT, "FERRY_OK");
    assert_refused(ferry_fill(ferry_flip(failed, 0), 0, NULL), FERRY_IO_FAILED, "no such scan");
}

TEST_LIST(task_tests, ON_HOST(each_task_runs_once_within_the_limit),
          ON_HOST(a_tasks_failure_is_the_callers), ON_HOST(a_failed_view_keeps_its_message));
