/* A request for memory that fails is made again once the allocation cache has been emptied. */
#pragma once

#include <stddef.h>

#include "view/error.h"

/* The cache lies in a higher layer, and so names its function here. */
void fy_set_reclaimer(void (*reclaimer)(void));

/* Empties the cache, which may wait for the GPUs. The caller holds no lock from FY_LOCK_CACHE on.
 */
void fy_reclaim(void);

/* The status of `call`, which must leave nothing behind when it runs out of memory. */
#define FY_RECLAIMING(call)                                                                        \
    __extension__({                                                                                \
        const ferry_status first_try = (call);                                                     \
        first_try == FERRY_NO_MEMORY ? (fy_reclaim(), (call)) : first_try;                         \
    })

/* Zeroed memory, for free(). Null if there is none even after reclaiming. */
void *fy_calloc(size_t bytes);
