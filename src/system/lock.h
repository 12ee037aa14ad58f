/* Threads, and the global locks. The locks are in one table so that fork() never copies a held
 * one. */
#pragma once

#include <pthread.h>

/* A thread that holds a lock may take only those listed after it. */
typedef enum {
    FY_LOCK_FFT_PLANS,
    FY_LOCK_KERNELS,
    FY_LOCK_MAILBOXES,
    FY_LOCK_STAGING,
    FY_LOCK_CACHE,
    FY_LOCK_DEVICES,
    FY_LOCK_POOL,
    FY_LOCK_ALLOCATIONS,
    FY_LOCK_MESSAGES,
    FY_LOCK_SPARE_BUFFER,
    FY_LOCK_LOADED_LIBRARIES,
    FY_LOCK_COUNT
} fy_lock_id;

void fy_lock(fy_lock_id lock);
void fy_unlock(fy_lock_id lock);
void fy_sleep_on(pthread_cond_t *condition, fy_lock_id held);

/* pthread_create, for a thread that leaves signals to the program's own. */
int fy_start_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                    void *argument);
