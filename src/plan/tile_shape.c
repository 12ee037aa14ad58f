#include "plan/tile_shape.h"

/* The cost of bytes that two tiles both move, or only both read, against those moved once.
 * Both are fitted to random permutes. */
enum { REPEAT_PERCENT = 60, OVERLAP_PERCENT = 250 };

typedef struct {
    int64_t extent[FY_MAX_AXES];
} shape;

typedef struct {
    const fy_move *move;
    const fy_tile_goal *goal;
    fy_axis_list order[2];
    int64_t lowest[2];
    shape best;
    float least_cost;
} search;

int64_t fy_overlap_extent(const fy_axis *axis, int64_t step, int64_t sector_bytes) {
    int64_t stride = axis->stride[FY_DST], extent = step + fy_ceil_div(sector_bytes, stride);
    return step * stride >= 2 * sector_bytes && 2 * extent <= 3 * step && extent < axis->n ? extent
                                                                                           : 0;
}

static int64_t elements_of(const search *s, const shape *tile) {
    int64_t elements = 1;
    for (int a = 0; a < s->move->rank; a++) elements *= tile->extent[a];
    return elements;
}

/* The first axis on a side that the tile does not cover, or -1. */
static int cut_axis(const search *s, const shape *tile, int side, int64_t *elements) {
    *elements = 1;
    for (int i = 0; i < s->order[side].count; i++) {
        int a = s->order[side].axis[i];
        *elements *= tile->extent[a];
        if (tile->extent[a] < s->move->axis[a].n) return a;
    }
    return -1;
}

/* An extent near `nominal` that cuts the axis into nearly equal parts. It keeps any alignment to
 * vectors or sectors that the axis has. */
static int64_t even_extent(const fy_axis *axis, int64_t nominal, int64_t sector_bytes) {
    int64_t parts = fy_max(fy_ceil_div(axis->n - nominal / 4, nominal), 1);
    int64_t unit = nominal >= 32 ? 4 : 1;
    for (int side = 0; side < 2; side++) {
        int64_t kept = fy_alignment(axis->n * axis->stride[side], sector_bytes);
        if (kept >= 16) unit = fy_max(unit, kept / fy_alignment(axis->stride[side], kept));
    }
    return fy_min(fy_round_up(fy_ceil_div(axis->n, parts), fy_min(unit, nominal)), axis->n);
}

/* Doubles the side with the shorter runs until the tile is full. `dst_bias` favours long runs in
 * the destination, whose misaligned writes cost most; 2 is neutral. */
static shape grow(const search *s, int64_t dst_bias) {
    shape tile = {{1, 1, 1, 1, 1, 1, 1, 1, 1}};
    int doublings[FY_MAX_AXES] = {0};
    bool is_done[2] = {false, false};
    while (!is_done[FY_DST] || !is_done[FY_SRC]) {
        int64_t run[2];
        const int next[2] = {cut_axis(s, &tile, FY_DST, &run[FY_DST]),
                             cut_axis(s, &tile, FY_SRC, &run[FY_SRC])};
        bool src_is_shorter = run[FY_SRC] * fy_side_size(s->move, FY_SRC) * dst_bias <
                              run[FY_DST] * fy_side_size(s->move, FY_DST) * 2;
        int side = is_done[FY_DST] || (!is_done[FY_SRC] && src_is_shorter), a = next[side];
        if (a < 0) break;
        shape larger = tile;
        larger.extent[a] =
            even_extent(&s->move->axis[a], (int64_t)2 << doublings[a], s->goal->sector_bytes);
        is_done[side] = elements_of(s, &larger) > s->goal->elements * 4 / 3;
        if (is_done[side]) continue;
        tile = larger;
        doublings[a]++;
    }
    return tile;
}

/* The cost of one element on this side, as the bytes that could move in its time. */
static float side_cost(const search *s, const shape *tile, int side) {
    const fy_tile_goal *goal = s->goal;
    int64_t size = fy_side_size(s->move, side), span = size, elements = 1;
    int64_t bits = s->lowest[side], overlap_bytes = 0;
    bool is_in_run = true;
    for (int i = 0; i < s->order[side].count; i++) {
        int a = s->order[side].axis[i];
        const fy_axis *axis = &s->move->axis[a];
        int64_t stride = fy_abs(axis->stride[side]), extent = tile->extent[a];
        is_in_run &= stride == span || (side == FY_SRC && stride - span < 16);
        if (!is_in_run) {
            bits |= stride;
            continue;
        }
        span += (extent - 1) * stride;
        elements *= extent;
        if (extent == axis->n) continue;
        is_in_run = false;
        bits |= extent * stride | axis->n * stride;
        if (side == FY_DST && goal->can_overlap)
            overlap_bytes = (fy_overlap_extent(axis, extent, goal->sector_bytes) - extent) * stride;
    }
    const fy_run_cost *cost = &goal->run[side];
    int64_t alignment = fy_alignment(bits, goal->line_bytes);
    int64_t start = alignment == goal->line_bytes     ? cost->on_line
                    : alignment >= goal->sector_bytes ? cost->on_sector
                    : overlap_bytes > 0 ? cost->on_sector + overlap_bytes * OVERLAP_PERCENT / 100
                                        : cost->elsewhere;
    return (float)(span + start) / (float)elements;
}

static void consider(search *s, const shape *tile) {
    int64_t elements = elements_of(s, tile);
    if (elements > s->goal->elements * 4 / 3) return;
    /* The last tile on an axis is short, or repeats some of the one before. */
    float covered = 1;
    for (int a = 0; a < s->move->rank; a++)
        covered *=
            (float)fy_round_up(s->move->axis[a].n, tile->extent[a]) / (float)s->move->axis[a].n;
    float cost = side_cost(s, tile, FY_DST) + side_cost(s, tile, FY_SRC) +
                 (float)s->goal->tile_cost / (float)elements;
    cost *= 1 + (covered - 1) * (float)REPEAT_PERCENT / 100;
    if (cost >= s->least_cost) return;
    s->least_cost = cost;
    s->best = *tile;
}

enum { VARIANTS = 5 };

/* Lists an extent, the nearest that end on a cache line, its half and the whole axis. */
static int list_variants(const search *s, int a, int side, int64_t extent, int64_t *variants) {
    const fy_axis *axis = &s->move->axis[a];
    int64_t unit = s->goal->line_bytes / fy_alignment(axis->stride[side], s->goal->line_bytes);
    const int64_t all[VARIANTS] = {extent, extent / unit * unit, (extent / unit + 1) * unit,
                                   (extent + 1) / 2, axis->n};
    int count = 0;
    for (int i = 0; i < VARIANTS; i++)
        if (i == 0 || (all[i] > 0 && all[i] != extent && all[i] <= fy_min(axis->n, 3 * extent)))
            variants[count++] = all[i];
    return count;
}

static void consider_variants(search *s, shape tile) {
    int axis[2], count[2];
    int64_t variants[2][VARIANTS], unused = 0;
    for (int side = 0; side < 2; side++) {
        axis[side] = (int)fy_max(cut_axis(s, &tile, side, &unused), 0);
        count[side] = list_variants(s, axis[side], side, tile.extent[axis[side]], variants[side]);
    }
    for (int i = 0; i < count[FY_DST] * count[FY_SRC]; i++) {
        tile.extent[axis[FY_DST]] = variants[FY_DST][i / count[FY_SRC]];
        tile.extent[axis[FY_SRC]] = variants[FY_SRC][i % count[FY_SRC]];
        consider(s, &tile);
    }
}

fy_grid fy_cut_tiles(const fy_move *move, const fy_tile_goal *goal) {
    search s = {move,
                goal,
                {fy_side_order(move, FY_DST), fy_side_order(move, FY_SRC)},
                .least_cost = 1e30F};
    for (int side = 0; side < 2; side++) s.lowest[side] = (int64_t)fy_side_range(move, side).begin;
    s.best = grow(&s, 2);
    if (fy_elements(move) >= goal->search_from) {
        consider_variants(&s, s.best);
        for (int64_t dst_bias = 6; dst_bias <= 54; dst_bias *= 3)
            consider_variants(&s, grow(&s, dst_bias));
    }
    return fy_cut(move, s.best.extent);
}
