/* A container may see all its host's CPUs, and yet have the time of only a few. */
#pragma once

#include <stdint.h>

/* The CPUs whose time this process's control groups allow, rounded up. INT64_MAX for no limit. */
int64_t fy_cpu_quota(void);
