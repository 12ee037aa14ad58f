#include "backend/common/fft_cache.h"

#include <string.h>

#include "system/lock.h"

static fy_cached_plan remove_entry(fy_fft_cache *cache, int at) {
    fy_cached_plan removed = cache->entry[at];
    cache->count--;
    memmove(&cache->entry[at], &cache->entry[at + 1], (size_t)(cache->count - at) * sizeof removed);
    return removed;
}

void *fy_take_plan(fy_fft_cache *cache, const fy_fft_key *key) {
    fy_lock(FY_LOCK_FFT_PLANS);
    int at = cache->count - 1;
    while (at >= 0 && memcmp(&cache->entry[at].key, key, sizeof *key) != 0) at--;
    void *plan = at >= 0 ? remove_entry(cache, at).plan : NULL;
    fy_unlock(FY_LOCK_FFT_PLANS);
    return plan;
}

fy_cached_plan fy_keep_plan(fy_fft_cache *cache, const fy_fft_key *key, void *plan) {
    fy_cached_plan evicted = {.plan = NULL};
    fy_lock(FY_LOCK_FFT_PLANS);
    if (cache->count == FY_CACHED_PLANS) evicted = remove_entry(cache, 0);
    cache->entry[cache->count++] = (fy_cached_plan){*key, plan};
    fy_unlock(FY_LOCK_FFT_PLANS);
    return evicted;
}
