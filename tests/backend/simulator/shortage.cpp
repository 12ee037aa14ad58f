// The linker sends the library's allocations and thread starts here, so that they can fail.
#include <cerrno>
#include <pthread.h>

#include "machine.hpp"

#define WRAP(result, name, parameters, arguments, failure)                                         \
    extern "C" result __real_##name parameters;                                                    \
    extern "C" result __wrap_##name parameters {                                                   \
        return sim::must_fail() ? (failure) : __real_##name arguments;                             \
    }

// NOLINTBEGIN(bugprone-reserved-identifier)
WRAP(void *, malloc, (size_t bytes), (bytes), nullptr)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), nullptr)
WRAP(void *, realloc, (void *old, size_t bytes), (old, bytes), nullptr)
WRAP(int, posix_memalign, (void **memory, size_t unit, size_t bytes), (memory, unit, bytes), ENOMEM)
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *how, void *(*run)(void *), void *with),
     (thread, how, run, with), EAGAIN)
// NOLINTEND(bugprone-reserved-identifier)
