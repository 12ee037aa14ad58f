/* The command stops at its first error, with one line that names the cause. */
#pragma once

#include <err.h>
#include <ferry/ferry.h>

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

static inline void require(ferry_status status) {
    if (status != FERRY_OK) errx(EXIT_FAILED, "%s", ferry_error());
}
