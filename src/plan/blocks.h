/* The choice of blocks: those that fit the memory and move the fewest bytes. */
#pragma once

#include "plan/affine.h"
#include "plan/block_grid.h"
#include "view/stored.h"

/* The destination, and then the sources. */
enum { FY_MOST_BLOCK_ARRAYS = 1 + FERRY_MAX_OPERANDS };

/* Each buffer starts on a multiple of this, as memory from cudaMalloc does. */
enum { FY_BUFFER_ALIGNMENT = 256 };

typedef struct {
    ferry_shape shape; /* where that has length 1, the array stretches */
    int64_t size;      /* of an element */
    fy_order order;    /* in which it lies */
    fy_chunking chunking[FERRY_MAX_RANK];
    bool is_stored;
    bool is_buffered; /* a slot holds its block; otherwise the stage uses it where it lies */
    bool is_boxed;    /* its block also passes through a buffer on the host */
    bool has_seams;   /* it is overwritten, so what later halos need of it is saved first */
} fy_block_array;

/* The memory that blocks may take, and how often the list of places names one processor. */
typedef struct {
    int64_t gpu_bytes, host_bytes;
    int64_t gpu_turns, host_turns, places;
} fy_block_memory;

typedef struct {
    ferry_shape space;
    bool is_whole[FERRY_MAX_RANK];
    int64_t halo[FERRY_MAX_RANK]; /* of every source */
    bool wraps;                   /* the halo at one end comes from the other */
    bool clips_halo;              /* at the ends of a source, unless it wraps short of itself */
    const fy_affine_map *map;     /* null, or what the sources' blocks are the boxes of */
    bool keeps_chunks;            /* no two blocks may write one chunk */
    double work_bytes;            /* the stage's own, for each element of its largest array */
    double stage_cost;     /* for each element of the first source, as bytes on the bus; or 0 */
    int64_t most_elements; /* in a block, or 0 for any number */
    int arrays;
    fy_block_array array[FY_MOST_BLOCK_ARRAYS];
} fy_block_problem;

typedef struct {
    fy_block_grid grid;
    int64_t blocks;
    int slots;
    int64_t slot_bytes, box_bytes; /* for each slot: on its processor, and on the host */
    int64_t seam_bytes, work_bytes;
    double cost; /* as the time of so many bytes on the bus */
} fy_block_plan;

/* False if no block fits. The plan then has the smallest. The space is not empty. */
bool fy_plan_blocks(fy_block_plan *plan, const fy_block_problem *problem,
                    const fy_block_memory *memory);

/* The memory that the plan takes on each GPU, or on the host. */
int64_t fy_block_bytes(const fy_block_plan *plan, const fy_block_memory *memory, bool on_gpu);

/* The indices of an array that a block takes. With a halo they may lie beyond its ends. */
fy_region fy_array_region(const fy_block_problem *problem, int array, const fy_region *block);

/* No block of the grid takes more of the array on any axis. */
ferry_shape fy_largest_array_shape(const fy_block_problem *problem, int array,
                                   const fy_block_grid *grid);

int64_t fy_buffer_bytes(const fy_block_problem *problem, int array, const fy_block_grid *grid);

/* A seam has the indices just before a block on one axis, for all later blocks that need them. Its
 * length there is 0 if there is none. An axis has this many seams of that shape. */
ferry_shape fy_seam_shape(const fy_block_problem *problem, int array, const fy_block_grid *grid,
                          int axis);
static inline int fy_count_seams(const fy_block_problem *problem) { return 2 + problem->wraps; }

/* One line, cut to fit `size`. Returns its length, as snprintf does. */
int fy_describe_blocks(const fy_block_plan *plan, const fy_block_memory *memory, char *text,
                       size_t size);
