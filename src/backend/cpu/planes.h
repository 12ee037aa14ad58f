/* The frame of loops.c: a loop nest whose two innermost axes one function takes. */
#pragma once

#include "backend/cpu/loops.h"
#include "backend/cpu/short_axes.h"

/* The two innermost axes of a loop nest. */
typedef struct {
    fy_axis x, y;
    fy_prefetcher *ahead;
    int64_t size, converted_size;
    fy_writing writing;
    fy_converter convert;
    const fy_fused_axis *fused;
    const struct fy_cell *cell;
} plane;

typedef void (*plane_function)(const plane *p, char *dst, const char *src);

#define FOR_SIZE(name, size)                                                                       \
    static void name##_##size(const plane *p, char *dst, const char *src) {                        \
        name(p, dst, src, size);                                                                   \
    }
#define FOR_EACH_SIZE(name)                                                                        \
    FOR_SIZE(name, 1)                                                                              \
    FOR_SIZE(name, 2)                                                                              \
    FOR_SIZE(name, 4)                                                                              \
    FOR_SIZE(name, 8)                                                                              \
    FOR_SIZE(name, 16)                                                                             \
    static const plane_function name##_by_size[] = {name##_1, name##_2, name##_4, name##_8,        \
                                                    name##_16}

#define FOR_EACH_WIDTH(name)                                                                       \
    FOR_SIZE(name, 1)                                                                              \
    FOR_SIZE(name, 2)                                                                              \
    FOR_SIZE(name, 4)                                                                              \
    FOR_SIZE(name, 8)                                                                              \
    FOR_SIZE(name, 16)                                                                             \
    FOR_SIZE(name, 32)                                                                             \
    static const plane_function name##_by_width[] = {name##_1, name##_2,  name##_4,                \
                                                     name##_8, name##_16, name##_32}

/* Runs `function` on axes x and y for each index of the others. */
static void for_planes(const fy_move *move, int x, int y, plane p, plane_function function) {
    fy_axis outer[FY_MAX_AXES];
    int64_t at[FY_MAX_AXES] = {0};
    int rank = 0;
    for (int a = 0; a < move->rank; a++)
        if (a != x && a != y) outer[rank++] = move->axis[a];
    p.x = move->axis[x];
    p.y = y < move->rank ? move->axis[y] : (fy_axis){1, {0, 0}};
    char *dst = move->data[FY_DST];
    const char *src = move->data[FY_SRC];
    for (;;) {
        function(&p, dst, src);
        int a = 0;
        for (; a < rank && ++at[a] == outer[a].n; a++) {
            dst -= (outer[a].n - 1) * outer[a].stride[FY_DST];
            src -= (outer[a].n - 1) * outer[a].stride[FY_SRC];
            at[a] = 0;
        }
        if (a == rank) return;
        dst += outer[a].stride[FY_DST];
        src += outer[a].stride[FY_SRC];
    }
}

static int log2_below(int64_t n) { return 63 - __builtin_clzll((uint64_t)n); }
