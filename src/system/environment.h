/* Settings from the environment. */
#pragma once

#include <stdlib.h>

#include "view/numbers.h"

/* A whole number, brought within its limits. These settings affect only speed, so any other text
 * counts as unset. */
static inline int64_t fy_setting(const char *name, int64_t low, int64_t high, int64_t fallback) {
    const char *text = getenv(name);
    char *end = NULL;
    int64_t value = text ? strtoll(text, &end, 10) : 0;
    return value > 0 && *end == '\0' ? fy_clamp(value, low, high) : fallback;
}
