#include "backend/cpu/loops.h"

#include "backend/cpu/cells.h"
#include "backend/cpu/elements.h"
#include "backend/cpu/rows.h"
#include "view/convert.h"

/* A row under three cache lines has too few whole ones for non-temporal stores. */
enum { LEAST_BYPASSING_ROW_BYTES = 192 };

/* The partial cache lines at a row's ends are prefetched this many rows early. */
enum { ROWS_AHEAD = 8 };

/* Short rows stop this often to prefetch. */
enum { ROWS_PER_PREFETCH = 64 };

/* The compiler vectorises interleaves of up to four planes, as in RGBA. */
enum { MOST_INTERLEAVED = 4 };

/* A partly filled SIMD tile beats a loop from this many elements on: sooner if the loop is short.
 */
enum { LONG_LOOP = 256, BEATS_LONG_LOOP = 96, BEATS_SHORT_LOOP = 16 };

/* An inner loop that is shorter than this gives way to a cell. */
enum { SHORTEST_INNER_LOOP = 16 };

static void copy_rows(const plane *p, char *dst, const char *src) {
    const int64_t bytes = p->x.n * p->size;
    const fy_axis rows = p->y;
    for (int64_t y = 0; y < rows.n; y++) {
        char *to = dst + y * rows.stride[FY_DST];
        const char *from = src + y * rows.stride[FY_SRC];
        if (p->writing == FY_WRITE_NON_TEMPORAL && bytes >= LEAST_BYPASSING_ROW_BYTES) {
            fy_prefetch_row_ends((uintptr_t)to + (uintptr_t)(ROWS_AHEAD * rows.stride[FY_DST]),
                                 bytes);
            fy_copy_lines(to, from, bytes, FY_WRITE_NON_TEMPORAL, p->ahead);
        } else if (p->writing == FY_WRITE_TO_L3 && bytes >= LEAST_BYPASSING_ROW_BYTES) {
            fy_copy_lines(to, from, bytes, FY_WRITE_TO_L3, p->ahead);
        } else if (bytes > FY_PREFETCH_EVERY_BYTES && p->ahead->run_bytes == 0) {
            memcpy(to, from, (size_t)bytes);
        } else {
            fy_copy_bytes(to, from, bytes);
            if (bytes >= LEAST_BYPASSING_ROW_BYTES) fy_prefetch(p->ahead, bytes);
        }
    }
    if (bytes < LEAST_BYPASSING_ROW_BYTES) fy_prefetch(p->ahead, bytes * rows.n);
}

/* A row of `width` to twice that many bytes is two moves, which may overlap. */
FY_SPECIALISED void copy_short_rows(const plane *p, char *dst, const char *src, int width) {
    const int64_t second = p->x.n * p->size - width;
    const fy_axis rows = p->y;
    for (int64_t start = 0; start < rows.n; start += ROWS_PER_PREFETCH) {
        const int64_t count = fy_min(rows.n - start, ROWS_PER_PREFETCH);
        fy_prefetch(p->ahead, count * (second + width));
#pragma GCC unroll 4
        for (int64_t y = 0; y < count; y++) {
            memcpy(dst, src, (size_t)width);
            memcpy(dst + second, src + second, (size_t)width);
            dst += rows.stride[FY_DST];
            src += rows.stride[FY_SRC];
        }
    }
}

/* SIMD tiles overlap at the far edges, so there is no remainder. */
FY_SPECIALISED void transpose(const plane *p, char *dst, const char *src, int size) {
    const int64_t width = FY_SIMD_DST_BYTES / size, height = FY_SIMD_SRC_BYTES / size;
    const int64_t last_x = p->x.n - width, last_y = p->y.n - height;
    const int64_t dst_pitch = p->y.stride[FY_DST], src_pitch = p->x.stride[FY_SRC];
    for (int64_t next_x = 0; next_x < p->x.n; next_x += width) {
        int64_t x = fy_min(next_x, last_x);
        fy_prefetch(p->ahead, FY_SIMD_DST_BYTES * p->y.n);
        for (int64_t next_y = 0; next_y <= last_y + height - 1; next_y += height) {
            int64_t y = fy_min(next_y, last_y);
            fy_transpose_simd_tile(dst + y * dst_pitch + x * size, dst_pitch,
                                   src + x * src_pitch + y * size, src_pitch, size);
        }
    }
}

/* Here x and y are only what the fused axes leave over. */
FY_SPECIALISED void transpose_fused(const plane *p, char *dst, const char *src, int size) {
    for (int64_t y = 0; y < p->y.n; y++)
        for (int64_t x = 0; x < p->x.n; x++) {
            fy_prefetch(p->ahead,
                        (int64_t)p->fused[FY_DST].length * p->fused[FY_SRC].length * size);
            fy_transpose_fused(dst + y * p->y.stride[FY_DST] + x * p->x.stride[FY_DST],
                               src + y * p->y.stride[FY_SRC] + x * p->x.stride[FY_SRC], p->fused,
                               size);
        }
}

FY_SPECIALISED void interleave_rows(char *restrict dst, const char *restrict src, int64_t src_pitch,
                                    int64_t count, int64_t rows, int size) {
    for (int64_t i = 0; i < count; i++)
        for (int64_t row = 0; row < rows; row++)
            memcpy(dst + (i * rows + row) * size, src + row * src_pitch + i * size, (size_t)size);
}

/* Planes into pixels, or parts into complex numbers. The compiler vectorises these. */
FY_SPECIALISED void interleave(const plane *p, char *dst, const char *src, int size) {
    const int64_t pitch = p->x.stride[FY_SRC], count = p->y.n;
    fy_prefetch(p->ahead, p->x.n * count * size);
    switch (p->x.n) {
    case 2: interleave_rows(dst, src, pitch, count, 2, size); break;
    case 3: interleave_rows(dst, src, pitch, count, 3, size); break;
    default: interleave_rows(dst, src, pitch, count, MOST_INTERLEAVED, size);
    }
}

FOR_EACH_SIZE(transpose);
FOR_EACH_SIZE(transpose_fused);
FOR_EACH_SIZE(interleave);

FOR_EACH_WIDTH(copy_short_rows);

static void copy_packed(const fy_move *move, plane p) {
    const int64_t bytes = move->axis[0].n * p.size;
    if (bytes >= 2 * (int64_t)FY_SIMD_DST_BYTES)
        for_planes(move, 0, 1, p, copy_rows);
    else if (move->rank > 2 && move->axis[1].n < SHORTEST_INNER_LOOP)
        copy_in_cells(move, 1, p);
    else
        for_planes(move, 0, 1, p, copy_short_rows_by_width[log2_below(bytes)]);
}

static bool interleaves(const fy_move *move, int64_t size) {
    const fy_axis *x = &move->axis[0], *y = &move->axis[1];
    return move->rank > 1 && x->n <= MOST_INTERLEAVED && y->stride[FY_DST] == x->n * size &&
           y->stride[FY_SRC] == size && y->n * size >= FY_SIMD_DST_BYTES;
}

/* False if a SIMD tile would be too empty, or copy_elements has a vectorised loop. */
static bool try_fused(const fy_move *move, int64_t loop_length, plane p, plane_function function) {
    const fy_axis *first = &move->axis[0];
    if (first->n * p.size >= 4 * (int64_t)FY_SIMD_DST_BYTES && first->stride[FY_SRC] > 0 &&
        first->stride[FY_SRC] <= MOST_INTERLEAVED * p.size)
        return false;
    fy_move rest = *move;
    fy_fused_axis fused[2];
    fy_fuse_axes(&rest, fused);
    int64_t width = fy_simd_extent(fused, FY_DST, p.size);
    int64_t height = fy_simd_extent(fused, FY_SRC, p.size);
    int64_t least = loop_length >= LONG_LOOP ? BEATS_LONG_LOOP : BEATS_SHORT_LOOP;
    if (width < 2 || height < 2 || width * height < least) return false;
    fy_simplify(&rest, FY_DST);
    p.fused = fused;
    for_planes(&rest, 0, 1, p, function);
    return true;
}

static void copy(const fy_move *move, fy_writing writing, fy_prefetcher *ahead) {
    const int64_t size = fy_side_size(move, FY_DST);
    const int by_size = __builtin_ctzll((uint64_t)size);
    const plane p = {.ahead = ahead, .size = size, .writing = writing};
    bool is_packed = fy_has_packed_rows(move, FY_DST);
    if (is_packed && fy_has_packed_rows(move, FY_SRC)) {
        copy_packed(move, p);
        return;
    }
    const bool fills_rows = move->axis[0].stride[FY_SRC] == 0;
    for (int a = 1; a < move->rank && !fills_rows; a++) {
        const fy_axis *axis = &move->axis[a];
        if (is_packed && fy_abs(axis->stride[FY_SRC]) == size &&
            axis->n * size >= FY_SIMD_SRC_BYTES && move->axis[0].n * size >= FY_SIMD_DST_BYTES) {
            fy_move ascending = *move;
            if (axis->stride[FY_SRC] < 0) fy_flip_axis(&ascending, a);
            for_planes(&ascending, 0, a, p, transpose_by_size[by_size]);
            return;
        }
    }
    const bool fills_vectors =
        fills_rows && is_packed && move->axis[0].n * size >= FY_SIMD_DST_BYTES;
    const bool is_short = move->rank > 1 && move->axis[0].n < SHORTEST_INNER_LOOP && !fills_vectors;
    if (is_packed && interleaves(move, size))
        for_planes(move, 0, 1, p, interleave_by_size[by_size]);
    else if (is_packed && !fills_vectors &&
             try_fused(move, is_short ? LONG_LOOP : move->axis[0].n, p,
                       transpose_fused_by_size[by_size]))
        return;
    else if (is_short)
        copy_in_cells(move, 0, p);
    else
        for_planes(move, 0, 1, p, copy_elements_by_size[by_size]);
}

#define CONVERTER(to, from, wide)                                                                  \
    static void convert_##to##_##from(char *restrict dst, const char *restrict src, int64_t n) {   \
        for (int64_t i = 0; i < n; i++) {                                                          \
            fy_##from in;                                                                          \
            memcpy(&in, src + i * (int64_t)sizeof in, sizeof in);                                  \
            fy_##to out = FY_CONVERT(to, from, wide, in);                                          \
            memcpy(dst + i * (int64_t)sizeof out, &out, sizeof out);                               \
        }                                                                                          \
    }
FY_EACH_CONVERSION(CONVERTER)

/* One row, between an array and a buffer. */
static void copy_row(char *dst, const char *src, fy_axis row, int64_t size) {
    fy_prefetcher nothing;
    fy_prefetch_nothing(&nothing);
    const plane p = {.x = row, .y = {1, {0, 0}}, .ahead = &nothing, .size = size};
    copy_elements_by_size[log2_below(size)](&p, dst, src);
}

/* A side with a step passes through a small buffer, so that reads and writes still overlap. */
static void convert_rows(const plane *p, char *dst, const char *src) {
    enum { MOST = FY_PREFETCH_EVERY_BYTES / 4 };
    _Alignas(FY_CPU_LINE_BYTES) char in[MOST * FY_MAX_ELEMENT], out[sizeof in];
    const int64_t *step = p->x.stride;
    const bool gathers = step[FY_SRC] != p->size, scatters = step[FY_DST] != p->converted_size;
    const int64_t most = gathers || scatters ? MOST : 2 * MOST;
    for (int64_t y = 0; y < p->y.n; y++)
        for (int64_t x = 0, count = 0; x < p->x.n; x += count) {
            char *to = dst + y * p->y.stride[FY_DST] + x * step[FY_DST];
            count = p->x.n - x;
            /* Later parts start on a cache line, so that no store straddles two. */
            if (count > most)
                count = most - ((int64_t)((uintptr_t)to % FY_CPU_LINE_BYTES) >>
                                log2_below(p->converted_size));
            const char *from = src + y * p->y.stride[FY_SRC] + x * step[FY_SRC];
            fy_prefetch(p->ahead, count * p->size);
            if (gathers) copy_row(in, from, (fy_axis){count, {p->size, step[FY_SRC]}}, p->size);
            p->convert(scatters ? out : to, gathers ? in : from, count);
            if (scatters)
                copy_row(to, out, (fy_axis){count, {step[FY_DST], p->converted_size}},
                         p->converted_size);
        }
}

#define ENTRY(to, from, wide) [FERRY_##to][FERRY_##from] = convert_##to##_##from,
static const fy_converter converters[FY_DTYPE_END][FY_DTYPE_END] = {FY_EACH_CONVERSION(ENTRY)};

/* A conversion to a float is one instruction, so a plain loop beats gathering short or stepped rows
 * for the vectorised one. */
#define STEPPED_CONVERTER(to, from, wide)                                                          \
    static void convert_stepped_##to##_##from(const plane *p, char *dst, const char *src) {        \
        const fy_axis x = p->x, y = p->y;                                                          \
        for (int64_t row = 0; row < y.n; row++) {                                                  \
            char *result = dst + row * y.stride[FY_DST];                                           \
            const char *value = src + row * y.stride[FY_SRC];                                      \
            _Pragma("GCC unroll 4") for (int64_t i = 0; i < x.n; i++) {                            \
                fy_##from in;                                                                      \
                memcpy(&in, value + i * x.stride[FY_SRC], sizeof in);                              \
                const fy_##to out = FY_CONVERT(to, from, wide, in);                                \
                memcpy(result + i * x.stride[FY_DST], &out, sizeof out);                           \
            }                                                                                      \
        }                                                                                          \
    }
/* clang-format off */
#define EACH_STEPPED_SOURCE(X, to)                                                                 \
    X(to, I8, int32_t) X(to, U8, int32_t) X(to, I16, int32_t) X(to, U16, int32_t)                  \
    X(to, I32, int32_t) X(to, I64, int64_t) X(to, F32, float) X(to, F64, double)
EACH_STEPPED_SOURCE(STEPPED_CONVERTER, F32)
EACH_STEPPED_SOURCE(STEPPED_CONVERTER, F64)

#define STEPPED_ENTRY(to, from, wide) [FERRY_##to][FERRY_##from] = convert_stepped_##to##_##from,
static const plane_function stepped_converters[FY_DTYPE_END][FY_DTYPE_END] = {
    EACH_STEPPED_SOURCE(STEPPED_ENTRY, F32) EACH_STEPPED_SOURCE(STEPPED_ENTRY, F64)};
/* clang-format on */

static bool convert_stepped(const fy_move *move) {
    const plane_function function = stepped_converters[move->type[FY_DST]][move->type[FY_SRC]];
    if (function) for_planes(move, 0, 1, (plane){0}, function);
    return function != NULL;
}

static void convert(const fy_move *move, fy_prefetcher *ahead) {
    const plane p = {.ahead = ahead,
                     .size = fy_side_size(move, FY_SRC),
                     .converted_size = fy_side_size(move, FY_DST),
                     .convert = converters[move->type[FY_DST]][move->type[FY_SRC]]};
    for_planes(move, 0, 1, p, convert_rows);
}

const fy_cpu_kernels FY_THIS_BUILD(kernels) = {copy, convert, convert_stepped, converters};
