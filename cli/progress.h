/* A bar with the rate and the time left, on standard error. */
#pragma once

#include <stdint.h>

double seconds_now(void);

/* In bytes of input. A negative total is unknown. */
void progress_show(int64_t done, int64_t total, double start_time);
void progress_clear(void);
