/* ferry_affine. A cubic one first makes a spline's coefficients of the part of src that it
 * reads. */
#include <math.h>
#include <string.h>

#include "filters/spline.h"
#include "runtime/scratch.h"
#include "verbs/verbs.h"
#include "view/check.h"

typedef struct {
    fy_filter filter;
    fy_affine_map map;
    unsigned cubic_axes;
    fy_window spline;
    double line[FY_MOST_SPLINE_TAPS];
} affine;

/* The block in which the coefficients are made of src. They have a margin where src has an end, and
 * `has_margins` assumes one everywhere. */
static fy_filter_block spline_block(const affine *own, const fy_filter_block *block,
                                    fy_arena *arena, bool has_margins) {
    const ferry_view *src = &block->view[FY_SRC];
    const int64_t margin = fy_spline_margin(own->map.mode, own->map.spline_radius);
    fy_filter_block spline = *block;
    ferry_shape shape = src->shape;
    for (int a = 0; a < shape.rank; a++) {
        const int64_t first = block->first[FY_SRC][a],
                      own_margin = (own->cubic_axes >> a & 1) * margin;
        const bool has_start = has_margins || first == 0;
        const bool has_end = has_margins || first + shape.dim[a] == own->map.source.dim[a];
        spline.first[FY_DST][a] = first - has_start * own_margin;
        shape.dim[a] += (has_start + has_end) * own_margin;
    }
    const fy_order order = fy_memory_order(src);
    spline.view[FY_DST] = fy_next_array(
        arena, fy_real_work_type(block->view[FY_DST].dtype, src->dtype), shape, &order);
    return spline;
}

static int64_t scratch_bytes(const fy_filter *filter, const fy_filter_block *block) {
    const affine *own = (const affine *)filter;
    if (!own->cubic_axes) return 0;
    fy_arena arena = fy_counting_arena(filter->processor);
    const fy_filter_block spline = spline_block(own, block, &arena, true);
    const fy_window window = fy_window_in_block(&own->spline, &spline);
    return arena.bytes + fy_window_scratch_bytes(spline.view, &window, false);
}

static ferry_status resample(const affine *own, fy_queue queue, const fy_filter_block *block,
                             const ferry_view *from, const int64_t *first) {
    fy_resampling resampling;
    fy_define_resampling(&resampling, &own->map, &block->view[FY_DST], block->first[FY_DST], from,
                         first);
    resampling.value = block->value;
    return fy_backend_of(queue.place)->resample(queue, &resampling);
}

static ferry_status apply(const fy_filter *filter, fy_queue queue, const fy_filter_block *block) {
    const affine *own = (const affine *)filter;
    if (!own->cubic_axes)
        return resample(own, queue, block, &block->view[FY_SRC], block->first[FY_SRC]);
    fy_arena counted = fy_counting_arena(queue.place), arena = {.place = queue.place};
    spline_block(own, block, &counted, false);
    FY_TRY(fy_allocate_scratch(queue, counted.bytes, &arena.memory));
    const fy_filter_block spline = spline_block(own, block, &arena, false);
    const fy_window window = fy_window_in_block(&own->spline, &spline);
    ferry_status status = fy_apply_window(queue, spline.view, &window, false);
    if (status == FERRY_OK)
        status = resample(own, queue, block, &spline.view[FY_DST], spline.first[FY_DST]);
    fy_free_scratch(queue, arena.memory);
    return status;
}

static ferry_status check(const ferry_view *dst, const ferry_view *src, const double *matrix,
                          const ferry_affine_options *options) {
    const int rank = src->shape.rank;
    if (options->filter < FERRY_LINEAR || options->filter > FERRY_CUBIC)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "options.filter %d is not a filter", options->filter);
    if (!matrix && rank > 0) return FY_FAIL(FERRY_BAD_ARGUMENT, "matrix is null");
    for (int i = 0; matrix && i < rank * (rank + 1); i++)
        if (!isfinite(matrix[i]))
            return FY_FAIL(FERRY_BAD_ARGUMENT,
                           "the matrix is not finite: row %d has %g in column %d", i / (rank + 1),
                           matrix[i], i % (rank + 1));
    const bool is_constant = options->is_bounded || options->mode == FERRY_CONSTANT;
    if (fy_count(&src->shape) == 0 && fy_count(&dst->shape) > 0 && !is_constant)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "src %s is empty, which only FERRY_CONSTANT can extend",
                       fy_shape_text(&src->shape).text);
    return FERRY_OK;
}

ferry_status ferry_affine(ferry_view dst, ferry_view src, const double *matrix,
                          const ferry_affine_options *options, ferry_stream stream) {
    static const ferry_affine_options defaults;
    fy_name_call(__func__);
    if (!options) options = &defaults;
    affine own = {.cubic_axes = 0};
    FY_TRY(fy_define_filter(&own.filter, &dst, &src, options->mode, options->value, options->place,
                            options->reserved));
    FY_TRY(check(&dst, &src, matrix, options));
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    if (fy_count(&src.shape) == 0) return fy_fill_verb(&dst, options->value, stream);
    if (src.shape.rank == 0) {
        static const double identity[] = {1, 0};
        dst = fy_with_rank(&dst, 1);
        src = fy_with_rank(&src, 1);
        matrix = identity;
    }
    fy_define_affine_map(&own.map, &src.shape, matrix, options,
                         fy_real_work_type(dst.dtype, src.dtype));
    for (int a = 0; a < src.shape.rank && !options->is_prefiltered; a++)
        own.cubic_axes |= (unsigned)(own.map.taps[a] == 4) << a;
    if (own.cubic_axes)
        fy_define_spline_window(&own.spline, own.line, src.shape.rank, own.cubic_axes, own.map.mode,
                                own.map.spline_radius);
    own.filter.map = &own.map;
    own.filter.scratch_bytes = scratch_bytes;
    own.filter.apply = apply;
    fy_queue queue;
    FY_TRY(fy_begin_filter(&queue, &own.filter, 0, stream));
    return fy_end_verb(queue, fy_run_filter(&own.filter, queue, stream));
}
