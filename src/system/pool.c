#include "system/pool.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "system/environment.h"
#include "system/lock.h"
#include "system/quota.h"
#include "view/numbers.h"

/* More threads than this gain nothing once memory is saturated. */
enum { MOST_DEFAULT_THREADS = 32 };

/* Waking a thread takes about as long as copying a megabyte, so workers first wait awake. */
enum { AWAKE_NANOSECONDS = 200000 };

/* The lock is held for far less time than this takes, unless its holder has lost its core. */
enum { SPINS_BEFORE_YIELD = 2000 };

/* The queue changes for every task, so it has a lock that never sleeps. */
static atomic_bool queue_is_locked;
static fy_task_group *queue;
static _Atomic int64_t untaken;

static atomic_int chosen_threads, default_threads;
static atomic_int workers, sleepers; /* changed under FY_LOCK_POOL */
static pthread_cond_t wake_up = PTHREAD_COND_INITIALIZER;

static void lock_queue(void) {
    while (atomic_exchange_explicit(&queue_is_locked, true, memory_order_acquire))
        for (int spins = 0; atomic_load_explicit(&queue_is_locked, memory_order_relaxed); spins++)
            if (spins > SPINS_BEFORE_YIELD) sched_yield();
}

static void unlock_queue(void) {
    atomic_store_explicit(&queue_is_locked, false, memory_order_release);
}

static fy_task_group **link_to(const fy_task_group *group) {
    fy_task_group **link = &queue;
    while (*link != group) link = &(*link)->later;
    return link;
}

/* A null group stands for the oldest. */
bool fy_help(fy_task_group *group) {
    if (untaken == 0) return false;
    lock_queue();
    if (!group) group = queue;
    bool has_task = group && group->taken < group->tasks;
    int64_t task = 0;
    if (has_task) {
        task = group->taken++;
        untaken--;
        if (group->taken == group->tasks) *link_to(group) = group->later;
    }
    unlock_queue();
    if (!has_task) return false;
    group->run(group->context, task);
    __atomic_fetch_add(&group->finished, 1, __ATOMIC_SEQ_CST);
    return true;
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Each thread that wakes passes the call on, so the submitter pays for two at most. */
static void wake_two(void) {
    if (sleepers == 0) return;
    fy_lock(FY_LOCK_POOL);
    pthread_cond_signal(&wake_up);
    pthread_cond_signal(&wake_up);
    fy_unlock(FY_LOCK_POOL);
}

static bool has_surplus(void) { return workers >= fy_thread_count(); }

/* False if this worker is no longer wanted. */
static bool sleep_until_needed(void) {
    fy_lock(FY_LOCK_POOL);
    sleepers++;
    if (untaken == 0 && !has_surplus()) fy_sleep_on(&wake_up, FY_LOCK_POOL);
    sleepers--;
    bool is_wanted = !has_surplus();
    if (!is_wanted) workers--;
    fy_unlock(FY_LOCK_POOL);
    if (untaken > 1) wake_two();
    return is_wanted;
}

static void *work(void *unused) {
    pthread_setname_np(pthread_self(), "ferry-worker");
    do {
        int64_t last_busy = nanoseconds();
        while (!has_surplus() && nanoseconds() - last_busy < AWAKE_NANOSECONDS) {
            if (fy_help(NULL))
                last_busy = nanoseconds();
            else
                sched_yield();
        }
    } while (sleep_until_needed());
    return unused;
}

/* A worker that cannot start is done without. */
static void start_workers(int wanted) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    /* The process's CPUs, not those that the calling thread may be bound to. */
    cpu_set_t cpus;
    if (sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0)
        pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
    fy_lock(FY_LOCK_POOL);
    for (pthread_t thread; workers < wanted; workers++)
        if (fy_start_thread(&thread, &attributes, work, NULL) != 0) break;
    fy_unlock(FY_LOCK_POOL);
    pthread_attr_destroy(&attributes);
}

void fy_submit(fy_task_group *group, fy_task_function run, void *context, int64_t tasks) {
    *group = (fy_task_group){.run = run, .context = context, .tasks = tasks};
    if (tasks == 0) return;
    lock_queue();
    *link_to(NULL) = group;
    int64_t waiting = atomic_fetch_add(&untaken, tasks) + tasks;
    unlock_queue();
    int wanted = (int)fy_min(waiting, fy_thread_count()) - 1;
    if (workers < wanted) start_workers(wanted);
    if (workers - sleepers < wanted) wake_two();
}

bool fy_is_finished(fy_task_group *group) {
    return __atomic_load_n(&group->finished, __ATOMIC_SEQ_CST) == group->tasks;
}

void fy_finish(fy_task_group *group) {
    while (fy_help(group)) continue;
    while (!fy_is_finished(group)) sched_yield();
}

void fy_run_in_parallel(fy_task_function run, void *context, int64_t tasks) {
    if (tasks == 1) {
        run(context, 0);
        return;
    }
    fy_task_group group;
    fy_submit(&group, run, context, tasks);
    fy_finish(&group);
} /* NOLINT(clang-analyzer-core.StackAddressEscape): a finished group has left the queue */

bool fy_workers_are_awake(void) { return workers > sleepers; }

static _Atomic int64_t last_wanted;

bool fy_was_wanted_lately(void) { return nanoseconds() - last_wanted < AWAKE_NANOSECONDS; }

void fy_want_workers(bool wakes_them) {
    if (wakes_them && workers == 0) start_workers((int)fy_min(fy_thread_count() - 1, 2));
    if (wakes_them) wake_two();
    last_wanted = nanoseconds();
}

int fy_thread_count(void) {
    int count = chosen_threads;
    if (count == 0) count = default_threads;
    if (count > 0) return count;
    cpu_set_t cpus;
    count = sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus)
                                                                 : MOST_DEFAULT_THREADS;
    count = (int)fy_setting("FERRY_THREADS", 1, FY_MOST_THREADS,
                            fy_min(fy_min(count, fy_cpu_quota()), MOST_DEFAULT_THREADS));
    default_threads = count;
    return count;
}

void fy_set_thread_count(int count) {
    fy_lock(FY_LOCK_POOL);
    chosen_threads = count;
    default_threads = 0;
    pthread_cond_broadcast(&wake_up);
    fy_unlock(FY_LOCK_POOL);
}

static void forget_parents_threads(void) {
    queue = NULL;
    untaken = 0;
    workers = sleepers = default_threads = 0;
    wake_up = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    unlock_queue();
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_parents_threads);
}
