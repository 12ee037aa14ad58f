#include "filters/filter.h"

#include <string.h>

#include "runtime/arguments.h"
#include "runtime/cache.h"
#include "runtime/limit.h"
#include "runtime/stores.h"
#include "verbs/verbs.h"

/* Less scratch than this is taken without asking what the host has free. */
enum { UNCHECKED_BYTES = 64 * FY_MIB };

/* With less to move, halos and a new result's page faults cost blocks more than overlap gains. */
enum { LEAST_OVERLAPPED_BYTES = 1024 * FY_MIB };

ferry_status fy_define_filter(fy_filter *filter, const ferry_view *dst, const ferry_view *src,
                              ferry_mode mode, double value, ferry_place place,
                              const int64_t reserved[4]) {
    FY_TRY(fy_check_pair(dst, src));
    FY_TRY(fy_check_same_rank(dst, src));
    FY_TRY(fy_check_convertible(dst, src));
    FY_TRY(fy_check_reserved(reserved));
    FY_TRY(fy_check_mode(mode));
    FY_TRY(fy_check_place(place, "options.place"));
    if (place == FERRY_AUTO && fy_is_gpu(dst->place)) place = dst->place;
    if (place == FERRY_AUTO && fy_is_gpu(src->place)) place = src->place;
    FY_TRY(fy_resolve_place(&place));
    *filter = (fy_filter){dst, src, mode, value, .processor = fy_processor_of(place)};
    return FERRY_OK;
}

ferry_status fy_check_unused_axis(const fy_filter *filter, const char *name, int axis,
                                  bool is_set) {
    if (!is_set || axis < filter->src->shape.rank) return FERRY_OK;
    return FY_FAIL(FERRY_OUT_OF_RANGE, "options.%s[%d] is set, but the views have rank %d", name,
                   axis, filter->src->shape.rank);
}

ferry_status fy_begin_filter(fy_queue *queue, const fy_filter *filter, ferry_place other,
                             ferry_stream stream) {
    const ferry_place places[] = {filter->processor, filter->dst->place, filter->src->place, other};
    return fy_begin_verb_in_primary(queue, places, other ? 4 : 3, stream);
}

/* ---- One block ------------------------------------------------------------------------------- */

static fy_filter_block part_of_block(const fy_filter_block *block, bool is_imaginary) {
    fy_filter_block part = *block;
    for (ferry_view *view = part.view; view < part.view + 2; view++) {
        if (!fy_is_complex(view->dtype)) continue;
        view->dtype = fy_part_type(view->dtype);
        view->data = (char *)view->data + is_imaginary * fy_size(view->dtype);
    }
    part.value = is_imaginary ? 0 : block->value;
    return part;
}

int64_t fy_filter_scratch_bytes(const fy_filter *filter, const fy_filter_block *block) {
    const fy_filter_block real = part_of_block(block, false);
    return filter->scratch_bytes(filter, filter->takes_complex ? block : &real);
}

ferry_status fy_apply_filter(const fy_filter *filter, fy_queue queue,
                             const fy_filter_block *block) {
    if (filter->takes_complex || !fy_is_complex(block->view[FY_DST].dtype))
        return filter->apply(filter, queue, block);
    const fy_filter_block real = part_of_block(block, false),
                          imaginary = part_of_block(block, true);
    FY_TRY(filter->apply(filter, queue, &real));
    return fy_is_complex(block->view[FY_SRC].dtype)
               ? filter->apply(filter, queue, &imaginary)
               : fy_fill(queue, &imaginary.view[FY_DST], &(fy_element){{0}});
}

/* A stencil reads src along dst's rows, so a transposing copy is quicker where src has others. */
static bool is_crossed(const fy_filter *filter) {
    const ferry_view *dst = filter->dst, *src = filter->src;
    if (filter->map || dst->shape.rank < 2) return false;
    const int row = fy_memory_order(dst).axis[0];
    const ferry_view distinct = fy_without_repeats(*src);
    return fy_abs(src->stride[row]) >= 32 && fy_memory_order(&distinct).axis[0] != row;
}

/* A bit for each side that the filter can use where it lies. In place, dst is written last, so that
 * work which runs out of memory can begin again in blocks. */
static unsigned usable_sides(const fy_filter *filter) {
    const bool writes = fy_is_within_reach(filter->dst, filter->processor) &&
                        !fy_views_meet(filter->dst, filter->src);
    const bool reads = fy_is_within_reach(filter->src, filter->processor) && !is_crossed(filter);
    return (unsigned)writes << FY_DST | (unsigned)reads << FY_SRC;
}

/* ---- In one piece ---------------------------------------------------------------------------- */

/* An affine map may read only a small part of src. */
static ferry_view needed_source(const fy_filter *filter, int64_t *first) {
    if (!filter->map || filter->map->mode == FERRY_WRAP) return *filter->src;
    const fy_region box = fy_mapped_region(filter->map, &(fy_region){.shape = filter->dst->shape});
    memcpy(first, box.origin, sizeof box.origin);
    return fy_part_of(filter->src, &box);
}

static fy_filter_block whole_block(const fy_filter *filter, fy_arena *stand_ins,
                                   ferry_view *needed) {
    fy_filter_block block = {.value = filter->value};
    block.view[FY_DST] = *filter->dst;
    block.view[FY_SRC] = *needed = needed_source(filter, block.first[FY_SRC]);
    const unsigned usable = usable_sides(filter);
    for (int side = 0; side < 2; side++) {
        ferry_view *view = &block.view[side];
        const fy_order order = fy_memory_order(filter->map ? view : filter->dst);
        if (!(usable >> side & 1))
            *view = fy_next_array(stand_ins, view->dtype, view->shape, &order);
    }
    return block;
}

static ferry_status apply_whole(fy_filter *filter, fy_workspace *space, int64_t stand_in_bytes) {
    fy_arena stand_ins = {.place = filter->processor};
    if (stand_in_bytes) FY_TRY(fy_take_scratch(space, stand_in_bytes, &stand_ins.memory));
    ferry_view needed;
    const fy_filter_block block = whole_block(filter, &stand_ins, &needed);
    const unsigned usable = usable_sides(filter);
    if (!(usable >> FY_SRC & 1)) FY_TRY(fy_copy(space->queue, &block.view[FY_SRC], &needed));
    FY_TRY(fy_apply_filter(filter, space->queue, &block));
    filter->has_written = true;
    return usable >> FY_DST & 1 ? FERRY_OK
                                : fy_copy(space->queue, filter->dst, &block.view[FY_DST]);
}

static ferry_status run_whole(fy_filter *filter, fy_queue queue) {
    fy_arena stand_ins = fy_counting_arena(filter->processor);
    const fy_filter_block block = whole_block(filter, &stand_ins, &(ferry_view){0});
    const int64_t bytes = stand_ins.bytes + fy_filter_scratch_bytes(filter, &block);
    FY_TRY(fy_check_memory_limit(bytes, "the filter's scratch"));
    /* The host would promise the memory, and kill the process that used it. */
    if (!fy_is_gpu(filter->processor) && bytes > UNCHECKED_BYTES &&
        bytes > fy_free_bytes(FERRY_HOST) / 4 * 3)
        return FY_FAIL(FERRY_NO_MEMORY, "the filter's scratch takes %" PRId64 " bytes", bytes);
    fy_workspace space;
    FY_TRY(fy_open_workspace(&space, queue, filter->processor,
                             (const ferry_view *[]){filter->dst, filter->src}, 2));
    return fy_close_workspace(&space, apply_whole(filter, &space, stand_ins.bytes));
}

/* ---- In blocks ------------------------------------------------------------------------------- */

typedef struct {
    const fy_filter *filter;
    const fy_block_call *call;
} stage;

static ferry_status filter_block(fy_queue queue, const ferry_view *views, const fy_region *region,
                                 void *context) {
    const stage *s = context;
    fy_filter_block block = {{views[FY_DST], views[FY_SRC]},
                             .value = s->filter->value,
                             .sole_call = s->call->plan.blocks == 1 ? s->call : NULL};
    const fy_region held = fy_array_region(&s->call->problem, FY_SRC, region);
    memcpy(block.first[FY_DST], region->origin, sizeof region->origin);
    memcpy(block.first[FY_SRC], held.origin, sizeof held.origin);
    return fy_apply_filter(s->filter, queue, &block);
}

/* The scratch of a block in the middle that is as large as any, and the elements of its larger
 * view. */
static int64_t scratch_of_block(const stage *s, int64_t *elements) {
    const fy_block_call *call = s->call;
    fy_arena arena = fy_counting_arena(s->filter->processor);
    fy_filter_block block = {.value = s->filter->value};
    for (int side = 0; side < 2; side++) {
        const ferry_shape shape = fy_largest_array_shape(&call->problem, side, &call->plan.grid);
        block.view[side] =
            fy_next_array(&arena, call->job.view[side].dtype, shape, &call->job.order);
        *elements = fy_max(*elements, fy_count(&shape));
    }
    for (int a = 0; a < call->job.space.rank && !s->filter->map; a++)
        block.first[FY_DST][a] = fy_min(s->filter->halo[a], block.view[FY_SRC].shape.dim[a] -
                                                                block.view[FY_DST].shape.dim[a]);
    return fy_filter_scratch_bytes(s->filter, &block);
}

static ferry_status plan_and_run(fy_block_call *call, stage *s) {
    const fy_filter *filter = s->filter;
    fy_block_job *job = fy_new_job(call, filter->dst);
    job->view[job->arrays++] = *filter->src;
    for (int a = 0; a < job->space.rank; a++)
        job->halo[a] = fy_min(filter->halo[a], job->space.dim[a]);
    job->clips_halo = true;
    job->map = filter->map;
    job->mode = filter->map ? filter->map->mode : filter->mode;
    /* A part that wraps round is not a view. */
    job->unbuffered = usable_sides(filter) & ~((unsigned)(job->mode == FERRY_WRAP) << FY_SRC);
    /* In place, a block's neighbours may be loaded while it is worked on. */
    if (fy_views_meet(filter->dst, filter->src)) job->unbuffered = 0;
    job->stage = filter_block;
    job->context = s;
    job->stage_cost = filter->stage_cost;
    if (filter->stage_cost == 0) fy_bound_for_progress(call, 1);
    for (;;) {
        FY_TRY(fy_plan_job(call));
        int64_t elements = 1, spare = call->plan.work_bytes - scratch_of_block(s, &elements);
        FY_TRY(fy_agree(call->team, FERRY_OK, (uint64_t)elements << 8, &spare, 1));
        if (spare >= 0) return fy_run_job(call, 1);
        job->work_bytes = 1.05 * (double)(call->plan.work_bytes - spare) / (double)elements;
    }
}

static ferry_status run_in_blocks(fy_filter *filter, fy_queue queue) {
    fy_block_call *call = NULL;
    FY_TRY(fy_begin_blocks(&call, queue, &(fy_processors){1, {filter->processor}},
                           fy_is_shared(filter->dst)));
    const ferry_status status = plan_and_run(call, &(stage){filter, call});
    filter->has_written = call->has_written;
    return fy_end_blocks(call, status);
}

static bool prefers_blocks(const fy_filter *filter, ferry_stream stream) {
    const ferry_view *views[] = {filter->dst, filter->src};
    if (filter->stage_cost > 0) return fy_reports_progress() && !stream;
    if (fy_is_gpu(filter->processor) &&
        fy_view_bytes(filter->dst) + fy_view_bytes(filter->src) < LEAST_OVERLAPPED_BYTES)
        return false;
    /* In place, an affine map's blocks would need a temporary on the host. */
    return !(filter->map && fy_views_meet(filter->dst, filter->src)) &&
           fy_prefers_blocks(views, 2, filter->processor, stream);
}

ferry_status fy_run_filter(fy_filter *filter, fy_queue queue, ferry_stream stream) {
    if (filter->uploads_weights) FY_TRY(fy_refuse_capture(queue, "a filter with so many weights"));
    if (fy_is_stored(filter->dst) || fy_is_stored(filter->src)) return run_in_blocks(filter, queue);
    const bool tries_blocks = prefers_blocks(filter, stream);
    const ferry_status status = (tries_blocks ? run_in_blocks : run_whole)(filter, queue);
    if (status != FERRY_NO_MEMORY || filter->has_written) return status;
    if (!tries_blocks) return run_in_blocks(filter, queue);
    /* The refusal of the blocks tells how little memory would do. */
    fy_failure in_blocks = {.status = FERRY_OK};
    fy_record_failure(&in_blocks, status);
    const ferry_status whole = run_whole(filter, queue);
    return whole == FERRY_NO_MEMORY ? fy_report_failure(&in_blocks) : whole;
}
