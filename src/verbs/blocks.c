/* ferry_blocks and ferry_explain_blocks, which read the same plan. */
#include <stdio.h>
#include <string.h>

#include "blocks/job.h"
#include "runtime/arguments.h"
#include "runtime/stores.h"
#include "verbs/verbs.h"

/* Longer than any axis that fits in memory, and short enough for sums of lengths. */
#define MOST_HALO ((int64_t)1 << 40)

typedef struct {
    const ferry_view *dst, *src;
    int count;
    ferry_block_stage stage;
    void *user;
    const ferry_blocks_options *options;
} request;

static ferry_status check_source(const request *r, int number) {
    const ferry_view *src = &r->src[number];
    char name[32];
    snprintf(name, sizeof name, "src[%d]", number);
    FY_TRY(fy_check_readable(src, name));
    const ferry_shape *own = &src->shape, *all = &r->dst->shape;
    if (own->rank != all->rank && own->rank != 0)
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "%s %s must have rank 0 or that of dst %s", name,
                       fy_shape_text(own).text, fy_shape_text(all).text);
    for (int a = 0; a < own->rank; a++)
        if (!r->options->is_whole[a] && own->dim[a] != all->dim[a] && own->dim[a] != 1)
            return FY_FAIL(FERRY_SHAPE_MISMATCH,
                           "axis %d has length %" PRId64 " in dst %s but %" PRId64
                           " in %s %s, and is not whole",
                           a, all->dim[a], fy_shape_text(all).text, own->dim[a], name,
                           fy_shape_text(own).text);
    return FERRY_OK;
}

static ferry_status check_options(const ferry_blocks_options *options, int rank) {
    FY_TRY(fy_check_reserved(options->reserved));
    FY_TRY(fy_check_mode(options->mode));
    if (options->work_bytes < 0)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "options.work_bytes is %" PRId64 ", which is negative",
                       options->work_bytes);
    for (int a = 0; a < FERRY_MAX_RANK; a++) {
        if (options->halo[a] < 0 || options->halo[a] > MOST_HALO)
            return FY_FAIL(FERRY_OUT_OF_RANGE,
                           "options.halo[%d] is %" PRId64 "; the limit is 0 to 2^40", a,
                           options->halo[a]);
        if (a >= rank && (options->halo[a] || options->is_whole[a]))
            return FY_FAIL(FERRY_OUT_OF_RANGE, "options.%s[%d] is set, but dst has rank %d",
                           options->halo[a] ? "halo" : "is_whole", a, rank);
    }
    return FERRY_OK;
}

static ferry_status check(const request *r, fy_processors *processors) {
    if (r->dst->status != FERRY_OK) return fy_replay_failure(r->dst, "dst");
    if (r->count < 0 || r->count > FERRY_MAX_OPERANDS)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "there are %d sources; the limit is %d", r->count,
                       FERRY_MAX_OPERANDS);
    if (r->count > 0 && !r->src) return FY_FAIL(FERRY_BAD_ARGUMENT, "src is null");
    for (int i = 0; i < r->count; i++)
        if (r->src[i].status != FERRY_OK) return fy_replay_failure(&r->src[i], "src");
    FY_TRY(fy_check_destination(r->dst));
    FY_TRY(check_options(r->options, r->dst->shape.rank));
    ferry_place usual = fy_is_gpu(r->dst->place) ? r->dst->place : FERRY_AUTO;
    for (int i = 0; i < r->count; i++) {
        FY_TRY(check_source(r, i));
        if (!usual && fy_is_gpu(r->src[i].place)) usual = r->src[i].place;
    }
    return fy_list_processors(processors, r->options->places, usual);
}

static ferry_status call_stage(fy_queue queue, const ferry_view *views, const fy_region *region,
                               void *context) {
    const request *r = context;
    ferry_view src[r->count + 1]; /* the stage runs on what is left of the stack */
    for (int i = 0; i < r->count; i++) {
        src[i] = views[1 + i];
        if (r->src[i].shape.rank == 0) src[i].shape = (ferry_shape){0};
    }
    ferry_block block = {.dst = views[0], .src = src, .count = r->count};
    memcpy(block.origin, region->origin, sizeof block.origin);
    return FY_CALL_BACK("the stage", r->stage(&block, queue.stream, r->user));
}

static void define_job(fy_block_call *call, request *r) {
    fy_block_job *job = fy_new_job(call, r->dst);
    const int rank = r->dst->shape.rank;
    for (int i = 0; i < r->count; i++) job->view[job->arrays++] = fy_with_rank(&r->src[i], rank);
    for (int a = 0; a < rank; a++) {
        job->is_whole[a] = r->options->is_whole[a];
        job->halo[a] = job->is_whole[a] ? 0 : r->options->halo[a];
    }
    job->order = fy_layout_order(FERRY_ROW_MAJOR, rank);
    job->mode = r->options->mode;
    job->value = r->options->value;
    job->work_bytes = (double)r->options->work_bytes;
    job->stage = call_stage;
    job->context = r;
}

static ferry_status begin_verb(fy_queue *queue, const request *r, const fy_processors *processors) {
    ferry_place places[FERRY_MAX_PLACES + FY_MOST_BLOCK_ARRAYS];
    int count = 0;
    for (int i = 0; i < processors->count; i++) places[count++] = processors->place[i];
    places[count++] = r->dst->place;
    for (int i = 0; i < r->count; i++) places[count++] = r->src[i].place;
    return fy_begin_verb_in_primary(queue, places, count, NULL);
}

static const ferry_blocks_options defaults;

ferry_status ferry_blocks(ferry_view dst, const ferry_view *src, int count, ferry_block_stage stage,
                          void *user, const ferry_blocks_options *options) {
    fy_name_call(__func__);
    request r = {&dst, src, count, stage, user, options ? options : &defaults};
    fy_processors processors;
    FY_TRY(check(&r, &processors));
    if (!stage) return FY_FAIL(FERRY_BAD_ARGUMENT, "stage is null");
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    fy_queue queue;
    FY_TRY(begin_verb(&queue, &r, &processors));
    fy_block_call *call = NULL;
    FY_TRY(fy_begin_blocks(&call, queue, &processors, fy_is_shared(&dst)));
    define_job(call, &r);
    return fy_end_verb(queue, fy_end_blocks(call, fy_run_job(call, 1)));
}

ferry_status ferry_explain_blocks(ferry_view dst, const ferry_view *src, int count,
                                  const ferry_blocks_options *options, char *text, size_t size) {
    fy_name_call(__func__);
    request r = {&dst, src, count, NULL, NULL, options ? options : &defaults};
    fy_processors processors;
    FY_TRY(check(&r, &processors));
    FY_TRY(fy_check_text(text, size));
    snprintf(text, size, "nothing to do: dst is empty");
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    fy_block_call *call = NULL;
    FY_TRY(fy_begin_blocks(&call, (fy_queue){FERRY_HOST, NULL}, &processors, false));
    define_job(call, &r);
    const ferry_status status = fy_plan_job(call);
    if (status == FERRY_OK) fy_describe_blocks(&call->plan, &call->memory, text, size);
    return fy_end_blocks(call, status);
}
