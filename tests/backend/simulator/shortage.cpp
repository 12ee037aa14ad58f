// The linker sends the library's allocations and thread starts here, so that they can fail.
#include <atomic>
#include <cerrno>
#include <pthread.h>

#include "machine.hpp"

extern "C" {
#include "system/stack.h"
}

namespace {

// Once the system has reused the id of a joined thread, LeakSanitizer no longer scans the live
// thread that has it. So each thread's buffer is listed here until the thread ends, and no longer.
std::atomic<void *> live_buffers[1024];

// A thread_local's destructor would take an allocation, which would be lost in the same way.
void list_buffer(void *buffer) {
    static const pthread_key_t unlisted_at_exit = [] {
        pthread_key_t key = 0;
        pthread_key_create(
            &key, [](void *entry) { *static_cast<std::atomic<void *> *>(entry) = nullptr; });
        return key;
    }();
    for (std::atomic<void *> &entry : live_buffers)
        if (void *none = nullptr; entry.compare_exchange_strong(none, buffer)) {
            pthread_setspecific(unlisted_at_exit, &entry);
            return;
        }
}

} // namespace

#define WRAP(result, name, parameters, arguments, failure)                                         \
    extern "C" result __real_##name parameters;                                                    \
    extern "C" result __wrap_##name parameters {                                                   \
        return sim::must_fail() ? (failure) : __real_##name arguments;                             \
    }

// NOLINTBEGIN(bugprone-reserved-identifier)
WRAP(void *, malloc, (size_t bytes), (bytes), nullptr)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), nullptr)
WRAP(void *, realloc, (void *old, size_t bytes), (old, bytes), nullptr)
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *how, void *(*run)(void *), void *with),
     (thread, how, run, with), EAGAIN)

extern "C" int __real_posix_memalign(void **memory, size_t unit, size_t bytes);
extern "C" int __wrap_posix_memalign(void **memory, size_t unit, size_t bytes) {
    const int error = sim::must_fail() ? ENOMEM : __real_posix_memalign(memory, unit, bytes);
    // Arrays are aligned more widely.
    if (!error && bytes == FY_THREAD_BUFFER_BYTES && unit < 256) list_buffer(*memory);
    return error;
}
// NOLINTEND(bugprone-reserved-identifier)
