/* A .mat file as the output. One variable is written, and any others that OUT has are kept. Each
 * function exits on failure. */
#pragma once

#include "mat.h"

typedef struct {
    const char *name;
    char variable[64];
    mat_version version;
    mat_file *kept; /* OUT as it is now, if it has other variables */
} mat_sink;

/* Refuses what cannot be written, or cannot be kept. */
mat_sink mat_sink_plan(const char *name, const char *variable, const form *f);

/* Gives the offset of the values: in version 5, of the real and of the imaginary parts. */
void mat_sink_open(const mat_sink *m, const form *f, int64_t start[2]);
void mat_sink_close(const mat_sink *m, const form *f, const int64_t start[2]);
