#include "filters/windows.h"

#include "plan/passes.h"
#include "runtime/scratch.h"
#include "transfer/copy.h"

ferry_status fy_centre_window(fy_window *window, const fy_filter *filter, const int64_t *origin,
                              bool mirrors) {
    for (int a = 0; a < FERRY_MAX_RANK; a++) {
        FY_TRY(fy_check_unused_axis(filter, "origin", a, origin[a]));
        if (a >= window->taps.rank) continue;
        const int64_t taps = window->taps.dim[a];
        if (origin[a] < -(taps / 2) || origin[a] > (taps - 1) / 2)
            return FY_FAIL(FERRY_OUT_OF_RANGE,
                           "options.origin[%d] is %" PRId64 "; for a length of %" PRId64
                           ", the limit is %" PRId64 " to %" PRId64,
                           a, origin[a], taps, -(taps / 2), (taps - 1) / 2);
        const int64_t centre = taps / 2 + origin[a];
        window->start[a] = mirrors ? centre - (taps - 1) : -centre;
    }
    window->mode = filter->mode;
    return FERRY_OK;
}

fy_window fy_window_in_block(const fy_window *window, const fy_filter_block *block) {
    fy_window own = *window;
    for (int a = 0; a < own.taps.rank; a++)
        own.start[a] += block->first[FY_DST][a] - block->first[FY_SRC][a];
    own.value = block->value;
    return own;
}

static int64_t buffer_bytes(const fy_passes *passes) {
    return fy_round_up(passes->buffer_bytes, FY_BUFFER_ALIGNMENT);
}

int64_t fy_window_scratch_bytes(const ferry_view view[2], const fy_window *window,
                                bool keeps_value) {
    if (window->kind != FY_SEPARABLE) return 0;
    fy_passes passes;
    fy_plan_passes(&passes, &view[FY_DST], &view[FY_SRC], window, keeps_value,
                   fy_processor_of(view[FY_DST].place));
    return fy_count_pass_buffers(&passes) * buffer_bytes(&passes);
}

static ferry_status apply_passes(fy_queue queue, const ferry_view view[2], const fy_window *window,
                                 bool keeps_value) {
    fy_passes passes;
    fy_plan_passes(&passes, &view[FY_DST], &view[FY_SRC], window, keeps_value, queue.place);
    ferry_view from = view[FY_SRC];
    if (passes.axes[0] == 0) {
        for (int a = 0; a < from.shape.rank; a++)
            fy_narrow(&from, a, window->start[a], view[FY_DST].shape.dim[a], 1);
        return fy_copy(queue, &view[FY_DST], &from);
    }
    const int buffers = fy_count_pass_buffers(&passes);
    char *memory = NULL;
    if (buffers) FY_TRY(fy_allocate_scratch(queue, buffers * buffer_bytes(&passes), &memory));
    ferry_status status = FERRY_OK;
    for (int pass = 0; pass < passes.count && status == FERRY_OK; pass++) {
        fy_stencil stencil;
        char *buffer = pass + 1 < passes.count ? memory + pass % 2 * buffer_bytes(&passes) : NULL;
        from = fy_define_pass(&stencil, &passes, pass, &view[FY_DST], &from, window, buffer);
        status = fy_backend_of(queue.place)->apply_stencil(queue, &stencil);
    }
    fy_free_scratch(queue, memory);
    return status;
}

ferry_status fy_apply_window(fy_queue queue, const ferry_view view[2], const fy_window *window,
                             bool keeps_value) {
    if (window->kind == FY_SEPARABLE) return apply_passes(queue, view, window, keeps_value);
    const ferry_dtype work = window->kind == FY_MEDIAN
                                 ? fy_median_work_type(view[FY_SRC].dtype, window)
                                 : fy_real_work_type(view[FY_DST].dtype, view[FY_SRC].dtype);
    fy_stencil stencil;
    fy_define_stencil(&stencil, &view[FY_DST], &view[FY_SRC], window, work);
    return fy_backend_of(queue.place)->apply_stencil(queue, &stencil);
}

static int64_t scratch_bytes(const fy_filter *filter, const fy_filter_block *block) {
    const fy_window_filter *own = (const fy_window_filter *)filter;
    const fy_window window = fy_window_in_block(&own->window, block);
    return fy_window_scratch_bytes(block->view, &window, own->keeps_value);
}

static ferry_status apply(const fy_filter *filter, fy_queue queue, const fy_filter_block *block) {
    const fy_window_filter *own = (const fy_window_filter *)filter;
    const fy_window window = fy_window_in_block(&own->window, block);
    return fy_apply_window(queue, block->view, &window, own->keeps_value);
}

void fy_use_window(fy_window_filter *own) {
    const fy_window *window = &own->window;
    int64_t longest = 0;
    for (int a = 0; a < window->taps.rank; a++) {
        own->filter.halo[a] = fy_max(-window->start[a], window->start[a] + window->taps.dim[a] - 1);
        longest = fy_max(longest, window->taps.dim[a]);
    }
    own->filter.uploads_weights =
        (window->kind == FY_SEPARABLE ? longest : fy_count(&window->taps)) > FY_MOST_PASSED_WEIGHTS;
    own->filter.scratch_bytes = scratch_bytes;
    own->filter.apply = apply;
}
