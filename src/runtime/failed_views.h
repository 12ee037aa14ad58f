/* A call that cannot make its view returns a failed one, which carries the message to the next. */
#pragma once

#include "view/view.h"

/* A view that carries `status` and this thread's last message. */
ferry_view fy_failed_view(ferry_status status);

/* Makes a failed view's message this thread's last one, and returns its status. */
ferry_status fy_replay_failure(const ferry_view *view, const char *name);

static inline ferry_view fy_finish_view(const ferry_view *view, ferry_status status) {
    return status == FERRY_OK ? *view : fy_failed_view(status);
}
