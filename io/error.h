/* Messages, and the macros that pass a failure up. */
#pragma once

#include <ferry/io.h>
#include <inttypes.h>
#include <stdbool.h>

__attribute__((format(printf, 1, 2))) void io_set_error(const char *format, ...);

/* The same, with errno's words after it. */
__attribute__((format(printf, 1, 2))) void io_set_system_error(const char *format, ...);

#define IO_REFUSE(status, ...) (io_set_error(__VA_ARGS__), (ferry_status)(status))
#define IO_FAIL(...) IO_REFUSE(FERRY_IO_FAILED, __VA_ARGS__)
#define IO_SYSTEM_FAIL(...) (io_set_system_error(__VA_ARGS__), (ferry_status)FERRY_IO_FAILED)
#define IO_NO_MEMORY(name) IO_REFUSE(FERRY_NO_MEMORY, "no memory for %s", name)
#define IO_CHANGED(name) IO_FAIL("%s was changed while it was being read", name)
#define IO_LACKS(name, library)                                                                    \
    IO_REFUSE(FERRY_UNSUPPORTED, "%s needs %s, which this build lacks; install it and rebuild",    \
              name, library)

#define IO_TRY(call)                                                                               \
    do {                                                                                           \
        ferry_status tried = (call);                                                               \
        if (tried != FERRY_OK) return tried;                                                       \
    } while (0)

/* The last message, without the name of the function that gave it. */
const char *io_cause(void);

/* How messages name the options that they suggest. The command has its own words for them. */
typedef struct {
    const char *name, *raw, *format;
} io_option_words;

extern io_option_words io_options;
