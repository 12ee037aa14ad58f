#include "view/error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_message[FY_MESSAGE_BYTES];
/* Every thread-local starts as zero: an initial value would take a page from each thread's stack.
 */
static _Thread_local const char *current_call;

const char *ferry_error(void) { return last_message; }

ferry_status ferry_fail(ferry_status status, const char *message) {
    /* The message may be, or be part of, the last one. */
    char copy[FY_MESSAGE_BYTES];
    snprintf(copy, sizeof copy, "%s", message ? message : "");
    fy_restore_error(copy);
    return status;
}

void fy_name_call(const char *function) { current_call = function; }

const char *fy_call_name(void) { return current_call ? current_call : "ferry"; }

void fy_set_error(const char *format, ...) {
    int prefix = snprintf(last_message, sizeof last_message, "%s: ", fy_call_name());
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

void fy_record_failure(fy_failure *first, ferry_status status) {
    if (status == FERRY_OK || first->status != FERRY_OK) return;
    first->status = status;
    snprintf(first->message, sizeof first->message, "%s", last_message);
}

ferry_status fy_report_failure(const fy_failure *failure) {
    if (failure->status != FERRY_OK) fy_restore_error(failure->message);
    return failure->status;
}

void fy_begin_callback(fy_callback *callback) {
    callback->call = current_call;
    snprintf(callback->last_message, sizeof callback->last_message, "%s", last_message);
    *last_message = '\0';
}

ferry_status fy_end_callback(const fy_callback *callback, const char *who, ferry_status status) {
    current_call = callback->call;
    if (status == FERRY_OK) fy_restore_error(callback->last_message);
    if (status != FERRY_OK && !*last_message) fy_set_error("%s returned status %d", who, status);
    return status;
}
