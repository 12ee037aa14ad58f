/* The pinned buffers and streams that rings share. Both are made when first needed, and kept. */
#pragma once

#include "backend/table.h"

typedef struct fy_staging_buffer {
    char *memory;    /* fy_gpu.limits.staging_bytes of it */
    ferry_place gpu; /* that pinned it */
    uint32_t resets;
    struct fy_staging_buffer *next_idle;
} fy_staging_buffer;

/* Takes from 1 to `wanted` buffers, and waits if the limit allows none. `gpu` pins any new ones. */
ferry_status fy_take_staging(ferry_place gpu, fy_staging_buffer **buffers, int wanted, int *taken);

/* For a transfer that can do without: null if no buffer is idle. It pins only the very first. */
fy_staging_buffer *fy_take_spare_staging(ferry_place gpu);

/* The first of these is the first to be taken again. */
void fy_return_staging(fy_staging_buffer *const *buffers, int count);

/* `queue->place` says on which GPU. A stream is returned idle. */
ferry_status fy_take_stream(fy_queue *queue);
void fy_return_stream(fy_queue queue);
