#include "runtime/staging.h"

#include <stdlib.h>

#include "system/environment.h"
#include "system/lock.h"
#include "system/shortage.h"

/* The least is one staging buffer, and the default serves two large downloads at once. */
enum { LEAST_LIMIT_MIB = 4, DEFAULT_LIMIT_MIB = 128, MOST_LIMIT_MIB = 1 << 20 };

/* Enough for 16 rings at once. */
enum { MOST_IDLE_STREAMS = 64 };

static fy_staging_buffer *idle_buffers;
static int64_t existing_buffers, limit_bytes;
static pthread_cond_t buffer_returned = PTHREAD_COND_INITIALIZER;

static struct {
    int count;
    uint32_t resets;
    ferry_stream stream[MOST_IDLE_STREAMS];
} idle_streams[FY_MAX_GPUS];

static int64_t most_buffers(void) {
    if (limit_bytes == 0)
        limit_bytes = FY_MIB * fy_setting("FERRY_STAGING_MIB", LEAST_LIMIT_MIB, MOST_LIMIT_MIB,
                                          DEFAULT_LIMIT_MIB);
    return limit_bytes / fy_gpu.limits.staging_bytes;
}

/* Drops any buffers that a reset has destroyed. Null if none is left. */
static fy_staging_buffer *pop_idle_buffer(void) {
    while (idle_buffers) {
        fy_staging_buffer *buffer = idle_buffers;
        idle_buffers = buffer->next_idle;
        if (buffer->resets == fy_gpu.resets(buffer->gpu)) return buffer;
        existing_buffers--;
        free(buffer);
    }
    return NULL;
}

static void release_surplus(void) {
    for (;;) {
        fy_lock(FY_LOCK_STAGING);
        fy_staging_buffer *buffer = existing_buffers > most_buffers() ? pop_idle_buffer() : NULL;
        if (buffer) existing_buffers--;
        pthread_cond_broadcast(&buffer_returned);
        fy_unlock(FY_LOCK_STAGING);
        if (!buffer) return;
        fy_gpu.unpin(buffer->gpu, buffer->memory);
        free(buffer);
    }
}

static ferry_status create_buffer(ferry_place gpu, fy_staging_buffer **buffer) {
    char *memory = NULL;
    FY_TRY(FY_RECLAIMING(fy_gpu.pin(gpu, fy_gpu.limits.staging_bytes, &memory)));
    *buffer = fy_calloc(sizeof **buffer);
    if (*buffer) {
        **buffer = (fy_staging_buffer){memory, gpu, fy_gpu.resets(gpu), NULL};
        return FERRY_OK;
    }
    fy_gpu.unpin(gpu, memory);
    return FY_FAIL(FERRY_NO_MEMORY, "no memory to record a staging buffer");
}

ferry_status fy_take_staging(ferry_place gpu, fy_staging_buffer **buffers, int wanted, int *taken) {
    fy_lock(FY_LOCK_STAGING);
    while (!idle_buffers && existing_buffers >= most_buffers())
        fy_sleep_on(&buffer_returned, FY_LOCK_STAGING);
    for (*taken = 0; *taken < wanted && (buffers[*taken] = pop_idle_buffer());) ++*taken;
    /* The limit may have fallen below the number in use, with all the idle ones lost. */
    int64_t reserved = fy_clamp(most_buffers() - existing_buffers, *taken == 0, wanted - *taken);
    existing_buffers += reserved;
    fy_unlock(FY_LOCK_STAGING);

    /* Pinning is slow, so it happens outside the lock. */
    for (; reserved > 0; reserved--, ++*taken) {
        ferry_status status = create_buffer(gpu, &buffers[*taken]);
        if (status == FERRY_OK) continue;
        fy_lock(FY_LOCK_STAGING);
        existing_buffers -= reserved;
        pthread_cond_broadcast(&buffer_returned);
        fy_unlock(FY_LOCK_STAGING);
        return *taken > 0 ? FERRY_OK : status;
    }
    return FERRY_OK;
}

fy_staging_buffer *fy_take_spare_staging(ferry_place gpu) {
    static bool has_tried_to_create;
    fy_lock(FY_LOCK_STAGING);
    fy_staging_buffer *buffer = pop_idle_buffer();
    const bool creates = !buffer && existing_buffers == 0 && !has_tried_to_create;
    has_tried_to_create |= creates;
    fy_unlock(FY_LOCK_STAGING);
    if (creates) fy_take_staging(gpu, &buffer, 1, &(int){0});
    return buffer;
}

void fy_return_staging(fy_staging_buffer *const *buffers, int count) {
    fy_lock(FY_LOCK_STAGING);
    for (int i = count - 1; i >= 0; i--) {
        buffers[i]->next_idle = idle_buffers;
        idle_buffers = buffers[i];
    }
    fy_unlock(FY_LOCK_STAGING);
    release_surplus();
}

ferry_status fy_take_stream(fy_queue *queue) {
    int gpu = fy_gpu_number(queue->place);
    fy_lock(FY_LOCK_STAGING);
    const uint32_t resets = fy_gpu.resets(queue->place);
    if (idle_streams[gpu].resets != resets) idle_streams[gpu].count = 0;
    idle_streams[gpu].resets = resets;
    queue->stream =
        idle_streams[gpu].count ? idle_streams[gpu].stream[--idle_streams[gpu].count] : NULL;
    fy_unlock(FY_LOCK_STAGING);
    return queue->stream ? FERRY_OK : FY_RECLAIMING(fy_gpu.open_stream(queue));
}

void fy_return_stream(fy_queue queue) {
    int gpu = fy_gpu_number(queue.place);
    fy_lock(FY_LOCK_STAGING);
    bool has_room = idle_streams[gpu].count < MOST_IDLE_STREAMS;
    if (has_room) idle_streams[gpu].stream[idle_streams[gpu].count++] = queue.stream;
    fy_unlock(FY_LOCK_STAGING);
    if (!has_room) fy_gpu.close_stream(queue);
}

ferry_status ferry_set_staging_limit(size_t bytes) {
    fy_name_call(__func__);
    if (bytes != 0 && bytes < (size_t)LEAST_LIMIT_MIB * FY_MIB)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "bytes is %zu; the least is %d MiB", bytes,
                       LEAST_LIMIT_MIB);
    fy_lock(FY_LOCK_STAGING);
    limit_bytes = bytes > FY_MAX_BYTES ? FY_MAX_BYTES : (int64_t)bytes;
    /* A forked child does not have its parent's pinned memory. */
    bool has_buffers = fy_gpu.is_started();
    fy_unlock(FY_LOCK_STAGING);
    if (has_buffers) release_surplus();
    return FERRY_OK;
}
