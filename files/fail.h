/* A program that reads files stops at its first error, with one line that names the cause. */
#pragma once

#include <err.h>
#include <ferry/ferry.h>
#include <inttypes.h>
#include <string.h>

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* The library's message, without the name of the function that users did not call. */
static inline const char *cause(void) {
    const char *colon = strstr(ferry_error(), ": ");
    return colon ? colon + 2 : ferry_error();
}

static inline void require(ferry_status status) {
    if (status != FERRY_OK) errx(EXIT_FAILED, "%s", cause());
}

static inline ferry_view required(ferry_view view) {
    require(view.status);
    return view;
}
