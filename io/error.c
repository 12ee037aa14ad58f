#include "error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define PREFIX "ferry_io: "

enum { MESSAGE_BYTES = 512 };

io_option_words io_options = {"the name option", "its shape and dtype", "the format option"};

static void set_error(const char *format, va_list arguments, const char *reason) {
    char message[MESSAGE_BYTES] = PREFIX;
    /* A long path must not push the reason out. */
    const size_t room = sizeof message - strlen(PREFIX) - (reason ? strlen(reason) + 2 : 0);
    vsnprintf(message + strlen(PREFIX), room, format, arguments);
    const size_t used = strlen(message);
    if (reason) snprintf(message + used, sizeof message - used, ": %s", reason);
    /* A message stays one line, whatever text of a file's it quotes. */
    for (char *at = message; *at; at++)
        if ((unsigned char)*at < ' ') *at = ' ';
    ferry_fail(FERRY_IO_FAILED, message);
}

void io_set_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_error(format, arguments, NULL);
    va_end(arguments);
}

void io_set_system_error(const char *format, ...) {
    const char *reason = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    set_error(format, arguments, reason);
    va_end(arguments);
}

const char *io_cause(void) {
    const char *colon = strstr(ferry_error(), ": ");
    return colon ? colon + 2 : ferry_error();
}
