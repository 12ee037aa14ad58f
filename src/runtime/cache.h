/* The allocation cache. It keeps the memory of freed arrays for new ones, since cudaMalloc and
 * cudaFree take hundreds of microseconds, and new host pages must be faulted in. */
#pragma once

#include "backend/table.h"

/* One allocation of a back end's. */
typedef struct fy_segment {
    char *memory;
    int64_t bytes;
    ferry_place place;
    ferry_place gpu; /* whose reset destroys it, or 0 */
    uint32_t resets; /* that GPU's count so far */

    /* The rest is the cache's own. */
    enum { FY_IDLE, FY_BUSY_UNTIL_EVENT, FY_BUSY_ON_ANY_STREAM } state;
    fy_event event;
    struct fy_segment *older;
} fy_segment;

/* At least `bytes` that no queued work uses. `gpu` pins them if the place is FERRY_PINNED. */
ferry_status fy_take_segment(ferry_place place, ferry_place gpu, int64_t bytes,
                             fy_segment **segment);

/* The same for a verb's working memory. Under a memory limit, what earlier verbs have left in the
 * cache does not add to this one's peak. */
ferry_status fy_take_working_segment(ferry_place place, int64_t bytes, fy_segment **segment);

/* Waits for all work that might use the memory. */
void fy_return_segment(fy_segment *segment);

/* Does not wait. The memory's last use is ordered on the stream, or if that is null, on any. */
void fy_return_segment_after(fy_segment *segment, ferry_stream stream);

/* The memory that the place has free, or that the cache would give back. */
int64_t fy_free_bytes(ferry_place place);
