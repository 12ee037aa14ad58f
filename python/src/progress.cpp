#include "progress.hpp"

#include <utility>

namespace {

thread_local PyObject *this_reporter;

// A verb that a block's function calls is a part of the outer one.
thread_local int open_verbs;

} // namespace

nb::object swap_reporter(nb::handle reporter) {
    PyObject *const last =
        std::exchange(this_reporter, reporter.is_none() ? nullptr : reporter.ptr());
    return last ? nb::borrow(last) : nb::none();
}

Progress::Progress() : is_outermost(open_verbs++ == 0) {
    if (is_outermost) ferry_set_progress(report, this);
}

Progress::~Progress() {
    open_verbs--;
    if (is_outermost) ferry_set_progress(nullptr, nullptr);
}

int Progress::report(double done, void *user) {
    const GilHeld gil;
    try {
        if (or_sleep(PyErr_CheckSignals) != 0) throw nb::python_error();
        if (this_reporter) or_sleep([&] { nb::handle{this_reporter}(done); });
        return 0;
    } catch (const std::exception &) { // it must not unwind through the library
        static_cast<Progress *>(user)->raised = std::current_exception();
        return 1;
    }
}

void Progress::check(ferry_status status, const Views &views) const {
    std::exception_ptr cause = raised;
    for (const View *view : views)
        if (view->memory->raised && status == FERRY_IO_FAILED && !raised)
            cause = std::exchange(view->memory->raised, nullptr);
        else
            view->memory->raised = nullptr;
    if (cause) std::rethrow_exception(cause);
    ::check(status);
}
