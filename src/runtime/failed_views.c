#include "runtime/failed_views.h"

#include <stdio.h>

#include "system/lock.h"

/* A view is passed by value and never released, so it holds a ticket into this ring of recent
 * messages. */
enum { KEPT_MESSAGES = 1024 };
static char kept[KEPT_MESSAGES][FY_MESSAGE_BYTES];
static uint64_t last_ticket;

ferry_view fy_failed_view(ferry_status status) {
    ferry_view view = {.status = status};
    fy_lock(FY_LOCK_MESSAGES);
    view.private_ticket = ++last_ticket;
    snprintf(kept[last_ticket % KEPT_MESSAGES], FY_MESSAGE_BYTES, "%s", ferry_error());
    fy_unlock(FY_LOCK_MESSAGES);
    return view;
}

ferry_view ferry_failed_view(ferry_status status) {
    fy_name_call(__func__);
    return fy_failed_view(status ? status : FY_FAIL(FERRY_BAD_ARGUMENT, "status is FERRY_OK"));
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
