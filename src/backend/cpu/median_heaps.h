/* The running median of a long window, in a time that grows with the logarithm of its length. */
#pragma once

#include <stdint.h>

int64_t fy_median_heaps_bytes(int64_t taps);

/* Replaces each of `length` keys of `size` bytes by the median of the `taps` from it on. There are
 * at least two taps. */
void fy_slide_median_heaps(char *row, int64_t size, int64_t length, int64_t taps, char *room);
