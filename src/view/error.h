/* Failure messages: the thread's last one, and those that failed views carry. */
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

/* A view that carries `status` and this thread's last message. */
ferry_view fy_failed_view(ferry_status status);

/* Makes a failed view's message this thread's last one, and returns its status. */
ferry_status fy_replay_failure(const ferry_view *view, const char *name);
