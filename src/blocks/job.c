/* From a job's views to the planner's problem. */
#include "blocks/job.h"

#include <string.h>

#include "runtime/limit.h"
#include "runtime/stores.h"

fy_block_job *fy_new_job(fy_block_call *call, const ferry_view *dst) {
    fy_block_job *job = memset(&call->job, 0, sizeof call->job);
    job->space = dst->shape;
    job->order = fy_memory_order(dst);
    job->view[job->arrays++] = *dst;
    return job;
}

ferry_view fy_block_view(const fy_block_call *call, int array, const fy_region *block, char *buffer,
                         ferry_place processor) {
    const ferry_view *whole = &call->job.view[array];
    const fy_region region = fy_array_region(&call->problem, array, block);
    if (!call->problem.array[array].is_buffered) return fy_part_of(whole, &region);
    return fy_dense_view(buffer, whole->dtype, region.shape, &call->job.order, processor);
}

static void describe_array(fy_block_array *array, const fy_block_job *job, int number) {
    const ferry_view *view = &job->view[number];
    const bool is_stored = fy_is_stored(view) && fy_count(&view->shape) > 0;
    *array = (fy_block_array){.shape = view->shape,
                              .size = fy_size(view->dtype),
                              .order = fy_memory_order(view),
                              .is_stored = is_stored,
                              .is_buffered = !(job->unbuffered >> number & 1),
                              .is_boxed = is_stored || (number == 0 && job->collect)};
    if (!is_stored) return;
    const fy_selection selection = fy_selection_of(view);
    for (int a = 0; a < view->shape.rank; a++)
        array->chunking[a] = fy_chunking_along(fy_store_of(view), &selection, view->shape.rank, a);
}

/* Whether each element of the source lies within dst's element of the same block. */
static bool is_in_place(const fy_block_job *job, const ferry_view *src) {
    const ferry_view *dst = &job->view[0];
    bool is_same =
        !job->map && dst->data == src->data && fy_size(src->dtype) <= fy_size(dst->dtype);
    for (int a = 0; a < src->shape.rank; a++) {
        const int64_t n = src->shape.dim[a], space = job->space.dim[a];
        is_same &=
            job->is_whole[a] ? n <= dst->shape.dim[a] : n == space && dst->shape.dim[a] == space;
        is_same &= n == 1 || dst->stride[a] == src->stride[a];
    }
    return is_same;
}

static bool has_halo(const fy_block_job *job) {
    for (int a = 0; a < job->space.rank; a++)
        if (job->halo[a] > 0) return true;
    return false;
}

static void describe_job(fy_block_call *call) {
    const fy_block_job *job = &call->job;
    fy_block_problem *problem = &call->problem;
    problem->space = job->space;
    memcpy(problem->is_whole, job->is_whole, sizeof job->is_whole);
    memcpy(problem->halo, job->halo, sizeof job->halo);
    problem->wraps = job->mode == FERRY_WRAP;
    problem->clips_halo = job->clips_halo;
    problem->map = job->map;
    problem->keeps_chunks = fy_team_of_job(call);
    problem->work_bytes = job->work_bytes;
    problem->stage_cost = job->stage_cost;
    problem->most_elements = job->most_elements;
    problem->arrays = job->arrays;
    call->copied = 0;
    call->copied_bytes = 0;
    for (int i = 0; i < job->arrays; i++) {
        describe_array(&problem->array[i], job, i);
        if (i == 0 || job->collect || !fy_views_meet(&job->view[0], &job->view[i])) continue;
        if (is_in_place(job, &job->view[i])) {
            problem->array[i].has_seams = has_halo(job);
            continue;
        }
        problem->array[i].is_buffered |= job->stage != NULL; /* its copy is on the host */
        call->copied |= (uint64_t)1 << i;
        call->copied_bytes += fy_round_up(fy_view_bytes(&job->view[i]), FY_BUFFER_ALIGNMENT);
    }
}

static ferry_status check_sharing(const fy_block_call *call) {
    bool overlaps = call->copied;
    for (int i = 0; i < call->problem.arrays; i++) overlaps |= call->problem.array[i].has_seams;
    if (!overlaps || !fy_team_of_job(call)) return FERRY_OK;
    return FY_FAIL(FERRY_UNSUPPORTED,
                   "one rank would overwrite what another has yet to read; write to another store");
}

static ferry_status refuse(const fy_block_call *call, const fy_block_memory *memory) {
    const fy_block_plan *plan = &call->plan;
    const char *bound = fy_has_memory_limit() ? "the memory limit and the free memory leave"
                                              : "the free memory leaves";
    if (memory->host_bytes < 0)
        return FY_FAIL(FERRY_NO_MEMORY,
                       "dst overlaps a source, whose temporary takes %" PRId64
                       " bytes on the host, but %s %" PRId64,
                       call->copied_bytes, bound, call->memory.host_bytes);
    const bool on_gpu = fy_block_bytes(plan, memory, true) > memory->gpu_bytes;
    const fy_region block = fy_largest_block(&plan->grid);
    return FY_FAIL(FERRY_NO_MEMORY,
                   "the smallest block, %s, takes %" PRId64 " bytes on %s%s, but %s %" PRId64,
                   fy_shape_text(&block.shape).text, fy_block_bytes(plan, memory, on_gpu),
                   on_gpu ? "a GPU" : "the host",
                   !on_gpu && plan->seam_bytes ? " with the halos that dst overwrites" : "", bound,
                   on_gpu ? memory->gpu_bytes : memory->host_bytes);
}

ferry_status fy_plan_job(fy_block_call *call) {
    describe_job(call);
    FY_TRY(check_sharing(call));
    fy_block_memory memory = call->memory;
    memory.host_bytes -= call->copied_bytes;
    /* A store that works on several threads has buffers of its own, so it is left some room. */
    bool has_threads = false;
    for (int i = 0; i < call->job.arrays; i++)
        has_threads |=
            call->problem.array[i].is_stored && fy_store_of(&call->job.view[i])->is_thread_safe;
    fy_block_memory less = memory;
    less.host_bytes -= less.host_bytes / 4;
    if (has_threads && fy_plan_blocks(&call->plan, &call->problem, &less)) return FERRY_OK;
    return fy_plan_blocks(&call->plan, &call->problem, &memory) ? FERRY_OK : refuse(call, &memory);
}
