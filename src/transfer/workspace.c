#include "transfer/workspace.h"

#include <assert.h>

#include "runtime/limit.h"
#include "runtime/scratch.h"
#include "view/stored.h"

ferry_status fy_check_capture(fy_queue caller, ferry_place processor,
                              const ferry_view *const *views, int count) {
    for (int i = 0; i < count; i++)
        if ((views[i]->place == FERRY_HOST || fy_is_stored(views[i])) &&
            fy_count(&views[i]->shape) > 0)
            FY_TRY(fy_refuse_capture(caller, "a copy of ordinary memory; use pinned memory"));
    return fy_check_switch(caller, processor);
}

ferry_status fy_open_workspace(fy_workspace *space, fy_queue caller, ferry_place processor,
                               const ferry_view *const *views, int count) {
    *space = (fy_workspace){.caller = caller, .backend = fy_backend_of(processor)};
    FY_TRY(fy_check_capture(caller, processor, views, count));
    return fy_switch_queue(caller, processor, &space->queue);
}

ferry_status fy_close_workspace(fy_workspace *space, ferry_status status) {
    while (space->allocated > 0) fy_free_scratch(space->queue, space->scratch[--space->allocated]);
    return fy_switch_back(space->caller, space->queue, status);
}

ferry_status fy_take_scratch(fy_workspace *space, int64_t bytes, char **memory) {
    assert(space->allocated < FY_MOST_SCRATCH);
    FY_TRY(fy_allocate_scratch(space->queue, bytes, memory));
    space->scratch[space->allocated++] = *memory;
    return FERRY_OK;
}

int64_t fy_slab_bytes(const fy_workspace *space) {
    return fy_min(space->backend->slab_bytes, fy_memory_limit());
}

bool fy_is_usable(const fy_workspace *space, const ferry_view *view, fy_needs needs) {
    if (!fy_is_within_reach(view, space->queue.place) || view->dtype != needs.dtype) return false;
    if (!needs.order) return true;
    return fy_is_laid_out(view, needs.order) &&
           (uintptr_t)view->data % (uintptr_t)needs.alignment == 0;
}

ferry_view fy_stand_in_at(const fy_workspace *space, char *data, ferry_shape shape,
                          fy_needs needs) {
    const fy_order row_major = fy_layout_order(FERRY_ROW_MAJOR, shape.rank);
    return fy_dense_view(data, needs.dtype, shape, needs.order ? needs.order : &row_major,
                         space->queue.place);
}

ferry_status fy_stand_in(fy_workspace *space, ferry_shape shape, fy_needs needs,
                         ferry_view *array) {
    char *memory = NULL;
    FY_TRY(fy_take_scratch(space, fy_count(&shape) * fy_size(needs.dtype), &memory));
    *array = fy_stand_in_at(space, memory, shape, needs);
    return FERRY_OK;
}
