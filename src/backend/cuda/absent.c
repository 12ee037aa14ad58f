/* Stands in for CUDA in a build without it. With no GPU, no other entry is reached. */
#include "backend/table.h"

static ferry_status count_none(int *count) {
    *count = 0;
    return FY_FAIL(FERRY_NO_DEVICE, "no GPU: this build of Ferry was made without CUDA");
}

static bool is_started(void) { return false; }

static fy_location locate(const void *pointer) { return (fy_location){.place = FERRY_HOST}; }

static ferry_place locate_reserved(const void *pointer) { return FERRY_HOST; }

const fy_gpu_backend fy_gpu = {.count = count_none,
                               .is_started = is_started,
                               .locate = locate,
                               .locate_reserved = locate_reserved};
