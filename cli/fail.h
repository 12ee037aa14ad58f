/* The command stops at its first error, with one line that names the cause. */
#pragma once

#include <err.h>
#include <string.h>

#include "error.h"
#include "signals.h"

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

static inline void require(ferry_status status) {
    if (status == FERRY_OK) return;
    signals_wait_if_stopping();
    errx(EXIT_FAILED, "%s", io_cause());
}

static inline ferry_view required(ferry_view view) {
    require(view.status);
    return view;
}
