/* The ring. Each chunk passes through a pinned cell in two stages: the host's threads copy it in
 * the host's own order, and the GPU's side of it is a relay on a stream. An upload runs them in
 * that order, and a download in the other. Several chunks are in flight at once, each in a slot. */
#include <sched.h>

#include "runtime/staging.h"
#include "transfer/routes.h"

/* Few enough for the chunks in flight to stay in the processor's shared cache. */
enum { MOST_SLOTS = 4 };
enum { MOST_BLOCKS = 16 };
/* More would share the bus and the threads, and so delay the first. */
enum { MOST_IN_FIRST_STAGE = 2 };

typedef struct {
    char *scratch;
    fy_queue lane;
    fy_move leg[2];
    fy_cpu_job job;
} slot;

typedef struct {
    const fy_copy_plan *plan;
    int host; /* the host's side */
    int64_t chunk_bytes;
    fy_staging_block *block[MOST_BLOCKS];
    int blocks, slots;
    int64_t cells, block_cells;
    slot slot[MOST_SLOTS];
    /* Chunks that have begun their source's stage, begun their destination's, and ended both. */
    int64_t begun, advanced, ended;
} ring;

static slot *slot_of(ring *r, int64_t chunk) { return &r->slot[chunk % r->slots]; }

static char *cell_of(const ring *r, int64_t chunk) {
    int64_t cell = chunk % r->cells;
    return r->block[cell / r->block_cells]->memory + cell % r->block_cells * r->chunk_bytes;
}

static ferry_status begin_stage(ring *r, slot *s, int side) {
    if (side != r->host) return fy_relay_chunk(s->lane, &s->leg[side], &s->scratch, r->chunk_bytes);
    if (side == FY_SRC)
        fy_cpu.start_packing(&s->job, &s->leg[side], r->plan->bus_bytes);
    else
        fy_cpu.start_unpacking(&s->job, &s->leg[side], r->cells * r->chunk_bytes);
    return FERRY_OK;
}

static ferry_status poll_stage(ring *r, int64_t chunk, int side, bool *is_done) {
    if (side != r->host) return fy_gpu.is_idle(slot_of(r, chunk)->lane, is_done);
    *is_done = fy_is_finished(&slot_of(r, chunk)->job.batch);
    return FERRY_OK;
}

static void help_host_stage(ring *r) {
    bool uploads = r->host == FY_SRC;
    for (int64_t i = uploads ? r->advanced : r->ended; i < (uploads ? r->begun : r->advanced); i++)
        if (fy_help(&slot_of(r, i)->job.batch)) return;
    sched_yield();
}

/* Does the most urgent thing that can be done now. */
static ferry_status turn(ring *r) {
    bool is_done = false;
    if (r->advanced < r->begun) FY_TRY(poll_stage(r, r->advanced, FY_SRC, &is_done));
    if (is_done) return begin_stage(r, slot_of(r, r->advanced++), FY_DST);

    if (r->begun < r->plan->chunks.boxes && r->begun - r->ended < r->slots &&
        r->begun - r->advanced < MOST_IN_FIRST_STAGE) {
        fy_move chunk = fy_box(&r->plan->chunks, r->begun);
        const fy_buffer cell = {cell_of(r, r->begun), r->plan->buffer_type, FERRY_PINNED, false};
        slot *s = slot_of(r, r->begun++);
        fy_split_move(&chunk, cell, s->leg);
        return begin_stage(r, s, FY_SRC);
    }
    if (r->ended < r->advanced) FY_TRY(poll_stage(r, r->ended, FY_DST, &is_done));
    if (is_done)
        r->ended++;
    else
        help_host_stage(r);
    return FERRY_OK;
}

static ferry_status spin(ring *r, ferry_place gpu) {
    ferry_status status = FERRY_OK;
    int opened = 0;
    while (opened < r->slots && status == FERRY_OK) {
        slot *s = &r->slot[opened];
        s->lane.place = gpu;
        status = fy_take_lane(&s->lane);
        opened += status == FERRY_OK;
    }
    while (r->ended < r->plan->chunks.boxes && status == FERRY_OK) status = turn(r);
    for (slot *s = r->slot + opened - 1; s >= r->slot; s--) {
        if (status != FERRY_OK) {
            fy_finish(&s->job.batch);
            fy_gpu.wait(s->lane);
        }
        fy_free_scratch(s->lane, s->scratch);
        fy_return_lane(s->lane);
    }
    return status;
}

/* A download has more cells than slots, so that each has left the cores' caches by its turn. */
static ferry_status take_cells(ring *r, ferry_place gpu) {
    int64_t bytes = r->host == FY_DST ? fy_cpu.l2_eviction_bytes() : 0;
    int64_t wanted =
        fy_min(r->plan->chunks.boxes, fy_max(fy_ceil_div(bytes, r->chunk_bytes), MOST_SLOTS));
    r->block_cells = fy_gpu.limits.block_bytes / r->chunk_bytes;
    int64_t blocks = fy_min(fy_ceil_div(wanted, r->block_cells), MOST_BLOCKS);
    FY_TRY(fy_take_blocks(gpu, r->block, (int)blocks, &r->blocks));
    r->cells = fy_min(wanted, r->blocks * r->block_cells);
    r->slots = (int)fy_min(r->cells, MOST_SLOTS);
    return FERRY_OK;
}

/* The next ring starts with the block that was used longest ago. */
static void return_cells(const ring *r) {
    int oldest = (int)fy_ceil_div(r->begun % r->cells, r->block_cells);
    fy_return_blocks(r->block, oldest);
    fy_return_blocks(r->block + oldest, r->blocks - oldest);
}

ferry_status fy_run_ring(fy_queue queue, const fy_copy_plan *plan) {
    FY_TRY(fy_refuse_capture(queue, "a copy that the CPU packs; use dense pinned memory"));
    FY_TRY(fy_gpu.wait(queue));
    if (plan->move.place[FY_DST] == FERRY_HOST) fy_cpu.prepare_pages(&plan->move);
    ring r = {.plan = plan, .host = plan->far, .chunk_bytes = plan->buffer_bytes};
    FY_TRY(take_cells(&r, queue.place));
    ferry_status status = spin(&r, queue.place);
    return_cells(&r);
    return status;
}
