/* What a back end needs to fill a texture and to sample it. */
#pragma once

#include "plan/move.h"

/* Whole rows of a texture. */
typedef struct {
    int64_t y, z, rows, planes;
} fy_texel_box;

/* The points' source side is each point's coordinate on the texture's fastest axis. Both sides are
 * aligned, and F32 or F64; the destination may be complex too. */
typedef struct {
    ferry_texels_ texels;
    int rank;
    bool is_double;
    fy_move points;
    int64_t count, coordinate_stride;
} fy_sampling;
