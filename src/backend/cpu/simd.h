/* Transposes, and writes that steer the caches, in AVX2 where the file is compiled for it. */
#pragma once

#include <string.h>

#include "plan/local.h"

#define FY_SPECIALISED static inline __attribute__((always_inline))

/* A SIMD tile is transposed in registers. Its rows are an AVX2 vector in the destination, and half
 * of one in the source, since AVX2 shuffles within halves. */
enum { FY_SIMD_DST_BYTES = 32, FY_SIMD_SRC_BYTES = 16 };

/* Moves a cache line from this core's cache to L3. It is only a hint, and never faults. */
static inline void fy_demote_line(uintptr_t address) {
#ifdef __x86_64__
    __asm__ volatile("cldemote (%0)" ::"r"(address));
#endif
}

#ifdef __AVX2__
#include <immintrin.h>

FY_SPECIALISED __m256i fy_interleave(__m256i a, __m256i b, int size, bool high) {
    switch (size) {
    case 1: return high ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
    case 2: return high ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
    case 4: return high ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
    default: return high ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
    }
}

/* Turns 32 / size source rows of 16 bytes into 16 / size destination rows of 32 bytes. Each round
 * is a perfect shuffle, and log2(rows) of them make a transpose. */
FY_SPECIALISED void fy_transpose_simd_tile(char *dst, int64_t dst_pitch, const char *src,
                                           int64_t src_pitch, int size) {
    const int rows = FY_SIMD_SRC_BYTES / size;
    __m256i now[16], next[16];
#pragma GCC unroll 16
    for (int r = 0; r < rows; r++)
        now[r] = _mm256_loadu2_m128i((const __m128i_u *)(src + (r + rows) * src_pitch),
                                     (const __m128i_u *)(src + r * src_pitch));
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz((unsigned)rows); round++) {
#pragma GCC unroll 16
        for (int r = 0; r < rows; r++)
            next[r] = fy_interleave(now[r / 2], now[r / 2 + rows / 2], size, r % 2);
#pragma GCC unroll 16
        for (int r = 0; r < rows; r++) now[r] = next[r];
    }
#pragma GCC unroll 16
    for (int r = 0; r < rows; r++) _mm256_storeu_si256((__m256i_u *)(dst + r * dst_pitch), now[r]);
}

FY_SPECIALISED void fy_store_non_temporal(char *dst, const char *src) {
    __m256i low = _mm256_loadu_si256((const __m256i_u *)src);
    __m256i high = _mm256_loadu_si256((const __m256i_u *)src + 1);
    _mm256_stream_si256((__m256i *)dst, low);
    _mm256_stream_si256((__m256i *)dst + 1, high);
}

FY_SPECIALISED void fy_store_to_l3(char *dst, const char *src) {
    /* In bytes: far enough to hide a miss ahead, and for the stores behind to have retired. */
    enum { PREFETCHED_AHEAD = 1024, DEMOTED_BEHIND = 512 };
    __asm__ volatile("prefetchw (%0)" ::"r"((uintptr_t)dst + PREFETCHED_AHEAD));
    _mm256_store_si256((__m256i *)dst, _mm256_loadu_si256((const __m256i_u *)src));
    _mm256_store_si256((__m256i *)dst + 1, _mm256_loadu_si256((const __m256i_u *)src + 1));
    fy_demote_line((uintptr_t)dst - DEMOTED_BEHIND);
}

#else

FY_SPECIALISED void fy_transpose_simd_tile(char *dst, int64_t dst_pitch, const char *src,
                                           int64_t src_pitch, int size) {
    for (int64_t y = 0; y < FY_SIMD_SRC_BYTES / size; y++)
        for (int64_t x = 0; x < FY_SIMD_DST_BYTES / size; x++)
            memcpy(dst + y * dst_pitch + x * size, src + x * src_pitch + y * size, (size_t)size);
}

FY_SPECIALISED void fy_store_non_temporal(char *dst, const char *src) {
    memcpy(dst, src, FY_CPU_LINE_BYTES);
}
FY_SPECIALISED void fy_store_to_l3(char *dst, const char *src) {
    memcpy(dst, src, FY_CPU_LINE_BYTES);
}

#endif

/* An atomic release does not order non-temporal stores. */
static inline void fy_fence_stores(void) {
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}
