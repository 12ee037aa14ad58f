/* Transposes where a side's fastest axis is shorter than a SIMD tile. A tile then takes its rows
 * from several axes, or is only partly filled. */
#pragma once

#include "backend/cpu/simd.h"
#include "plan/move.h"

/* Elements that lie side by side on one side, and where they lie on the other. */
typedef struct {
    uint32_t length;
    uint32_t period; /* the offsets repeat after this many, `stride` further on */
    int64_t stride;
    int64_t offset[2 * FY_SIMD_DST_BYTES];
} fy_fused_axis;

static inline void fy_fuse(fy_fused_axis *fused, const fy_axis *axis, int side) {
    fused->period = fused->length;
    fused->stride = axis->stride[!side];
    for (uint32_t i = fused->period; i < fused->period + FY_SIMD_DST_BYTES; i++)
        fused->offset[i] = fused->offset[i - fused->period] + fused->stride;
    fused->length *= (uint32_t)axis->n;
}

/* Takes axes from the move, for each side in turn, until they fill a tile or are not contiguous.
 * The move is a box, so that lengths fit in 32 bits. */
static inline void fy_fuse_axes(fy_move *move, fy_fused_axis fused[2]) {
    const int64_t size = fy_side_size(move, FY_DST);
    for (int side = 0; side < 2; side++) {
        fused[side].length = fused[side].period = 1;
        fused[side].stride = fused[side].offset[0] = 0;
    }
    for (int turn = 0; turn < 2 * move->rank; turn++) {
        const int side = turn % 2;
        const int64_t run = fused[side].length * size;
        if (run >= (side == FY_DST ? FY_SIMD_DST_BYTES : FY_SIMD_SRC_BYTES)) continue;
        for (int a = 0; a < move->rank; a++) {
            fy_axis *axis = &move->axis[a];
            if (axis->n == 1 || fy_abs(axis->stride[side]) != run) continue;
            if (axis->stride[side] < 0) fy_flip_axis(move, a);
            fy_fuse(&fused[side], axis, side);
            axis->n = 1;
            break;
        }
    }
}

/* The elements of one side's fused axis that a SIMD tile takes. */
static inline int64_t fy_simd_extent(const fy_fused_axis fused[2], int side, int64_t size) {
    return fy_min(fused[side].length,
                  (side == FY_DST ? FY_SIMD_DST_BYTES : FY_SIMD_SRC_BYTES) / size);
}

/* Between a SIMD tile's rows and memory. Each row is two moves, which may overlap. */
FY_SPECIALISED void fy_move_tile_rows(char *tile, char *memory, const int64_t *offset, int64_t rows,
                                      int64_t bytes, int side) {
    const int64_t pitch = side == FY_DST ? FY_SIMD_DST_BYTES : FY_SIMD_SRC_BYTES;
#pragma GCC unroll 5
    for (int64_t width = pitch; width > 1; width /= 2) {
        if (bytes < width) continue;
        for (int64_t r = 0; r < rows; r++) {
            char *near = tile + r * pitch, *far = memory + offset[r];
            char *to = side == FY_DST ? far : near, *from = side == FY_DST ? near : far;
            memcpy(to, from, (size_t)width);
            if (width < pitch) memcpy(to + bytes - width, from + bytes - width, (size_t)width);
        }
        return;
    }
}

/* Both fused axes have at least two elements. Tiles overlap at the far edges. */
FY_SPECIALISED void fy_transpose_fused(char *dst, const char *src, const fy_fused_axis fused[2],
                                       int size) {
    const fy_fused_axis *xs = &fused[FY_DST], *ys = &fused[FY_SRC];
    const uint32_t width = (uint32_t)fy_simd_extent(fused, FY_DST, size);
    const uint32_t height = (uint32_t)fy_simd_extent(fused, FY_SRC, size);
    _Alignas(FY_CPU_LINE_BYTES) char in[FY_SIMD_DST_BYTES * FY_SIMD_SRC_BYTES], out[sizeof in];
    memset(in, 0, sizeof in / (size_t)size);
    for (uint32_t next_x = 0; next_x < xs->length; next_x += width) {
        const uint32_t x = (uint32_t)fy_min(next_x, xs->length - width);
        char *from = (char *)src + x / xs->period * xs->stride;
        for (uint32_t next_y = 0; next_y < ys->length; next_y += height) {
            const uint32_t y = (uint32_t)fy_min(next_y, ys->length - height);
            fy_move_tile_rows(in, from + (int64_t)y * size, xs->offset + x % xs->period, width,
                              (int64_t)height * size, FY_SRC);
            fy_transpose_simd_tile(out, FY_SIMD_DST_BYTES, in, FY_SIMD_SRC_BYTES, size);
            fy_move_tile_rows(out, dst + y / ys->period * ys->stride + (int64_t)x * size,
                              ys->offset + y % ys->period, height, (int64_t)width * size, FY_DST);
        }
    }
}
