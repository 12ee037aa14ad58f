/* The pinned blocks and streams that rings share. Both are made when first needed, and kept. */
#pragma once

#include "backend/table.h"

typedef struct fy_staging_block {
    char *memory;    /* fy_gpu.limits.block_bytes of it */
    ferry_place gpu; /* that pinned it */
    uint32_t resets;
    struct fy_staging_block *next_idle;
} fy_staging_block;

/* Takes from 1 to `wanted` blocks, and waits if the limit allows none. `gpu` pins any new ones. */
ferry_status fy_take_blocks(ferry_place gpu, fy_staging_block **blocks, int wanted, int *taken);

/* The first of these is the first to be taken again. */
void fy_return_blocks(fy_staging_block *const *blocks, int count);

/* `lane->place` says on which GPU. A lane is returned idle. */
ferry_status fy_take_lane(fy_queue *lane);
void fy_return_lane(fy_queue lane);
