/* The command's one output file. It appears whole or not at all. Each function exits on failure. */
#pragma once

#include <stddef.h>

void output_open(const char *path);
void output_write(const void *data, size_t bytes);
void output_commit(void);
