#include "view/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include "system/lock.h"

static _Thread_local char last_message[FY_MESSAGE_BYTES];
static _Thread_local const char *current_call = "ferry";

/* A view is passed by value and never released, so it holds a ticket into this ring of recent
 * messages. */
enum { KEPT_MESSAGES = 1024 };
static char kept[KEPT_MESSAGES][FY_MESSAGE_BYTES];
static uint64_t last_ticket;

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

ferry_view fy_failed_view(ferry_status status) {
    ferry_view view = {.status = status};
    fy_lock(FY_LOCK_MESSAGES);
    view.private_ticket = ++last_ticket;
    snprintf(kept[last_ticket % KEPT_MESSAGES], FY_MESSAGE_BYTES, "%s", last_message);
    fy_unlock(FY_LOCK_MESSAGES);
    return view;
}

ferry_status fy_replay_failure(const ferry_view *view, const char *name) {
    uint64_t ticket = view->private_ticket;
    fy_lock(FY_LOCK_MESSAGES);
    bool is_kept = ticket != 0 && ticket <= last_ticket && last_ticket - ticket < KEPT_MESSAGES;
    if (is_kept) fy_restore_error(kept[ticket % KEPT_MESSAGES]);
    fy_unlock(FY_LOCK_MESSAGES);
    if (!is_kept)
        fy_set_error("%s comes from a call that failed with status %d", name, view->status);
    return view->status;
}
