#include "system/lock.h"

#include <signal.h>

static pthread_mutex_t locks[FY_LOCK_COUNT];

void fy_lock(fy_lock_id lock) { pthread_mutex_lock(&locks[lock]); }
void fy_unlock(fy_lock_id lock) { pthread_mutex_unlock(&locks[lock]); }
void fy_sleep_on(pthread_cond_t *condition, fy_lock_id held) {
    pthread_cond_wait(condition, &locks[held]);
}

int fy_start_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                    void *argument) {
    sigset_t blocked, saved;
    sigfillset(&blocked);
    /* A fault is the thread's own, and the program may have a handler for it. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    int error = pthread_create(thread, attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return error;
}

static void lock_all(void) {
    for (int i = 0; i < FY_LOCK_COUNT; i++) pthread_mutex_lock(&locks[i]);
}

static void unlock_all(void) {
    for (int i = 0; i < FY_LOCK_COUNT; i++) pthread_mutex_unlock(&locks[i]);
}

__attribute__((constructor)) static void create_locks(void) {
    for (int i = 0; i < FY_LOCK_COUNT; i++) pthread_mutex_init(&locks[i], NULL);
    pthread_atfork(lock_all, unlock_all, unlock_all);
}
