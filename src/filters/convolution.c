#include "filters/convolution.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "filters/spectral.h"
#include "plan/weights.h"
#include "runtime/arguments.h"
#include "runtime/scratch.h"
#include "verbs/compute.h"
#include "verbs/verbs.h"

/* ---- The kernel ------------------------------------------------------------------------------ */

ferry_status fy_check_kernel(const ferry_view *kernel, const ferry_view *src, const char *name) {
    FY_TRY(fy_check_readable(kernel, name));
    if (kernel->shape.rank != src->shape.rank)
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "%s %s must have the rank of src %s", name,
                       fy_shape_text(&kernel->shape).text, fy_shape_text(&src->shape).text);
    for (int a = 0; a < kernel->shape.rank; a++)
        if (kernel->shape.dim[a] < 1 || kernel->shape.dim[a] > FY_MOST_TAPS)
            return FY_FAIL(FERRY_OUT_OF_RANGE,
                           "%s has shape %s; the limit is 1 to 2^24 on each axis", name,
                           fy_shape_text(&kernel->shape).text);
    return FERRY_OK;
}

static ferry_status allocate_like(ferry_view *copy, ferry_dtype dtype, ferry_shape shape) {
    const fy_order row_major = fy_layout_order(FERRY_ROW_MAJOR, shape.rank);
    *copy = fy_dense_view(fy_calloc((size_t)(fy_count(&shape) * fy_size(dtype))), dtype, shape,
                          &row_major, FERRY_HOST);
    return copy->data ? FERRY_OK
                      : FY_FAIL(FERRY_NO_MEMORY, "no memory for a kernel of shape %s",
                                fy_shape_text(&shape).text);
}

ferry_status fy_read_kernel(fy_host_kernel *copy, const ferry_view *kernel, fy_queue queue) {
    if (kernel->place == FERRY_HOST) queue = (fy_queue){FERRY_HOST, NULL};
    FY_TRY(fy_refuse_capture(queue, "the reading of a kernel; keep that in ordinary memory"));
    const ferry_view distinct = fy_without_repeats(*kernel);
    FY_TRY(allocate_like(&copy->view, fy_is_complex(kernel->dtype) ? FERRY_C128 : FERRY_F64,
                         distinct.shape));
    copy->memory = copy->view.data;
    FY_TRY(fy_finish_queue(queue, fy_copy(queue, &copy->view, &distinct)));
    for (int a = 0; a < kernel->shape.rank; a++)
        if (distinct.shape.dim[a] == 1) copy->view.stride[a] = 0;
    copy->view.shape = kernel->shape;
    return FERRY_OK;
}

ferry_view fy_mirrored(ferry_view kernel) {
    for (int a = 0; a < kernel.shape.rank; a++)
        fy_narrow(&kernel, a, kernel.shape.dim[a] - 1, kernel.shape.dim[a], -1);
    return kernel;
}

static ferry_status copy_weights(fy_convolution *c, const ferry_view *weights) {
    ferry_view copy;
    free(c->weights);
    const ferry_status status = allocate_like(&copy, FERRY_F64, weights->shape);
    c->weights = copy.data;
    FY_TRY(status);
    return fy_copy((fy_queue){FERRY_HOST, NULL}, &copy, weights);
}

/* Gives the window the lines of an outer product, from `factors` of the weights that differ. The
 * first line of several taps also takes the factors of the axes that have one. */
static void spread_lines(fy_window *window, double *line, const double *factors,
                         const ferry_shape *distinct) {
    double scale = 1, *first = line;
    int64_t scaled = 0;
    for (int a = 0; a < distinct->rank; factors += distinct->dim[a++]) {
        const int64_t taps = window->taps.dim[a];
        if (taps == 1) scale *= *factors;
        if (taps == 1) continue;
        for (int64_t k = 0; k < taps; k++) line[k] = factors[k % distinct->dim[a]];
        window->line[a] = line;
        line += taps;
        scaled = scaled ? scaled : taps;
    }
    for (int64_t k = 0; k < scaled; k++) first[k] *= scale;
}

/* ---- By FFT ---------------------------------------------------------------------------------- */

typedef struct {
    fy_spectral spectral;
    ferry_view padded, is_spoilt;
} transformed;

static void lay_out(transformed *t, fy_arena *arena, const fy_filter *filter,
                    const fy_filter_block *block) {
    const fy_window window = fy_window_in_block(&((const fy_window_filter *)filter)->window, block);
    fy_lay_out_spectral(&t->spectral, arena, block->view, &window, false);
    t->padded = fy_next_padded(&t->spectral, arena);
    t->is_spoilt = fy_next_array(arena, FERRY_BOOL, (ferry_shape){0}, &t->spectral.plan.order);
}

static int64_t transformed_bytes(const fy_filter *filter, const fy_filter_block *block) {
    transformed t;
    fy_arena arena = fy_counting_arena(filter->processor);
    lay_out(&t, &arena, filter, block);
    return arena.bytes + fy_spectral_scratch_bytes(&t.spectral, &t.padded);
}

/* A NaN or an infinity reaches every element of its transform, so one of each tells. The processor
 * decides by itself, and nothing waits for it. */
static ferry_status mend_nans(const transformed *t, fy_queue queue, const fy_filter_block *block) {
    ferry_operand firsts = {"x", t->padded};
    const ferry_fft_options *fft = &t->spectral.plan.fft;
    for (int i = 0; i < fft->naxes; i++) firsts.view.shape.dim[fft->axes[i]] = 1;
    FY_TRY(fy_compute(queue, &t->is_spoilt, "any(~isfinite(x))", &firsts, 1));
    fy_stencil direct;
    fy_define_stencil(&direct, &block->view[FY_DST], &block->view[FY_SRC], &t->spectral.window,
                      t->spectral.work);
    direct.condition = t->is_spoilt.data;
    return fy_backend_of(queue.place)->apply_stencil(queue, &direct);
}

static ferry_status transform(const fy_convolution *c, const transformed *t, fy_queue queue,
                              const fy_filter_block *block) {
    const fy_border border = fy_spectral_border(&t->spectral);
    const ferry_view result = fy_spectral_result(&t->spectral, &t->padded, false);
    FY_TRY(fy_transform_kernel(&t->spectral, queue));
    FY_TRY(fy_pad(queue, &t->padded, &block->view[FY_SRC], &border));
    FY_TRY(fy_sum_spectrally(&t->spectral, queue, &t->padded, &t->padded, false));
    FY_TRY(fy_copy(queue, &block->view[FY_DST], &result));
    const bool is_finite = block->view[FY_SRC].dtype < FERRY_F16 && fabs(block->value) < 1e20;
    return c->mends_nans && !is_finite ? mend_nans(t, queue, block) : FERRY_OK;
}

static ferry_status apply_transformed(const fy_filter *filter, fy_queue queue,
                                      const fy_filter_block *block) {
    transformed t;
    fy_arena counted = fy_counting_arena(queue.place), arena = {.place = queue.place};
    lay_out(&t, &counted, filter, block);
    FY_TRY(fy_allocate_scratch(queue, counted.bytes, &arena.memory));
    lay_out(&t, &arena, filter, block);
    const ferry_status status = transform((const fy_convolution *)filter, &t, queue, block);
    fy_free_scratch(queue, arena.memory);
    return status;
}

/* ---- The method ------------------------------------------------------------------------------ */

static ferry_status find_factors(fy_convolution *c, const ferry_shape *distinct, ferry_dtype given,
                                 bool *is_separable) {
    const fy_filter *filter = &c->windowed.filter;
    const ferry_shape *taps = &c->windowed.window.taps;
    int64_t count = 1;
    for (int a = 0; a < taps->rank; a++) count += taps->dim[a];
    c->lines = fy_calloc(2 * (size_t)count * sizeof *c->lines);
    if (!c->lines) return FY_FAIL(FERRY_NO_MEMORY, "no memory for the kernel's factors");
    /* The product may differ by a few roundings: the work's, or if asked for, the kernel's own. */
    const bool is_single = fy_real_work_type(filter->dst->dtype, filter->src->dtype) == FERRY_F32 ||
                           (c->method == FERRY_METHOD_SEPARABLE && fy_size(given) < 8);
    *is_separable = fy_factor_weights(c->lines + count, c->weights, distinct,
                                      is_single ? 4 * FLT_EPSILON : 16 * DBL_EPSILON);
    if (*is_separable) spread_lines(&c->windowed.window, c->lines, c->lines + count, distinct);
    return FERRY_OK;
}

static ferry_status settle_method(fy_convolution *c, const ferry_shape *distinct, bool is_separable,
                                  bool may_transform) {
    const fy_filter *filter = &c->windowed.filter;
    const ferry_shape *taps = &c->windowed.window.taps;
    if (c->method == FERRY_METHOD_SEPARABLE && !is_separable)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "the kernel is not separable: it is no outer product");
    /* As a bool, the least rounding error in a sum of 0 would be true. */
    if (fy_count(taps) == 1 || (c->method == FERRY_METHOD_AUTO && filter->dst->dtype == FERRY_BOOL))
        c->method = FERRY_METHOD_DIRECT;
    if (c->method != FERRY_METHOD_AUTO) return FERRY_OK;
    int64_t used = 0;
    for (int64_t i = 0; i < fy_count(distinct); i++) {
        used += c->weights[i] != 0;
        may_transform &= isfinite(c->weights[i]) != 0;
    }
    c->method =
        fy_choose_method(&filter->dst->shape, taps, used * (fy_count(taps) / fy_count(distinct)),
                         is_separable, may_transform, filter->processor);
    c->mends_nans = true;
    return FERRY_OK;
}

ferry_status fy_begin_convolution(fy_convolution *c, const ferry_view *weights, ferry_dtype given,
                                  ferry_method method, bool may_transform) {
    fy_window *window = &c->windowed.window;
    const ferry_view distinct = fy_without_repeats(*weights);
    bool is_separable = false;
    c->method = method;
    FY_TRY(copy_weights(c, &distinct));
    FY_TRY(find_factors(c, &distinct.shape, given, &is_separable));
    FY_TRY(settle_method(c, &distinct.shape, is_separable, may_transform));
    window->kind = c->method == FERRY_METHOD_SEPARABLE ? FY_SEPARABLE : FY_DENSE;
    if (window->kind == FY_DENSE) {
        if (fy_count(&distinct.shape) < fy_count(&window->taps)) FY_TRY(copy_weights(c, weights));
        window->weights = c->weights;
        for (int a = 0; a < window->taps.rank; a++) window->line[a] = NULL;
    }
    fy_use_window(&c->windowed);
    if (c->method != FERRY_METHOD_FFT) return FERRY_OK;
    c->windowed.filter.uploads_weights = true;
    c->windowed.filter.scratch_bytes = transformed_bytes;
    c->windowed.filter.apply = apply_transformed;
    return FERRY_OK;
}

ferry_status fy_end_convolutions(fy_convolution pair[2], fy_queue queue, ferry_status status) {
    for (int i = 0; i < 2; i++) {
        /* Work on another GPU than the stream's has no stream either. */
        const ferry_place processor = pair[i].windowed.filter.processor;
        if (pair[i].method == FERRY_METHOD_FFT && (!queue.stream || queue.place != processor))
            status = fy_finish_queue((fy_queue){processor, NULL}, status);
        free(pair[i].weights);
        free(pair[i].lines);
    }
    return status;
}
