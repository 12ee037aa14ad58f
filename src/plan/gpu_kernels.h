/* Plans for the GPU's kernels. A plan is the kernel's one argument. */
#pragma once

#include "plan/border.h"
#include "plan/local.h"

/* A launch covers no more elements, so that its indices fit in 31 bits. */
enum { FY_LAUNCH_ELEMENTS = 1 << 30 };

/* The widest access that a thread can make. */
enum { FY_VECTOR_BYTES = 16 };

/* Divides numbers below 2^31 by a multiplication and a shift. */
typedef struct {
    uint32_t value, multiplier, shift;
} fy_divisor;

static inline fy_divisor fy_divisor_of(int64_t value) {
    uint32_t shift = value > 1 ? 64 - (uint32_t)__builtin_clzll((uint64_t)value - 1) : 0;
    uint64_t excess = ((uint64_t)1 << shift) - (uint64_t)value;
    fy_divisor divisor = {(uint32_t)value, (uint32_t)((excess << 32) / (uint64_t)value + 1), shift};
    return divisor;
}

/* ---- The rows kernel: a thread writes a few items, each a vector or one element ---------------
 */

enum { FY_ROWS_THREADS = 256 };
enum { FY_ROWS_ITEMS = 4 }; /* loads in flight for each thread, which hide the latency */

typedef struct {
    fy_divisor length;
    int32_t before, inside; /* where the source lies on this axis */
    int64_t stride[2];
} fy_rows_axis;

typedef struct {
    char *data[2];
    ferry_dtype type[2];
    fy_range readable;
    bool has_vectors, has_border;
    bool writes_parts;  /* of sectors, between gaps */
    bool is_misaligned; /* elements are moved a byte at a time */
    ferry_mode mode;
    fy_element constant; /* repeated to fill a vector */
    uint32_t threads, blocks;
    uint32_t start_bytes; /* a row's first vector starts on a multiple of this */
    fy_divisor row_threads;
    fy_divisor cell;        /* its elements, in the cells kernel; else 0 */
    int64_t item_stride[2]; /* in that kernel, from one of a thread's elements to the next */
    int rank;
    fy_rows_axis axis[FY_MAX_AXES];
} fy_rows_plan;

void fy_plan_rows(fy_rows_plan *plan, const fy_move *move);

/* Where runs are short, a thread takes single elements along a longer axis, which is the plan's
 * first. The axes below that one make a cell, and neighbouring threads take its elements. */
bool fy_prefers_cells(const fy_move *move);
void fy_plan_cells(fy_rows_plan *plan, const fy_move *move);

/* As many loads in flight as keep the memory busy, by the size of the wider type. */
#define FY_CELL_ITEMS(size) ((size) == 1 ? 16 : (size) <= 4 ? 8 : 4)

/* Turns a plan for either kernel into a fill. */
void fy_plan_fill(fy_rows_plan *plan, const fy_element *value);

/* False where a copy and a separate border would be quicker. */
bool fy_plan_pad(fy_rows_plan *plan, const ferry_view *dst, const ferry_view *src,
                 const fy_border *border);

/* ---- The tile kernel --------------------------------------------------------------------------
 * A block loads the source's runs into shared memory, rearranges them there one element at a time,
 * and stores the destination's runs. A run has the same alignment in shared memory as in global
 * memory, so it moves in whole vectors whatever its address. All tiles have one shape, so a block
 * works out tables of offsets once and may use them for two tiles. */

enum { FY_TILE_THREADS = 256 };
enum { FY_SECTOR_BYTES = 32, FY_TILE_ENTRY_BYTES = 32 };
enum { FY_MOST_SHARED_BYTES = 64 * FY_KIB }; /* what sm_75 allows */
enum { FY_MAX_DIGITS = FY_MAX_AXES + 5 };    /* a warp's 32 lanes may take five more */

typedef struct {
    fy_divisor extent;
    uint32_t shared_stride;
    int64_t stride;
} fy_tile_run_axis;

typedef struct {
    char *lowest;          /* the first tile's lowest address */
    uint32_t shared_start; /* of this side's buffer */
    uint32_t table_start;  /* of the offsets of its runs */
    uint32_t first;        /* from the tile's lowest address to its first element, in the buffer */
    uint32_t run_bytes, runs;
    uint32_t granule; /* the bytes of one load or store */
    bool is_ragged;   /* runs may start or end inside a granule */
    fy_divisor run_granules;
    int rank;
    fy_tile_run_axis axis[FY_MAX_AXES]; /* from one run to the next */
} fy_tile_side;

/* One digit of a strip's number. A strip is evenly spaced elements that one thread moves. */
typedef struct {
    fy_divisor base;
    int32_t shared_stride[2];
    uint32_t along; /* elements along the strips' own axis */
} fy_tile_digit;

/* Tiles are numbered group by group. A tile that would start past `last_start` is shifted back to
 * it, so that every tile and every group is full. */
typedef struct {
    fy_divisor in_group, groups;
    uint32_t step, last_start;
    int64_t stride[2];
} fy_tile_grid_axis;

typedef struct {
    ferry_dtype type[2];
    fy_range safe; /* a tile that starts here can read whole vectors without leaving the source */
    fy_range readable;
    uint32_t tiles, blocks, shared_bytes; /* a block moves one tile or two */
    uint32_t tiles_start, strips_start;   /* of their tables in shared memory */
    /* If not 0, tiles overlap on the grid's first axis, so that each can write whole sectors. This
     * is how far apart their runs start. */
    uint32_t owned_bytes;
    fy_tile_side side[2];
    uint32_t strips, strip_length;
    uint32_t full_strips; /* a strip that starts this far along its axis is one element shorter */
    int32_t strip_stride[2];
    int digits, grid_rank;
    fy_tile_digit digit[FY_MAX_DIGITS];
    fy_divisor group_tiles;
    fy_tile_grid_axis grid[FY_MAX_AXES];
} fy_tile_plan;

bool fy_prefers_tiles(const fy_move *move, int64_t least_bytes);

void fy_plan_tiles(fy_tile_plan *plan, const fy_move *move);

/* Numbers the strips of a tile so that a warp's threads meet in few banks of shared memory.
 * `tile` has the strides of the two buffers. */
void fy_plan_strips(fy_tile_plan *plan, const fy_move *tile, bool is_worth_search);

/* ---- One launch of either kernel ------------------------------------------------------------- */

typedef struct {
    bool is_tiled;
    union {
        fy_rows_plan rows;
        fy_tile_plan tiles;
    };
} fy_launch_plan;

/* For box `index` of a plan whose method is one of the kernels. */
void fy_plan_launch(fy_launch_plan *launch, const fy_local_plan *plan, int64_t index);
