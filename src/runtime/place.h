/* From the places that callers name to those that exist. */
#pragma once

#include "backend/table.h"

/* Decides FERRY_AUTO, turns FERRY_PINNED into FERRY_HOST on the CPU, and refuses a GPU that
 * is not there. */
ferry_status fy_resolve_place(ferry_place *place);

/* The current GPU, or the next after it for which this build has kernels. */
ferry_status fy_find_usable_gpu(ferry_place *place);

/* The GPU for work that names none, such as pinning memory. CUDA must have been started. */
ferry_place fy_nearest_gpu(void);
