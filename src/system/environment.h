/* Settings from the environment. */
#pragma once

#include <stdlib.h>

#include "view/numbers.h"

/* A whole number, brought within its limits. These settings affect only speed, so any other text
 * counts as unset, as does 0 where the least is more. */
static inline int64_t fy_setting(const char *name, int64_t low, int64_t high, int64_t fallback) {
    const char *text = getenv(name);
    if (!text || !*text) return fallback;
    char *end = NULL;
    const int64_t value = strtoll(text, &end, 10);
    return value >= fy_min(low, 1) && *end == '\0' ? fy_clamp(value, low, high) : fallback;
}
