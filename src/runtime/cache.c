#include "runtime/cache.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "runtime/allocations.h"
#include "runtime/limit.h"
#include "runtime/queue.h"
#include "system/environment.h"
#include "system/lock.h"
#include "system/shortage.h"

/* By default a place's cache holds an eighth of its memory, up to 2 GiB. */
enum { DEFAULT_SHARE = 8, MOST_DEFAULT_MIB = 2048, MOST_MIB = 1 << 30 };

/* A search walks every segment of a place, so their number is bounded. */
enum { MOST_SEGMENTS = 256 };

/* malloc caches anything smaller itself. */
enum { LEAST_HOST_BYTES = 128 * FY_KIB };

/* A loop that runs ahead of its stream gets this many segments of a size, and then waits. */
enum { MOST_BUSY_SEGMENTS = 4 };

typedef struct {
    fy_segment *newest;
    int64_t bytes;
    int count;
    _Atomic bool knows_limit;
    _Atomic int64_t limit;
} place_cache;

static place_cache host_cache, pinned_cache, gpu_caches[FY_MAX_GPUS];

/* Threads that have taken segments out of the cache, and have not yet released them. */
static int evictions;
static pthread_cond_t eviction_ended = PTHREAD_COND_INITIALIZER;

static place_cache *cache_of(ferry_place place) {
    if (fy_is_gpu(place)) return &gpu_caches[fy_gpu_number(place)];
    return place == FERRY_PINNED ? &pinned_cache : &host_cache;
}

static int64_t limit_of(ferry_place place) {
    place_cache *cache = cache_of(place);
    if (cache->knows_limit) return cache->limit;
    const int64_t mib = fy_setting("FERRY_CACHE_MIB", 0, MOST_MIB, -1);
    cache->limit = mib >= 0 ? mib * FY_MIB
                            : fy_min(fy_backend_of(place)->capacity(place) / DEFAULT_SHARE,
                                     (int64_t)MOST_DEFAULT_MIB * FY_MIB);
    cache->knows_limit = true;
    return cache->limit;
}

/* In a GPU's reset, or to a forked child. */
static bool is_lost(const fy_segment *segment) {
    return segment->gpu && (!fy_gpu.is_started() || fy_was_reset(segment->gpu, segment->resets));
}

/* The back end waits for any work that still uses the memory. */
static void release(fy_segment *segment) {
    if (!is_lost(segment)) {
        if (segment->event) fy_gpu.destroy_event(segment->gpu, segment->event);
        if (segment->place == FERRY_PINNED)
            fy_gpu.unpin(segment->gpu, segment->memory);
        else
            fy_backend_of(segment->place)->release(segment->place, segment->memory);
    }
    free(segment);
}

static fy_segment *unlink_segment(place_cache *cache, fy_segment **link) {
    fy_segment *segment = *link;
    *link = segment->older;
    cache->bytes -= segment->bytes;
    cache->count--;
    return segment;
}

/* Releases the oldest segments until at most `bytes` are left, and ends the caller's lock. */
static void evict_and_unlock(place_cache *cache, int64_t bytes) {
    fy_segment *evicted = NULL;
    if (cache->bytes > bytes || cache->count > MOST_SEGMENTS) {
        fy_segment **link = &cache->newest;
        for (cache->bytes = cache->count = 0;
             *link && cache->bytes + (*link)->bytes <= bytes && cache->count < MOST_SEGMENTS;
             link = &(*link)->older) {
            cache->bytes += (*link)->bytes;
            cache->count++;
        }
        evicted = *link;
        *link = NULL;
    }
    evictions += evicted != NULL;
    fy_unlock(FY_LOCK_CACHE);
    if (!evicted) return;
    for (fy_segment *older; evicted; evicted = older) {
        older = evicted->older;
        release(evicted);
    }
    fy_lock(FY_LOCK_CACHE);
    if (--evictions == 0) pthread_cond_broadcast(&eviction_ended);
    fy_unlock(FY_LOCK_CACHE);
}

static void evict(ferry_place place, int64_t bytes_left) {
    fy_lock(FY_LOCK_CACHE);
    evict_and_unlock(cache_of(place), bytes_left);
}

static bool is_cacheable(ferry_place place, int64_t bytes) {
    return (place != FERRY_HOST || bytes >= LEAST_HOST_BYTES) && bytes <= limit_of(place);
}

/* A segment may exceed the request by an eighth, or by the 512 bytes that cudaMalloc rounds to. */
static bool fits(const fy_segment *segment, ferry_place gpu, int64_t bytes) {
    return segment->gpu == gpu && segment->bytes >= bytes &&
           segment->bytes - bytes <= fy_max(bytes / 8, 512);
}

/* An idle segment, else a busy one if that is better than a new one, else null. */
static fy_segment *find(ferry_place place, ferry_place gpu, int64_t bytes) {
    place_cache *cache = cache_of(place);
    fy_segment **oldest_busy = NULL;
    int busy = 0;
    for (fy_segment **link = &cache->newest; *link; link = &(*link)->older) {
        fy_segment *segment = *link;
        if (!fits(segment, gpu, bytes)) continue;
        if (is_lost(segment)) return unlink_segment(cache, link);
        if (segment->state == FY_BUSY_UNTIL_EVENT && fy_gpu.is_reached(gpu, segment->event))
            segment->state = FY_IDLE;
        if (segment->state == FY_IDLE) return unlink_segment(cache, link);
        oldest_busy = link;
        busy++;
    }
    if (!oldest_busy) return NULL;
    const bool should_wait = (*oldest_busy)->state == FY_BUSY_ON_ANY_STREAM ||
                             busy >= MOST_BUSY_SEGMENTS || cache->bytes + bytes > cache->limit;
    return should_wait ? unlink_segment(cache, oldest_busy) : NULL;
}

/* Any GPU may be using pinned memory. */
static ferry_status wait_for_users(const fy_segment *segment) {
    if (segment->state == FY_IDLE) return FERRY_OK;
    if (segment->state == FY_BUSY_UNTIL_EVENT)
        return fy_gpu.wait_for_event(segment->gpu, segment->event);
    return fy_wait_for_place(segment->place);
}

static ferry_status allocate(fy_segment *segment) {
    if (segment->place == FERRY_PINNED)
        return fy_gpu.pin(segment->gpu, segment->bytes, &segment->memory);
    return fy_backend_of(segment->place)
        ->allocate(segment->place, segment->bytes, &segment->memory);
}

static ferry_status create(ferry_place place, ferry_place gpu, int64_t bytes, fy_segment **made) {
    /* Linux kills a process that runs out of memory, so on the host, room is made beforehand. */
    if (place == FERRY_HOST && bytes >= LEAST_HOST_BYTES) evict(place, limit_of(place) - bytes);
    fy_segment *segment = fy_calloc(sizeof *segment);
    if (!segment) return FY_FAIL(FERRY_NO_MEMORY, "no memory to record an allocation");
    *segment = (fy_segment){.bytes = bytes, .place = place, .gpu = gpu};
    const ferry_status status = FY_RECLAIMING(allocate(segment));
    if (status != FERRY_OK) {
        free(segment);
        return status;
    }
    segment->resets = gpu ? fy_gpu.resets(gpu) : 0;
    *made = segment;
    return FERRY_OK;
}

/* If no segment fits, the cache is first cut down to `most_kept` bytes. */
static ferry_status take(ferry_place place, ferry_place gpu, int64_t bytes, int64_t most_kept,
                         fy_segment **taken) {
    if (place != FERRY_PINNED) gpu = fy_is_gpu(place) ? place : 0;
    while (is_cacheable(place, bytes)) {
        fy_lock(FY_LOCK_CACHE);
        fy_segment *segment = find(place, gpu, bytes);
        fy_unlock(FY_LOCK_CACHE);
        if (!segment) break;
        if (!is_lost(segment) && wait_for_users(segment) == FERRY_OK) {
            *taken = segment;
            return FERRY_OK;
        }
        release(segment);
    }
    if (most_kept < FY_MAX_BYTES) evict(place, most_kept);
    return create(place, gpu, bytes, taken);
}

ferry_status fy_take_segment(ferry_place place, ferry_place gpu, int64_t bytes,
                             fy_segment **taken) {
    return take(place, gpu, bytes, FY_MAX_BYTES, taken);
}

ferry_status fy_take_working_segment(ferry_place place, int64_t bytes, fy_segment **taken) {
    const ferry_place gpu = place == FERRY_PINNED ? fy_nearest_gpu() : 0;
    return take(place, gpu, bytes, fy_has_memory_limit() ? 0 : FY_MAX_BYTES, taken);
}

static void keep(fy_segment *segment) {
    place_cache *cache = cache_of(segment->place);
    fy_lock(FY_LOCK_CACHE);
    segment->older = cache->newest;
    cache->newest = segment;
    cache->bytes += segment->bytes;
    cache->count++;
    evict_and_unlock(cache, cache->limit);
}

static bool is_worth_keeping(const fy_segment *segment) {
    return !is_lost(segment) && is_cacheable(segment->place, segment->bytes);
}

void fy_return_segment(fy_segment *segment) {
    segment->state = FY_IDLE;
    const bool may_keep =
        is_worth_keeping(segment) && fy_wait_for_place(segment->place) == FERRY_OK;
    (may_keep ? keep : release)(segment);
}

/* False if no event of the segment's GPU can follow the stream. */
static bool record_last_use(fy_segment *segment, ferry_stream stream) {
    fy_queue queue = {FERRY_AUTO, stream};
    if (!stream || fy_gpu.stream_place(stream, &queue.place) != FERRY_OK) return false;
    if (queue.place == FERRY_AUTO)
        queue.place = fy_is_gpu(segment->place) ? segment->place : fy_nearest_gpu();
    /* No later wait would cover a stream of the program's own context. */
    if (fy_gpu.is_foreign(queue)) {
        fy_leave_foreign_context(&queue);
        return false;
    }
    return queue.place == segment->gpu && fy_gpu.record_event(queue, &segment->event);
}

void fy_return_segment_after(fy_segment *segment, ferry_stream stream) {
    if (!segment->gpu || !is_worth_keeping(segment)) {
        fy_return_segment(segment);
        return;
    }
    segment->state = record_last_use(segment, stream) ? FY_BUSY_UNTIL_EVENT : FY_BUSY_ON_ANY_STREAM;
    keep(segment);
}

int64_t fy_free_bytes(ferry_place place) {
    fy_lock(FY_LOCK_CACHE);
    const int64_t cached = cache_of(place)->bytes;
    fy_unlock(FY_LOCK_CACHE);
    return fy_backend_of(place)->free_bytes(place) + cached;
}

static void empty_caches(void) {
    evict(FERRY_HOST, 0);
    evict(FERRY_PINNED, 0);
    for (int n = 0; n < FY_MAX_GPUS; n++) evict(FERRY_GPU(n), 0);
    if (fy_gpu.is_started()) fy_gpu.trim_scratch();
    fy_lock(FY_LOCK_CACHE);
    while (evictions > 0) fy_sleep_on(&eviction_ended, FY_LOCK_CACHE);
    fy_unlock(FY_LOCK_CACHE);
}

void ferry_free_cached(void) {
    fy_name_call(__func__);
    empty_caches();
    host_cache.knows_limit = pinned_cache.knows_limit = false;
    for (int n = 0; n < FY_MAX_GPUS; n++) gpu_caches[n].knows_limit = false;
}

static void forget_parents_evictions(void) {
    evictions = 0;
    eviction_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

__attribute__((constructor)) static void start_cache(void) {
    fy_set_reclaimer(empty_caches);
    pthread_atfork(NULL, NULL, forget_parents_evictions);
}
