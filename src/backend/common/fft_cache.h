/* A bounded cache of an FFT library's plans. A plan leaves the cache while a thread uses it. */
#pragma once

#include "plan/fft.h"

enum { FY_CACHED_PLANS = 64 };

typedef struct {
    fy_fft_pass key;
    void *plan;
} fy_cached_plan;

typedef struct {
    int count;
    fy_cached_plan entry[FY_CACHED_PLANS]; /* oldest first */
} fy_fft_cache;

/* Null if there is none. */
void *fy_take_plan(fy_fft_cache *cache, const fy_fft_pass *key);

/* Returns the entry that made room, whose plan is null or for the caller to destroy. */
fy_cached_plan fy_keep_plan(fy_fft_cache *cache, const fy_fft_pass *key, void *plan);
