/* The command's one output file. It appears whole or not at all. Each function exits on failure.
 * All the members of a team open and commit it together. */
#pragma once

#include "form.h"

/* Standard output, a pipe or a device is written directly, and only from start to end. */
bool is_stream(const char *path);

void output_open(const char *path);
void output_write(const void *data, int64_t bytes, int64_t offset);

/* `data` is dense, and its runs count from `base` in the file. */
void output_write_runs(const void *data, runs where, int64_t base);

/* Reads back what this rank or another has written. */
void output_read_runs(void *data, runs where, int64_t base);

/* Takes bytes of another file. */
void output_copy(int source, int64_t from, int64_t bytes, int64_t offset);

void output_commit(void);

/* The hidden file that takes the output's name at the commit. */
const char *output_draft(void);
