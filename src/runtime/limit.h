/* The limit on a verb's working memory, on each GPU and on the host. */
#pragma once

#include "view/view.h"

/* FY_MAX_BYTES where there is none. */
int64_t fy_memory_limit(void);

static inline bool fy_has_memory_limit(void) { return fy_memory_limit() < FY_MAX_BYTES; }

/* Fails if FERRY_MEMORY_MIB is the limit, and is not a number. */
ferry_status fy_check_memory_setting(void);

/* Refuses more than the limit. `what` names the memory in the message. */
ferry_status fy_check_memory_limit(int64_t bytes, const char *what);
