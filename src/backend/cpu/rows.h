/* Copying one row of bytes, through the caches or past them. */
#pragma once

#include "backend/cpu/loops.h"

/* Work is done in segments, between which the lookahead gets its turn. */
enum { FY_SEGMENT_BYTES = 512 };
enum { FY_PART_TURN_BYTES = 128, FY_LEAST_PART_BYTES = 4 * FY_KIB };

/* Short rows are too many for a call each. */
FY_SPECIALISED void fy_copy_bytes(char *dst, const char *src, int64_t bytes) {
#pragma GCC unroll 6
    for (int64_t piece = 32; piece > 0; piece /= 2) {
        if (bytes < piece) continue;
        for (int64_t at = 0; piece == 32 && at + piece < bytes; at += piece) {
            memcpy(dst + at, src + at, 32);
            __asm__(""); /* keeps the loop from becoming that call */
        }
        if (piece < 32) memcpy(dst, src, (size_t)piece);
        memcpy(dst + bytes - piece, src + bytes - piece, (size_t)piece);
        return;
    }
}

FY_SPECIALISED void fy_write_line(char *dst, const char *src, fy_writing writing) {
    (writing == FY_WRITE_SHARED ? fy_share_line : fy_stream_line)(dst, src);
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
                                  fy_lookahead *ahead) {
    int64_t at = (int64_t)(-(uintptr_t)dst % FY_CPU_LINE_BYTES);
    fy_copy_bytes(dst, src, at);
    if (ahead->run_bytes == 0 && bytes / FY_PARTS >= FY_LEAST_PART_BYTES)
        at += fy_copy_in_parts(dst + at, src + at, bytes - at, writing);
    while (at + FY_CPU_LINE_BYTES <= bytes) {
        int64_t lines = fy_min(bytes - at, FY_SEGMENT_BYTES) / FY_CPU_LINE_BYTES;
        fy_look_ahead(ahead, lines * FY_CPU_LINE_BYTES);
        for (; lines > 0; lines--, at += FY_CPU_LINE_BYTES)
            fy_write_line(dst + at, src + at, writing);
    }
    fy_copy_bytes(dst + at, src + at, bytes - at);
    if (bytes % FY_CPU_LINE_BYTES || (uintptr_t)dst % FY_CPU_LINE_BYTES)
        fy_look_ahead(ahead, FY_CPU_LINE_BYTES);
}

/* A line that a row covers only in part cannot be streamed, and has to be read first. */
static inline void fy_claim_ends(uintptr_t row, int64_t bytes) {
    uintptr_t end = row + (uintptr_t)bytes;
    if (row % FY_CPU_LINE_BYTES) __builtin_prefetch((const void *)row, 1);
    if (end % FY_CPU_LINE_BYTES) __builtin_prefetch((const void *)end, 1);
}
