/* A bounded cache of an FFT library's plans. A plan leaves the cache while a thread uses it. */
#pragma once

#include "plan/fft.h"

enum { FY_CACHED_PLANS = 64 };

/* What a library plans: `count` signals of length n, as in fy_sweep. On each side, the signals lie
 * one after another or are interleaved. Keys are compared as bytes, so there is no padding. */
typedef struct {
    int64_t n, count, slower[FY_SLOWER_AXES];
    ferry_fft_kind kind;
    ferry_dtype complex_type;
    ferry_place place;
    int16_t is_interleaved[2];
} fy_fft_key;

typedef struct {
    fy_fft_key key;
    void *plan;
} fy_cached_plan;

typedef struct {
    int count;
    fy_cached_plan entry[FY_CACHED_PLANS]; /* oldest first */
} fy_fft_cache;

/* Null if there is none. */
void *fy_take_plan(fy_fft_cache *cache, const fy_fft_key *key);

/* Returns the entry that made room, whose plan is null or for the caller to destroy. */
fy_cached_plan fy_keep_plan(fy_fft_cache *cache, const fy_fft_key *key, void *plan);
