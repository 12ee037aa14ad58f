/* A job is one pass over an array in blocks. A call is a verb's jobs, with the memory, the progress
 * and the team that they have in common. */
#pragma once

#include "blocks/slots.h"
#include "blocks/team.h"
#include "plan/blocks.h"

/* Queues one block's work. The views are the job's, cut to the block. */
typedef ferry_status (*fy_block_stage)(fy_queue queue, const ferry_view *views,
                                       const fy_region *block, void *context);

/* Takes a block's result, which is dense host memory. Blocks come in order, on any thread. */
typedef void (*fy_block_collector)(const ferry_view *result, const fy_region *block, void *context);

typedef struct {
    ferry_shape space;
    int arrays;
    ferry_view view[FY_MOST_BLOCK_ARRAYS]; /* with the space's rank; the first is the destination */

    /* A bit for each array that the stage uses where it lies. The others' blocks are dense, on the
     * processor, in this order. */
    uint64_t unbuffered;
    fy_order order;

    bool is_whole[FERRY_MAX_RANK];
    int64_t halo[FERRY_MAX_RANK];
    ferry_mode mode;
    double value;
    bool clips_halo;          /* so that the stage applies the mode, as it would to the whole */
    const fy_affine_map *map; /* null, or from the space to the sources, in place of a halo */
    double work_bytes;        /* see fy_block_problem */
    double stage_cost;        /* likewise */
    int64_t most_elements;    /* likewise */

    fy_block_stage stage;       /* null for a copy, whose one source is loaded as its destination */
    bool stage_keeps_sources;   /* so a block that a slot still holds is not loaded again */
    fy_block_collector collect; /* or null. With one, the destination has no memory */
    void *context;
} fy_block_job;

typedef struct {
    int (*report)(double done, void *user);
    void *user;
} fy_progress;

typedef struct {
    fy_processors processors;
    fy_block_memory memory;
    ferry_place box_place; /* pinned, if a GPU takes part */
    fy_team *team;         /* null if the blocks are not shared */
    bool keeps_stores;     /* on the caller's thread, so that the slots have none */
    fy_progress progress;
    double done;
    bool has_written;

    /* The job in hand, and what fy_plan_job has made of it. */
    fy_block_job job;
    fy_block_problem problem;
    fy_block_plan plan;
    uint64_t copied; /* a bit for each source that overlaps dst, and needs a temporary */
    int64_t copied_bytes;

    fy_team *outer_team;
} fy_block_call;

/* Whether this thread has asked for progress. Long work is then cut even where nothing else calls
 * for that, so that it can be cancelled. */
bool fy_reports_progress(void);

/* The work between two reports: `most`, or less under a low memory limit. */
int64_t fy_reported_bytes(int64_t most);

/* Whether a verb that has a stage should try blocks first. It must if a view is stored. The first
 * view is its destination. */
bool fy_prefers_blocks(const ferry_view *const *views, int count, ferry_place processor,
                       ferry_stream stream);

/* Waits for the queue, which is from fy_begin_verb. `may_share` is for a verb that writes a store
 * or reduces one. End the call unless this fails. */
ferry_status fy_begin_blocks(fy_block_call **call, fy_queue queue, const fy_processors *processors,
                             bool may_share);
ferry_status fy_end_blocks(fy_block_call *call, ferry_status status);

/* Clears the job in hand, for a space that is not empty, and gives it its destination. */
fy_block_job *fy_new_job(fy_block_call *call, const ferry_view *dst);

/* Bounds the blocks of the job in hand, if the CPU does it all in memory, to what takes
 * under a second. `least` elements are always allowed. */
void fy_bound_for_progress(fy_block_call *call, int64_t least);

/* An array's view in a block. One that is buffered lies at `buffer`, on the processor. */
ferry_view fy_block_view(const fy_block_call *call, int array, const fy_region *block, char *buffer,
                         ferry_place processor);

/* FERRY_NO_MEMORY if no block fits. It touches no array. */
ferry_status fy_plan_job(fy_block_call *call);

/* Plans and runs the job in hand, which is `share` of the call's work. */
ferry_status fy_run_job(fy_block_call *call, double share);

/* Tells the caller of `done`, and gives FERRY_CANCELLED if that is the answer. */
ferry_status fy_report_progress(const fy_block_call *call, double done);

/* The team that shares the job in hand, or null. */
static inline fy_team *fy_team_of_job(const fy_block_call *call) {
    return fy_is_stored(&call->job.view[0]) || call->job.collect ? call->team : NULL;
}
