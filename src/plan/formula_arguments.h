/* The arguments of a formula's kernel. NVRTC compiles this too. */
#pragma once

#include <ferry/ferry.h>

enum { FY_FORMULA_THREADS = 256 };

/* How a thread reaches a group: the elements of an array that it takes side by side in a row. */
enum {
    FY_PACKED,   /* as one vector */
    FY_REVERSED, /* as one vector, which runs backwards */
    FY_REPEATED, /* as one element */
    FY_STRIDED,  /* one by one, evenly spaced */
    FY_GATHERED, /* one by one, from a row that joins several of its axes */
    FY_STAGED    /* from a tile in shared memory */
};

/* One digit of a thread's or a block's number. A wide kernel divides by `length` itself. */
typedef struct {
    int64_t length;
    uint32_t multiplier, shift;
} fy_radix;

typedef struct {
    char *data;
    int64_t start; /* of an index */
    int64_t stride[FERRY_MAX_RANK];
    const char *begin, *end; /* the bytes that it may read */
    int32_t is_aligned;      /* all its groups are. Only for dst does a kernel ask */
    int32_t shared_offset;   /* of its tile, in bytes */
    fy_radix tile_groups;    /* along its own fastest axis */
} fy_array_argument;

typedef struct {
    int64_t n[FERRY_MAX_RANK];
    fy_radix radix[FERRY_MAX_RANK];
    int64_t row_length;

    /* Rows: a thread takes `steps` groups, which lie `step` rows or groups apart. */
    int64_t threads, steps, step;

    /* Tiles: a block takes one. Its rows have `tile_groups` groups, and `pitch` is in elements. */
    fy_radix extent[FERRY_MAX_RANK], tile_groups;
    int32_t pitch[FERRY_MAX_RANK];

    /* Reductions: 1 << lane_bits threads share each result, and `steps` steps of it in each of
     * `splits` blocks. Several splits write `partials`, which a second launch joins. */
    int64_t all_steps, splits;
    fy_radix results, blocks_per_split;
    char *partials;
    double count; /* of a mean */
    int32_t lane_bits;
} fy_grid_argument;
