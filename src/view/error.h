/* The thread's last failure message, and the macros that pass a failure up. */
#pragma once

#include <ferry/ferry.h>

enum { FY_MESSAGE_BYTES = 512 };

/* Names the public function that this thread's next messages start with. */
void fy_name_call(const char *function);

__attribute__((format(printf, 1, 2))) void fy_set_error(const char *format, ...);

/* Makes a complete message, from another call or thread, this thread's last one. */
void fy_restore_error(const char *message);

#define FY_FAIL(status, ...) (fy_set_error(__VA_ARGS__), (ferry_status)(status))

#define FY_TRY(call)                                                                               \
    do {                                                                                           \
        ferry_status tried = (call);                                                               \
        if (tried != FERRY_OK) return tried;                                                       \
    } while (0)

/* For clean-up that runs after a failure too. */
static inline ferry_status fy_first_failure(ferry_status first, ferry_status second) {
    return first != FERRY_OK ? first : second;
}
