#include "signals.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "draft.h"
#include "fail.h"

static sem_t has_signal;
static atomic_int stopper;

static void note_signal(int number) {
    stopper = number;
    sem_post(&has_signal);
}

/* A draft may be a folder, which a handler could not safely remove. */
static void *stop_at_signal(void *unused) {
    while (sem_wait(&has_signal) != 0) continue;
    io_abandon_drafts();
    signal(stopper, SIG_DFL);
    raise(stopper);
    return unused;
}

void signals_catch(void) {
    signal(SIGXFSZ, SIG_IGN);
    pthread_t thread;
    sem_init(&has_signal, 0, 0);
    if (pthread_create(&thread, NULL, stop_at_signal, NULL) != 0)
        errx(EXIT_FAILED, "cannot start a thread");
    const int stoppers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    for (size_t i = 0; i < sizeof stoppers / sizeof *stoppers; i++)
        if (signal(stoppers[i], note_signal) == SIG_IGN) signal(stoppers[i], SIG_IGN);
}

void signals_wait_if_stopping(void) {
    while (stopper) pause();
}
