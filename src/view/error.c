#include "view/error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_message[FY_MESSAGE_BYTES];
static _Thread_local const char *current_call = "ferry";

const char *ferry_error(void) { return last_message; }

ferry_status ferry_fail(ferry_status status, const char *message) {
    /* The message may be, or be part of, the last one. */
    char copy[FY_MESSAGE_BYTES];
    snprintf(copy, sizeof copy, "%s", message ? message : "");
    fy_restore_error(copy);
    return status;
}

void fy_name_call(const char *function) { current_call = function; }

void fy_set_error(const char *format, ...) {
    int prefix = snprintf(last_message, sizeof last_message, "%s: ", current_call);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_message + prefix, sizeof last_message - (size_t)prefix, format, arguments);
    va_end(arguments);
    /* A message stays one line, whatever text of the user's it quotes. */
    for (char *at = last_message; *at; at++)
        if ((unsigned char)*at < ' ') *at = ' ';
}

void fy_restore_error(const char *message) {
    snprintf(last_message, sizeof last_message, "%s", message);
}
