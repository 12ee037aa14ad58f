#include "system/shortage.h"

#include <stdlib.h>

static void (*reclaim)(void);

void fy_set_reclaimer(void (*reclaimer)(void)) { reclaim = reclaimer; }

void fy_reclaim(void) { reclaim(); }

void *fy_calloc(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (memory) return memory;
    fy_reclaim();
    return calloc(1, bytes);
}
