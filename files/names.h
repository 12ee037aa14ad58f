/* What a file's name says. */
#pragma once

#include <string.h>

#include "form.h"

static inline bool is_standard(const char *name) { return strcmp(name, "-") == 0; }

static inline bool has_extension(const char *name, const char *extension) {
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

/* 0 where it says nothing. */
static inline file_format format_of_name(const char *name) {
    if (has_extension(name, "npy")) return NPY;
    if (has_extension(name, "mat")) return MAT;
    return has_extension(name, "raw") || has_extension(name, "bin") || has_extension(name, "dat")
               ? RAW
               : 0;
}
