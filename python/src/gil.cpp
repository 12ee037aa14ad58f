#include "gil.hpp"

#include <atomic>
#include <pthread.h>
#include <unistd.h>

namespace {

// A call may be waiting for a thread that now sleeps, so the wait is limited.
constexpr int most_milliseconds_at_exit = 10000;

std::atomic<int> calls;
thread_local int own_calls;

} // namespace

void sleep_until_exit() {
    calls -= own_calls;
    for (;;) pause();
}

GilReleased::GilReleased() {
    calls++;
    own_calls++;
    state = PyEval_SaveThread();
}

GilReleased::~GilReleased() {
    calls--;
    own_calls--;
    or_sleep([&] { PyEval_RestoreThread(state); });
}

void wait_for_calls_at_exit() {
    pthread_atfork(nullptr, nullptr, [] { calls = own_calls; });
    Py_AtExit([] {
        for (int waited = 0; calls > own_calls && waited < most_milliseconds_at_exit; waited++)
            usleep(1000);
    });
}
