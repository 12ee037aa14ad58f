/* The thread's last failure message, and the macros that pass a failure up. */
#pragma once

#include <ferry/ferry.h>

enum { FY_MESSAGE_BYTES = 512 };

/* Names the public function that this thread's next messages start with. */
void fy_name_call(const char *function);
const char *fy_call_name(void);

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

/* The first failure of several steps, which may be reported later or by another thread. */
typedef struct {
    ferry_status status;
    char message[FY_MESSAGE_BYTES];
} fy_failure;

void fy_record_failure(fy_failure *first, ferry_status status);
ferry_status fy_report_failure(const fy_failure *failure);

/* What a callback's own calls to Ferry would overwrite. */
typedef struct {
    const char *call;
    char last_message[FY_MESSAGE_BYTES];
} fy_callback;

void fy_begin_callback(fy_callback *callback);

/* A callback that fails with no message gets one, in which `who` names it. */
ferry_status fy_end_callback(const fy_callback *callback, const char *who, ferry_status status);

/* The status of `call`, which runs the program's own code. */
#define FY_CALL_BACK(who, call)                                                                    \
    __extension__({                                                                                \
        fy_callback called;                                                                        \
        fy_begin_callback(&called);                                                                \
        fy_end_callback(&called, who, (call));                                                     \
    })
