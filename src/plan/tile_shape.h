/* Choosing the box that a cache holds: one with long, well-aligned runs on both sides. */
#pragma once

#include "plan/grid.h"

/* What it costs to start a run, as the bytes that could have moved instead. */
typedef struct {
    int64_t on_line, on_sector, elsewhere;
} fy_run_cost;

typedef struct {
    int64_t elements; /* a tile may exceed this by a third */
    int64_t line_bytes, sector_bytes;
    fy_run_cost run[2];
    int64_t tile_cost;   /* in bytes, as for a run */
    bool can_overlap;    /* tiles may overlap to write whole sectors; see fy_overlap_extent */
    int64_t search_from; /* a move of fewer elements takes the first shape that is found */
} fy_tile_goal;

fy_grid fy_cut_tiles(const fy_move *move, const fy_tile_goal *goal);

/* The extent that reaches a sector past `step` indices of this axis of the destination, or 0 if
 * that would repeat too much work. */
int64_t fy_overlap_extent(const fy_axis *axis, int64_t step, int64_t sector_bytes);
