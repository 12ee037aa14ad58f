/* Loading a source's block with its halo. */
#pragma once

#include "blocks/job.h"
#include "transfer/stored.h"

typedef struct {
    const fy_block_call *call;
    fy_queue queue;
    const fy_box_buffer *buffer;
    char *seams; /* the plan's seam_bytes of host memory */
} fy_loader;

/* Queues the copies into `into`, which has the shape of the array's region. Where there are seams,
 * all blocks must be loaded in order, and each before it is overwritten. */
ferry_status fy_load_block(const fy_loader *loader, int array, const fy_region *block,
                           const ferry_view *into);
