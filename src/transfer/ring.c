/* The ring copies between a GPU and pageable memory, in chunks. Each chunk passes through a pinned
 * buffer in two legs: the host's threads copy it in the host's own order, and the GPU's leg is a
 * relay on a stream. An upload runs them in that order, and a download in the other. Several chunks
 * are in flight at once, each in a slot. */
#include <sched.h>

#include "runtime/limit.h"
#include "runtime/staging.h"
#include "transfer/routes.h"

/* With 4 chunks in flight, their buffers stay in L3. */
enum { MOST_SLOTS = 4 };

/* A download cycles through up to 64 MiB, which exceeds the L2 caches of 16 cores. */
enum { MOST_STAGING_BUFFERS = 16 };

/* Start at most 2 chunks, so that the oldest finishes early. */
enum { MOST_IN_FIRST_LEG = 2 };

typedef struct {
    char *scratch;
    fy_queue queue;
    fy_move leg[2];
    fy_cpu_job job;
} slot;

typedef struct {
    const fy_copy_plan *plan;
    int host; /* the host's side */
    int64_t chunk_bytes;
    fy_staging_buffer *staging[MOST_STAGING_BUFFERS];
    int staging_count, slots;
    int64_t buffers, buffers_per_staging; /* each staging buffer is cut into buffers of one chunk */
    slot slot[MOST_SLOTS];
    /* Chunks that have begun their source's leg, begun their destination's, and ended both. */
    int64_t begun, advanced, ended;
} ring;

static slot *slot_of(ring *r, int64_t chunk) { return &r->slot[chunk % r->slots]; }

static char *buffer_of(const ring *r, int64_t chunk) {
    const int64_t n = chunk % r->buffers;
    return r->staging[n / r->buffers_per_staging]->memory +
           n % r->buffers_per_staging * r->chunk_bytes;
}

static ferry_status begin_leg(ring *r, slot *s, int side) {
    if (side != r->host)
        return fy_relay_chunk(s->queue, &s->leg[side], &s->scratch, r->chunk_bytes);
    if (side == FY_SRC)
        fy_cpu.start_packing(&s->job, &s->leg[side], r->plan->bus_bytes);
    else
        fy_cpu.start_unpacking(&s->job, &s->leg[side], r->buffers * r->chunk_bytes);
    return FERRY_OK;
}

static ferry_status poll_leg(ring *r, int64_t chunk, int side, bool *is_done) {
    if (side != r->host) return fy_gpu.is_idle(slot_of(r, chunk)->queue, is_done);
    *is_done = fy_is_finished(&slot_of(r, chunk)->job.tasks);
    return FERRY_OK;
}

static void help_host_leg(ring *r) {
    bool uploads = r->host == FY_SRC;
    for (int64_t i = uploads ? r->advanced : r->ended; i < (uploads ? r->begun : r->advanced); i++)
        if (fy_help(&slot_of(r, i)->job.tasks)) return;
    sched_yield();
}

/* Does the most urgent thing that can be done now. */
static ferry_status advance(ring *r) {
    bool is_done = false;
    if (r->advanced < r->begun) FY_TRY(poll_leg(r, r->advanced, FY_SRC, &is_done));
    if (is_done) return begin_leg(r, slot_of(r, r->advanced++), FY_DST);

    if (r->begun < r->plan->chunks.boxes && r->begun - r->ended < r->slots &&
        r->begun - r->advanced < MOST_IN_FIRST_LEG) {
        fy_move chunk = fy_box(&r->plan->chunks, r->begun);
        const fy_buffer pinned = {buffer_of(r, r->begun), r->plan->buffer_type, FERRY_PINNED,
                                  false};
        slot *s = slot_of(r, r->begun++);
        fy_split_move(&chunk, pinned, s->leg);
        return begin_leg(r, s, FY_SRC);
    }
    if (r->ended < r->advanced) FY_TRY(poll_leg(r, r->ended, FY_DST, &is_done));
    if (is_done)
        r->ended++;
    else
        help_host_leg(r);
    return FERRY_OK;
}

static ferry_status run_chunks(ring *r, ferry_place gpu) {
    ferry_status status = FERRY_OK;
    int opened = 0;
    while (opened < r->slots && status == FERRY_OK) {
        slot *s = &r->slot[opened];
        s->queue.place = gpu;
        status = fy_take_stream(&s->queue);
        opened += status == FERRY_OK;
    }
    while (r->ended < r->plan->chunks.boxes && status == FERRY_OK) status = advance(r);
    for (slot *s = r->slot + opened - 1; s >= r->slot; s--) {
        if (status != FERRY_OK) {
            fy_finish(&s->job.tasks);
            fy_gpu.wait(s->queue);
        }
        fy_free_scratch(s->queue, s->scratch);
        fy_return_stream(s->queue);
    }
    return status;
}

/* A download has more buffers than slots, so that each has left the cores' caches by its turn. */
static ferry_status take_buffers(ring *r, ferry_place gpu) {
    int64_t bytes = r->host == FY_DST ? fy_cpu.l2_eviction_bytes() : 0;
    int64_t wanted =
        fy_min(r->plan->chunks.boxes, fy_max(fy_ceil_div(bytes, r->chunk_bytes), MOST_SLOTS));
    r->buffers_per_staging = fy_gpu.limits.staging_bytes / r->chunk_bytes;
    int64_t staging = fy_min(fy_ceil_div(wanted, r->buffers_per_staging), MOST_STAGING_BUFFERS);
    /* An upload and a download together take at most half of the memory limit. */
    staging = fy_clamp(fy_memory_limit() / 4 / fy_gpu.limits.staging_bytes, 1, staging);
    FY_TRY(fy_take_staging(gpu, r->staging, (int)staging, &r->staging_count));
    r->buffers = fy_min(wanted, r->staging_count * r->buffers_per_staging);
    r->slots = (int)fy_min(r->buffers, MOST_SLOTS);
    return FERRY_OK;
}

/* The next ring starts with the staging buffer that was used longest ago. */
static void return_buffers(const ring *r) {
    int oldest = (int)fy_ceil_div(r->begun % r->buffers, r->buffers_per_staging);
    fy_return_staging(r->staging, oldest);
    fy_return_staging(r->staging + oldest, r->staging_count - oldest);
}

ferry_status fy_run_ring(fy_queue queue, const fy_copy_plan *plan) {
    FY_TRY(fy_refuse_capture(queue, "a copy that the CPU packs; use dense pinned memory"));
    FY_TRY(fy_gpu.wait(queue));
    ring r = {.plan = plan, .host = plan->far, .chunk_bytes = plan->buffer_bytes};
    FY_TRY(take_buffers(&r, queue.place));
    fy_mapping_job mapping = {0};
    if (plan->move.place[FY_DST] == FERRY_HOST) fy_cpu.start_mapping_pages(&mapping, &plan->move);
    ferry_status status = run_chunks(&r, queue.place);
    fy_finish(&mapping.tasks);
    return_buffers(&r);
    return status;
}
