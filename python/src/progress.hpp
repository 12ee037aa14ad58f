// Ctrl-C and ferry.progress, for a verb that works in blocks.
#pragma once

#include "memory.hpp"

// Takes the library's reports on this thread for as long as it lives.
class Progress {
  public:
    Progress();
    Progress(const Progress &) = delete;
    ~Progress();

    // Raises what made the verb fail: an exception of Python's own, if there was one.
    void check(ferry_status status, const Views &views) const;

  private:
    static int report(double done, void *user);

    bool is_outermost;
    std::exception_ptr raised;
};

// Returns the thread's last one. The caller keeps it alive until it is replaced; None is none.
nb::object swap_reporter(nb::handle reporter);
