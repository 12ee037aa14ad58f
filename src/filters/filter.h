/* What every filter shares: its checks, and its way from any two views to blocks on one
 * processor. */
#pragma once

#include "blocks/job.h"

/* By side: aligned views on the processor that share no byte, and the indices at which they begin
 * in their arrays. An end of src is the array's own, or else lies beyond what dst needs. */
typedef struct {
    ferry_view view[2];
    int64_t first[2][FERRY_MAX_RANK];
    double value;                   /* for FERRY_CONSTANT */
    const fy_block_call *sole_call; /* if this is its only block, for reports of progress */
} fy_filter_block;

/* A verb's own struct begins with this. */
typedef struct fy_filter {
    const ferry_view *dst, *src;
    ferry_mode mode;
    double value;
    ferry_place processor;

    int64_t halo[FERRY_MAX_RANK];
    const fy_affine_map *map; /* or null */
    bool takes_complex;       /* otherwise it is given the real and imaginary parts in turn */
    bool uploads_weights;     /* which a graph cannot replay */

    /* Not 0 if it takes far longer than its transfers; see fy_block_problem. */
    double stage_cost;

    /* The most that `apply` takes at once. It reads neither view. */
    int64_t (*scratch_bytes)(const struct fy_filter *filter, const fy_filter_block *block);
    ferry_status (*apply)(const struct fy_filter *filter, fy_queue queue,
                          const fy_filter_block *block);

    bool has_written;
} fy_filter;

/* Checks the views and the options that all filters have, and begins the filter with them. The
 * caller checks the views' shapes. */
ferry_status fy_define_filter(fy_filter *filter, const ferry_view *dst, const ferry_view *src,
                              ferry_mode mode, double value, ferry_place place,
                              const int64_t reserved[4]);

/* Refuses an entry of an options' array beyond the views' rank that is not 0. */
ferry_status fy_check_unused_axis(const fy_filter *filter, const char *name, int axis, bool is_set);

/* The queue of the verb, for fy_end_verb. `other` is the place of a third view, or 0. */
ferry_status fy_begin_filter(fy_queue *queue, const fy_filter *filter, ferry_place other,
                             ferry_stream stream);

/* dst is not empty, and nor is src. */
ferry_status fy_run_filter(fy_filter *filter, fy_queue queue, ferry_stream stream);

/* The two on one block, whose views may be complex. */
int64_t fy_filter_scratch_bytes(const fy_filter *filter, const fy_filter_block *block);
ferry_status fy_apply_filter(const fy_filter *filter, fy_queue queue, const fy_filter_block *block);

/* Lays arrays out one after another, so that the same code counts their bytes and places them. */
typedef struct {
    char *memory;
    int64_t bytes;
    ferry_place place;
} fy_arena;

static inline fy_arena fy_counting_arena(ferry_place place) {
    return (fy_arena){(char *)FY_MAX_BYTES, 0, place};
}

static inline ferry_view fy_next_array(fy_arena *arena, ferry_dtype dtype, ferry_shape shape,
                                       const fy_order *order) {
    const ferry_view array =
        fy_dense_view(arena->memory + arena->bytes, dtype, shape, order, arena->place);
    arena->bytes += fy_round_up(fy_view_bytes(&array), FY_BUFFER_ALIGNMENT);
    return array;
}
