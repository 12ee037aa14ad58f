// Letting go of the GIL, and taking it back while Python may be exiting.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>

[[noreturn]] void sleep_until_exit();

// As Python exits, it ends any daemon thread that asks for the GIL by unwinding its stack, which
// would abort in C++. Such a thread sleeps instead. `call` must own no Python object.
template <class Call>
auto or_sleep(Call call) {
    try {
        return call();
    } catch (const abi::__forced_unwind &) {
        sleep_until_exit();
    }
}

class GilReleased {
  public:
    GilReleased();
    GilReleased(const GilReleased &) = delete;
    ~GilReleased();

  private:
    PyThreadState *state;
};

class GilHeld {
  public:
    GilHeld() : state(or_sleep(PyGILState_Ensure)) {}
    GilHeld(const GilHeld &) = delete;
    ~GilHeld() { PyGILState_Release(state); }

  private:
    PyGILState_STATE state;
};

template <class Work>
auto without_gil(Work work) {
    const GilReleased released;
    return work();
}

// Makes the process wait for daemon threads to leave the library before CUDA is unloaded.
void wait_for_calls_at_exit();
