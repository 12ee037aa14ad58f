/* Memory for the steps of one verb. It is valid for the work that is queued between the calls. */
#pragma once

#include "backend/table.h"
#include "system/shortage.h"

static inline ferry_status fy_allocate_scratch(fy_queue queue, int64_t bytes, char **memory) {
    return FY_RECLAIMING(fy_backend_of(queue.place)->allocate_scratch(queue, bytes, memory));
}

/* The memory may be null. */
static inline void fy_free_scratch(fy_queue queue, char *memory) {
    fy_backend_of(queue.place)->free_scratch(queue, memory);
}
