/* Compiled kernels, kept between runs under the user's cache folder. Whatever goes wrong with that
 * folder costs only time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *data;
    size_t size;
} fy_bytes;

/* Goes on from an earlier hash, or from 0. It finds accidents, not forgeries. */
uint64_t fy_hash(uint64_t hash, const void *data, size_t size);

/* If it gives true, the value's data is for free(). */
bool fy_read_cached(const char *key, fy_bytes *value);
void fy_write_cached(const char *key, fy_bytes value);
