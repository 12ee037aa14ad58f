/* Copying one row of bytes, through the caches or past them. */
#pragma once

#include "backend/cpu/loops.h"

/* A long row stops this often to prefetch, so that reads and writes overlap. */
enum { FY_PREFETCH_EVERY_BYTES = 512 };

/* A row that is copied in parts takes two cache lines of each in turn. A part under a page gives
 * the hardware's prefetcher no new page to work on. */
enum { FY_PART_TURN_BYTES = 128, FY_LEAST_PART_BYTES = 4 * FY_KIB };

/* An inline memcpy, as two moves that may overlap. A call would cost more than a short row. */
FY_SPECIALISED void fy_copy_bytes(char *dst, const char *src, int64_t bytes) {
#pragma GCC unroll 6
    for (int64_t width = 32; width > 0; width /= 2) {
        if (bytes < width) continue;
        for (int64_t at = 0; width == 32 && at + width < bytes; at += width) {
            memcpy(dst + at, src + at, 32);
            __asm__(""); /* keeps the loop from becoming a call to memcpy */
        }
        if (width < 32) memcpy(dst, src, (size_t)width);
        memcpy(dst + bytes - width, src + bytes - width, (size_t)width);
        return;
    }
}

FY_SPECIALISED void fy_write_line(char *dst, const char *src, fy_writing writing) {
    (writing == FY_WRITE_TO_L3 ? fy_store_to_l3 : fy_store_non_temporal)(dst, src);
}

/* Returns the bytes that it copied, which are nearly all. */
FY_SPECIALISED int64_t fy_copy_in_parts(char *dst, const char *src, int64_t bytes,
                                        fy_writing writing) {
    const int64_t part = bytes / FY_PARTS / FY_PART_TURN_BYTES * FY_PART_TURN_BYTES;
    for (int64_t start = 0; start < part; start += FY_PART_TURN_BYTES)
        for (int64_t i = 0, at = start; i < FY_PARTS; i++, at += part)
            for (int64_t line = 0; line < FY_PART_TURN_BYTES; line += FY_CPU_LINE_BYTES)
                fy_write_line(dst + at + line, src + at + line, writing);
    return part * FY_PARTS;
}

FY_SPECIALISED void fy_copy_lines(char *dst, const char *src, int64_t bytes, fy_writing writing,
                                  fy_prefetcher *ahead) {
    int64_t at = (int64_t)(-(uintptr_t)dst % FY_CPU_LINE_BYTES);
    fy_copy_bytes(dst, src, at);
    if (ahead->run_bytes == 0 && bytes / FY_PARTS >= FY_LEAST_PART_BYTES)
        at += fy_copy_in_parts(dst + at, src + at, bytes - at, writing);
    while (at + FY_CPU_LINE_BYTES <= bytes) {
        int64_t lines = fy_min(bytes - at, FY_PREFETCH_EVERY_BYTES) / FY_CPU_LINE_BYTES;
        fy_prefetch(ahead, lines * FY_CPU_LINE_BYTES);
        for (; lines > 0; lines--, at += FY_CPU_LINE_BYTES)
            fy_write_line(dst + at, src + at, writing);
    }
    fy_copy_bytes(dst + at, src + at, bytes - at);
    if (bytes % FY_CPU_LINE_BYTES || (uintptr_t)dst % FY_CPU_LINE_BYTES)
        fy_prefetch(ahead, FY_CPU_LINE_BYTES);
}

/* A cache line that a row covers only in part takes a normal store, which reads it first. */
static inline void fy_prefetch_row_ends(uintptr_t row, int64_t bytes) {
    uintptr_t end = row + (uintptr_t)bytes;
    if (row % FY_CPU_LINE_BYTES) __builtin_prefetch((const void *)row, 1);
    if (end % FY_CPU_LINE_BYTES) __builtin_prefetch((const void *)end, 1);
}
