#include "runtime/staging.h"

#include <stdlib.h>

#include "system/environment.h"
#include "system/lock.h"
#include "system/shortage.h"

enum { LEAST_LIMIT_MIB = 4, DEFAULT_LIMIT_MIB = 128, MOST_LIMIT_MIB = 1 << 20 };
enum { MOST_IDLE_LANES = 64 };

static fy_staging_block *idle_blocks;
static int64_t existing_blocks, limit_bytes;
static pthread_cond_t block_returned = PTHREAD_COND_INITIALIZER;

static struct {
    int count;
    uint32_t resets;
    ferry_stream stream[MOST_IDLE_LANES];
} idle_lanes[FY_MAX_GPUS];

static int64_t most_blocks(void) {
    if (limit_bytes == 0)
        limit_bytes = FY_MIB * fy_setting("FERRY_STAGING_MIB", LEAST_LIMIT_MIB, MOST_LIMIT_MIB,
                                          DEFAULT_LIMIT_MIB);
    return limit_bytes / fy_gpu.limits.block_bytes;
}

/* Drops those that a reset has destroyed on the way. Null if none is left. */
static fy_staging_block *pop_idle_block(void) {
    while (idle_blocks) {
        fy_staging_block *block = idle_blocks;
        idle_blocks = block->next_idle;
        if (block->resets == fy_gpu.resets(block->gpu)) return block;
        existing_blocks--;
        free(block);
    }
    return NULL;
}

static void release_surplus(void) {
    for (;;) {
        fy_lock(FY_LOCK_STAGING);
        fy_staging_block *block = existing_blocks > most_blocks() ? pop_idle_block() : NULL;
        if (block) existing_blocks--;
        pthread_cond_broadcast(&block_returned);
        fy_unlock(FY_LOCK_STAGING);
        if (!block) return;
        fy_gpu.unpin(block->gpu, block->memory);
        free(block);
    }
}

static ferry_status create_block(ferry_place gpu, fy_staging_block **block) {
    char *memory = NULL;
    FY_TRY(FY_RECLAIMING(fy_gpu.pin(gpu, fy_gpu.limits.block_bytes, &memory)));
    *block = fy_calloc(sizeof **block);
    if (*block) {
        **block = (fy_staging_block){memory, gpu, fy_gpu.resets(gpu), NULL};
        return FERRY_OK;
    }
    fy_gpu.unpin(gpu, memory);
    return FY_FAIL(FERRY_NO_MEMORY, "no memory to record a staging block");
}

ferry_status fy_take_blocks(ferry_place gpu, fy_staging_block **blocks, int wanted, int *taken) {
    fy_lock(FY_LOCK_STAGING);
    while (!idle_blocks && existing_blocks >= most_blocks())
        fy_sleep_on(&block_returned, FY_LOCK_STAGING);
    for (*taken = 0; *taken < wanted && (blocks[*taken] = pop_idle_block());) ++*taken;
    /* The limit may have fallen below the number in use, with all the idle ones lost. */
    int64_t reserved = fy_clamp(most_blocks() - existing_blocks, *taken == 0, wanted - *taken);
    existing_blocks += reserved;
    fy_unlock(FY_LOCK_STAGING);

    /* Pinning is slow, so it happens outside the lock. */
    for (; reserved > 0; reserved--, ++*taken) {
        ferry_status status = create_block(gpu, &blocks[*taken]);
        if (status == FERRY_OK) continue;
        fy_lock(FY_LOCK_STAGING);
        existing_blocks -= reserved;
        pthread_cond_broadcast(&block_returned);
        fy_unlock(FY_LOCK_STAGING);
        return *taken > 0 ? FERRY_OK : status;
    }
    return FERRY_OK;
}

void fy_return_blocks(fy_staging_block *const *blocks, int count) {
    fy_lock(FY_LOCK_STAGING);
    for (int i = count - 1; i >= 0; i--) {
        blocks[i]->next_idle = idle_blocks;
        idle_blocks = blocks[i];
    }
    fy_unlock(FY_LOCK_STAGING);
    release_surplus();
}

ferry_status fy_take_lane(fy_queue *lane) {
    int gpu = fy_gpu_number(lane->place);
    fy_lock(FY_LOCK_STAGING);
    const uint32_t resets = fy_gpu.resets(lane->place);
    if (idle_lanes[gpu].resets != resets) idle_lanes[gpu].count = 0;
    idle_lanes[gpu].resets = resets;
    lane->stream = idle_lanes[gpu].count ? idle_lanes[gpu].stream[--idle_lanes[gpu].count] : NULL;
    fy_unlock(FY_LOCK_STAGING);
    return lane->stream ? FERRY_OK : FY_RECLAIMING(fy_gpu.open_stream(lane));
}

void fy_return_lane(fy_queue lane) {
    int gpu = fy_gpu_number(lane.place);
    fy_lock(FY_LOCK_STAGING);
    bool has_room = idle_lanes[gpu].count < MOST_IDLE_LANES;
    if (has_room) idle_lanes[gpu].stream[idle_lanes[gpu].count++] = lane.stream;
    fy_unlock(FY_LOCK_STAGING);
    if (!has_room) fy_gpu.close_stream(lane);
}

ferry_status ferry_set_staging_limit(size_t bytes) {
    fy_name_call(__func__);
    if (bytes != 0 && bytes < (size_t)LEAST_LIMIT_MIB * FY_MIB)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "bytes is %zu; the least is %d MiB", bytes,
                       LEAST_LIMIT_MIB);
    fy_lock(FY_LOCK_STAGING);
    limit_bytes = bytes > FY_MAX_BYTES ? FY_MAX_BYTES : (int64_t)bytes;
    /* A forked child does not have its parent's pinned memory. */
    bool has_blocks = fy_gpu.is_started();
    fy_unlock(FY_LOCK_STAGING);
    if (has_blocks) release_surplus();
    return FERRY_OK;
}
