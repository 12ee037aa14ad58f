/* A container may see all its host's CPUs and memory, and yet be allowed only a part. */
#pragma once

#include <stdint.h>

/* The CPUs whose time this process's control groups allow, rounded up. INT64_MAX for no limit. */
int64_t fy_cpu_quota(void);

/* The bytes of physical memory that the process may use. */
int64_t fy_memory_quota(void);

/* Those of them that it could take now, counting the page cache as free. */
int64_t fy_available_memory(void);
