/* The pinned blocks and streams that rings share. Both are made when first needed, and kept. */
#pragma once

#include "backend.h"

/* Takes from 1 to `wanted` blocks of fy_gpu.block_bytes, and waits if the limit allows none. */
ferry_status fy_take_blocks(char **blocks, int wanted, int *taken);

/* The first of these is the first to be taken again. */
void fy_return_blocks(char *const *blocks, int count);

/* `lane->place` says on which GPU. A lane is returned idle. */
ferry_status fy_take_lane(fy_queue *lane);
void fy_return_lane(fy_queue lane);
