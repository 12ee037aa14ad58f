#include "ops/staging.h"

#include "view/environment.h"
#include "view/lock.h"

enum { LEAST_LIMIT_MIB = 4, DEFAULT_LIMIT_MIB = 128, MOST_LIMIT_MIB = 1 << 20 };
enum { MOST_IDLE_LANES = 64 };

/* An idle block holds the link to the next. */
typedef struct idle_block {
    struct idle_block *next;
} idle_block;

static idle_block *idle_blocks;
static int64_t existing_blocks, limit_bytes;
static pthread_cond_t block_returned = PTHREAD_COND_INITIALIZER;

static struct {
    int count;
    ferry_stream stream[MOST_IDLE_LANES];
} idle_lanes[FY_MAX_GPUS];

static void lock_and_forget_what_was_reset(void) {
    static uint32_t known_resets;
    fy_lock(FY_LOCK_STAGING);
    uint32_t resets = fy_gpu.resets(FERRY_PINNED);
    if (resets == known_resets) return;
    known_resets = resets;
    idle_blocks = NULL;
    existing_blocks = 0;
    for (int gpu = 0; gpu < FY_MAX_GPUS; gpu++) idle_lanes[gpu].count = 0;
}

static int64_t most_blocks(void) {
    if (limit_bytes == 0)
        limit_bytes = FY_MIB * fy_setting("FERRY_STAGING_MIB", LEAST_LIMIT_MIB, MOST_LIMIT_MIB,
                                          DEFAULT_LIMIT_MIB);
    return limit_bytes / fy_gpu.block_bytes;
}

static char *pop_idle_block(void) {
    idle_block *block = idle_blocks;
    if (block) idle_blocks = block->next;
    return (char *)block;
}

static void release_surplus(void) {
    for (;;) {
        lock_and_forget_what_was_reset();
        char *block = existing_blocks > most_blocks() ? pop_idle_block() : NULL;
        if (block) existing_blocks--;
        pthread_cond_broadcast(&block_returned);
        fy_unlock(FY_LOCK_STAGING);
        if (!block) return;
        fy_gpu.local.release(FERRY_PINNED, block);
    }
}

ferry_status fy_take_blocks(char **blocks, int wanted, int *taken) {
    lock_and_forget_what_was_reset();
    while (!idle_blocks && existing_blocks >= most_blocks())
        fy_sleep_on(&block_returned, FY_LOCK_STAGING);
    for (*taken = 0; *taken < wanted && idle_blocks; ++*taken) blocks[*taken] = pop_idle_block();
    int64_t reserved = fy_clamp(most_blocks() - existing_blocks, 0, wanted - *taken);
    existing_blocks += reserved;
    fy_unlock(FY_LOCK_STAGING);

    /* Pinning is slow, so it happens outside the lock. */
    for (; reserved > 0; reserved--, ++*taken) {
        ferry_status status =
            fy_gpu.local.allocate(FERRY_PINNED, fy_gpu.block_bytes, &blocks[*taken]);
        if (status == FERRY_OK) continue;
        fy_lock(FY_LOCK_STAGING);
        existing_blocks -= reserved;
        pthread_cond_broadcast(&block_returned);
        fy_unlock(FY_LOCK_STAGING);
        return *taken > 0 ? FERRY_OK : status;
    }
    return FERRY_OK;
}

void fy_return_blocks(char *const *blocks, int count) {
    fy_lock(FY_LOCK_STAGING);
    for (int i = count - 1; i >= 0; i--) {
        idle_block *block = (idle_block *)blocks[i];
        block->next = idle_blocks;
        idle_blocks = block;
    }
    fy_unlock(FY_LOCK_STAGING);
    release_surplus();
}

ferry_status fy_take_lane(fy_queue *lane) {
    int gpu = fy_gpu_number(lane->place);
    lock_and_forget_what_was_reset();
    lane->stream = idle_lanes[gpu].count ? idle_lanes[gpu].stream[--idle_lanes[gpu].count] : NULL;
    fy_unlock(FY_LOCK_STAGING);
    return lane->stream ? FERRY_OK : fy_gpu.open_stream(lane);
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
