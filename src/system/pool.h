/* The thread pool. Workers start when first needed, and sleep soon after the work ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FY_MOST_THREADS = 1024 };

typedef void (*fy_task_function)(void *context, int64_t task);

/* Tasks that may run in any order. */
typedef struct fy_task_group {
    fy_task_function run;
    void *context;
    int64_t tasks, taken;
    int64_t finished; /* atomic, by built-ins, since C++ reads this header too */
    struct fy_task_group *later;
} fy_task_group;

/* Offers the tasks to the workers. There may be none, so the owner must help. */
void fy_submit(fy_task_group *group, fy_task_function run, void *context, int64_t tasks);

/* Runs one task. False if all are taken. */
bool fy_help(fy_task_group *group);

bool fy_is_finished(fy_task_group *group);
void fy_finish(fy_task_group *group);
void fy_run_in_parallel(fy_task_function run, void *context, int64_t tasks);

/* Whether any worker would take a task at once. */
bool fy_workers_are_awake(void);

/* For work that is done without the workers because they sleep. It asks the first before it begins,
 * and passes the answer to the second when it ends. So a run of such work wakes them. */
bool fy_was_wanted_lately(void);
void fy_want_workers(bool wakes_them);

/* The caller's thread counts as one. */
int fy_thread_count(void);

/* 0 restores the default. */
void fy_set_thread_count(int count);
