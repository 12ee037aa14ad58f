/* The beginning and the end of a verb that works in blocks. */
#include <stdlib.h>

#include "blocks/job.h"
#include "runtime/cache.h"
#include "runtime/limit.h"
#include "runtime/stores.h"
#include "system/shortage.h"

/* The pinned buffers of an upload and a download, which the host's limit must also hold. */
enum { MOST_STAGING_BYTES = 128 * FY_MIB };

/* Slots cost about a millisecond, which overlapping the bus's two directions repays from the first
 * size on. In one direction they gain no time, but from the second on they save much memory. */
enum { LEAST_BYTES_EACH_WAY = 128 * FY_MIB };
#define LEAST_BYTES_ONE_WAY ((int64_t)2048 * FY_MIB)

/* The CPU computes on this much in well under a second. */
enum { REPORTED_BYTES = 512 * FY_MIB };

/* What the ranks agree on at the beginning of a call, and at its end. */
enum { BEGINNING = 2, END = 4 };

static _Thread_local fy_progress this_progress;
static _Thread_local bool keeps_stores;

int ferry_keep_stores_on_thread(int keeps) {
    const bool kept = keeps_stores;
    keeps_stores = keeps;
    return kept;
}

void ferry_set_progress(int (*report)(double done, void *user), void *user) {
    this_progress = (fy_progress){report, user};
}

bool fy_reports_progress(void) { return this_progress.report; }

int64_t fy_reported_bytes(int64_t most) { return fy_clamp(fy_memory_limit(), FY_MIB, most); }

void fy_bound_for_progress(fy_block_call *call, int64_t least) {
    /* A CPU's FFT takes this many signals at once on 16 threads. */
    enum { SIGNALS = 128 };
    if (!call->progress.report || call->memory.gpu_turns || call->team) return;
    /* Another pass over a store would cost more than a late report does. */
    for (int i = 0; i < call->job.arrays; i++)
        if (fy_is_stored(&call->job.view[i])) return;
    const int64_t elements = fy_reported_bytes(REPORTED_BYTES) / FY_MAX_ELEMENT;
    call->job.most_elements = fy_max(elements, least * SIGNALS);
}

bool fy_prefers_blocks(const ferry_view *const *views, int count, ferry_place processor,
                       ferry_stream stream) {
    int64_t bytes = 0, up = 0, down = 0;
    bool must_wait = !stream;
    for (int i = 0; i < count; i++) {
        if (fy_is_stored(views[i])) return true;
        const int64_t own = fy_count(&views[i]->shape) * fy_size(views[i]->dtype);
        bytes += own;
        if (fy_processor_of(views[i]->place) != processor)
            *(i ? &up : &down) += fy_view_bytes(views[i]);
        must_wait |= own > 0 && views[i]->place == FERRY_HOST;
    }
    const bool is_long =
        fy_is_gpu(processor)
            ? fy_min(up, down) >= LEAST_BYTES_EACH_WAY || up + down >= LEAST_BYTES_ONE_WAY
            : fy_reports_progress() && bytes > fy_reported_bytes(REPORTED_BYTES);
    /* An overlap would take a temporary, which work in one piece can often do without. */
    for (int i = 1; i < count && is_long; i++)
        if (fy_views_meet(views[0], views[i]) && !fy_is_same_array(views[0], views[i]))
            return false;
    return is_long && must_wait;
}

ferry_status fy_report_progress(const fy_block_call *call, double done) {
    if (!call->progress.report) return FERRY_OK;
    fy_callback callback;
    fy_begin_callback(&callback);
    const int cancels = call->progress.report(done, call->progress.user);
    fy_end_callback(&callback, "", FERRY_OK);
    return cancels && done < 1 ? FY_FAIL(FERRY_CANCELLED, "cancelled at %.0f%%", 100 * done)
                               : FERRY_OK;
}

/* A quarter of what is free is left to other programs, and an eighth of a GPU's limit to the
 * scratch of transfers. */
static fy_block_memory memory_for(const fy_processors *processors) {
    const int64_t limit = fy_memory_limit();
    fy_block_memory memory = {.gpu_bytes = limit - limit / 8, .places = processors->count};
    for (int i = 0; i < processors->count; i++) {
        const ferry_place place = processors->place[i];
        int64_t turns = 0;
        for (int other = 0; other < processors->count; other++)
            turns += processors->place[other] == place;
        if (!fy_is_gpu(place)) {
            memory.host_turns = turns;
            continue;
        }
        memory.gpu_turns = fy_max(memory.gpu_turns, turns);
        memory.gpu_bytes = fy_min(memory.gpu_bytes, fy_free_bytes(place) / 4 * 3);
    }
    const int64_t staging = memory.gpu_turns ? fy_min(limit / 2, MOST_STAGING_BYTES) : 0;
    memory.host_bytes = fy_min(limit - staging, fy_free_bytes(FERRY_HOST) / 4 * 3);
    return memory;
}

/* All ranks plan for the tightest of them, and so cut alike. */
static ferry_status agree_on_memory(fy_team *team, ferry_status status, fy_block_memory *memory) {
    int64_t least[FY_MOST_AGREED] = {memory->gpu_bytes, memory->host_bytes, -memory->gpu_turns,
                                     -memory->host_turns, -memory->places};
    FY_TRY(fy_agree(team, status, BEGINNING, least, FY_MOST_AGREED));
    *memory = (fy_block_memory){least[0], least[1], -least[2], -least[3], -least[4]};
    return FERRY_OK;
}

ferry_status fy_begin_blocks(fy_block_call **made, fy_queue queue, const fy_processors *processors,
                             bool may_share) {
    fy_team *const team =
        may_share && fy_this_team && fy_this_team->ranks.size > 1 ? fy_this_team : NULL;
    fy_block_memory memory = {0};
    fy_block_call *call = NULL;
    ferry_status status = fy_refuse_capture(queue, "work in blocks");
    if (status == FERRY_OK) status = fy_check_memory_setting();
    if (status == FERRY_OK) status = fy_finish_queue(queue, status);
    if (status == FERRY_OK) {
        memory = memory_for(processors);
        call = fy_calloc(sizeof *call);
        if (!call) status = FY_FAIL(FERRY_NO_MEMORY, "no memory to plan the blocks");
    }
    status = agree_on_memory(team, status, &memory);
    if (status != FERRY_OK || !call) {
        free(call);
        return status;
    }
    call->processors = *processors;
    call->memory = memory;
    call->box_place =
        fy_is_gpu(queue.place) || fy_is_gpu(processors->place[0]) ? FERRY_PINNED : FERRY_HOST;
    call->team = team;
    call->keeps_stores = keeps_stores;
    /* The verbs that a stage or a store calls are parts of this one. */
    call->progress = this_progress;
    call->outer_team = fy_this_team;
    this_progress = (fy_progress){NULL, NULL};
    fy_this_team = NULL;
    *made = call;
    return FERRY_OK;
}

ferry_status fy_end_blocks(fy_block_call *call, ferry_status status) {
    status = fy_agree(call->team, status, END, NULL, 0);
    if (status == FERRY_OK && call->has_written) fy_report_progress(call, 1);
    this_progress = call->progress;
    fy_this_team = call->outer_team;
    free(call);
    return status;
}
