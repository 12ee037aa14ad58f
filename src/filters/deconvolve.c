/* ferry_deconvolve: Richardson-Lucy. Each iteration blurs the estimate, divides the image by that,
 * blurs the ratio with the mirrored PSF, and multiplies the estimate by the result.
 *
 * With FFTs, the estimate and the ratio live inside padded arrays. The division and the product
 * then also do the cropping and the padding, and only a border is left to write. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "filters/convolution.h"
#include "filters/spectral.h"
#include "runtime/arguments.h"
#include "runtime/scratch.h"
#include "transfer/fill.h"
#include "verbs/compute.h"

enum { USUAL_ITERATIONS = 10 };

/* For one element on a GPU, as the time of so many bytes on the bus. */
enum { ITERATION_COST = 3 };

typedef struct {
    fy_filter filter;
    int iterations;
    fy_convolution blur[2]; /* with the PSF, and with its mirror image unless that is by FFT */
} deconvolver;

/* An array that is blurred. Without FFTs it has no padding. */
typedef struct {
    ferry_view padded, inside;
} input;

typedef struct {
    const deconvolver *own;
    const fy_filter_block *block;
    bool is_spectral;
    fy_spectral spectral;
    input estimate, ratio;
    ferry_view sums, least;
} state;

static void lay_out(state *s, fy_arena *arena, const fy_filter *filter,
                    const fy_filter_block *block) {
    const ferry_view *src = &block->view[FY_SRC];
    const ferry_dtype work = fy_real_work_type(block->view[FY_DST].dtype, src->dtype);
    const fy_order order = fy_memory_order(src);
    *s = (state){.own = (const deconvolver *)filter, .block = block};
    s->is_spectral = s->own->blur->method == FERRY_METHOD_FFT;
    s->least = fy_next_array(arena, work, (ferry_shape){0}, &order);
    if (s->is_spectral) {
        const ferry_view like = fy_dense_view(NULL, work, src->shape, &order, arena->place);
        fy_window window = s->own->blur->windowed.window;
        window.value = block->value;
        fy_lay_out_spectral(&s->spectral, arena, (ferry_view[]){like, like}, &window, true);
    }
    ferry_view *arrays[] = {&s->estimate.padded, &s->ratio.padded, &s->sums};
    for (int i = 0; i < 3; i++)
        *arrays[i] = s->is_spectral ? fy_next_padded(&s->spectral, arena)
                                    : fy_next_array(arena, work, src->shape, &order);
    const fy_border border =
        s->is_spectral ? fy_spectral_border(&s->spectral) : (fy_border){.inside = src->shape};
    s->estimate.inside = fy_interior(&s->estimate.padded, &border);
    s->ratio.inside = fy_interior(&s->ratio.padded, &border);
}

static fy_filter_block block_of_blur(const state *s, const input *x) {
    return (fy_filter_block){.view = {s->sums, x->padded}, .value = s->block->value};
}

static int64_t scratch_bytes(const fy_filter *filter, const fy_filter_block *block) {
    state s;
    fy_arena arena = fy_counting_arena(filter->processor);
    lay_out(&s, &arena, filter, block);
    const fy_filter_block blurred = block_of_blur(&s, &s.estimate);
    return arena.bytes + (s.is_spectral
                              ? fy_spectral_scratch_bytes(&s.spectral, &s.sums)
                              : fy_filter_scratch_bytes(&s.own->blur->windowed.filter, &blurred));
}

static ferry_status blur(const state *s, fy_queue queue, const input *x, bool is_mirrored,
                         ferry_view *result) {
    if (!s->is_spectral) {
        const fy_filter_block block = block_of_blur(s, x);
        *result = s->sums;
        return fy_apply_filter(&s->own->blur[is_mirrored].windowed.filter, queue, &block);
    }
    const fy_border border = fy_spectral_border(&s->spectral);
    *result = fy_spectral_result(&s->spectral, &s->sums, is_mirrored);
    FY_TRY(fy_write_border(queue, &x->padded, &border));
    return fy_sum_spectrally(&s->spectral, queue, &s->sums, &x->padded, is_mirrored);
}

/* A blurred value up to the least counts as 0, and gives a ratio of 0. With FFTs that is their own
 * rounding error, since a ratio to mere noise would swamp the next transform. Otherwise it only
 * keeps the ratio finite. */
static ferry_status set_least(const state *s, fy_queue queue) {
#define SHARE_OF_PEAK(share) "max(where(isfinite(x), x * " #share ", 0))"
    const char *formula = !s->is_spectral               ? SHARE_OF_PEAK(1e-25)
                          : s->least.dtype == FERRY_F64 ? SHARE_OF_PEAK(5e-16)
                                                        : SHARE_OF_PEAK(2e-7);
    return fy_compute(queue, &s->least, formula, &(ferry_operand){"x", s->estimate.inside}, 1);
}

/* The last iteration writes dst, and only its part of the estimate. */
static ferry_status iterate(const state *s, fy_queue queue, bool is_last) {
    ferry_operand operands[] = {
        {"image", s->block->view[FY_SRC]}, {"least", s->least}, {.name = "sums"}};
    ferry_view *sums = &operands[2].view;
    FY_TRY(blur(s, queue, &s->estimate, false, sums));
    FY_TRY(fy_compute(queue, &s->ratio.inside, "where(sums <= least, 0, maximum(image, 0) / sums)",
                      operands, 3));
    FY_TRY(blur(s, queue, &s->ratio, true, sums));
    const ferry_view *dst = is_last ? &s->block->view[FY_DST] : &s->estimate.inside;
    fy_region part = {.shape = dst->shape};
    for (int a = 0; a < part.shape.rank && is_last; a++)
        part.origin[a] = s->block->first[FY_DST][a] - s->block->first[FY_SRC][a];
    const ferry_operand factors[] = {{"estimate", fy_part_of(&s->estimate.inside, &part)},
                                     {"sums", fy_part_of(sums, &part)}};
    return fy_compute(queue, dst, "estimate * maximum(sums, 0)", factors, 2);
}

static ferry_status iterate_all(const state *s, fy_queue queue) {
    const ferry_operand image = {"image", s->block->view[FY_SRC]};
    const fy_block_call *call = s->block->sole_call;
    if (s->is_spectral) FY_TRY(fy_transform_kernel(&s->spectral, queue));
    FY_TRY(fy_compute(queue, &s->estimate.inside, "maximum(image, 0)", &image, 1));
    FY_TRY(set_least(s, queue));
    for (int i = 1; i <= s->own->iterations; i++) {
        FY_TRY(iterate(s, queue, i == s->own->iterations));
        /* The engine counts a sole block's stage as half of the work. */
        if (call && call->progress.report)
            FY_TRY(fy_finish_queue(queue, fy_report_progress(call, 0.5 * i / s->own->iterations)));
    }
    return FERRY_OK;
}

static ferry_status apply(const fy_filter *filter, fy_queue queue, const fy_filter_block *block) {
    state s;
    fy_arena counted = fy_counting_arena(queue.place), arena = {.place = queue.place};
    lay_out(&s, &counted, filter, block);
    FY_TRY(fy_allocate_scratch(queue, counted.bytes, &arena.memory));
    lay_out(&s, &arena, filter, block);
    const ferry_status status = iterate_all(&s, queue);
    fy_free_scratch(queue, arena.memory);
    return status;
}

/* `psf` is dense, apart from what it repeats. */
static ferry_status scale_to_one(const ferry_view *psf) {
    const ferry_shape distinct = fy_without_repeats(*psf).shape;
    const int64_t count = fy_count(&distinct);
    double *weights = psf->data, sum = 0, size = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += weights[i];
        size += fabs(weights[i]);
    }
    if (!isfinite(size)) return FY_FAIL(FERRY_BAD_ARGUMENT, "the PSF is not finite");
    if (fabs(sum) <= 4 * FLT_EPSILON * size)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "the PSF sums to zero, so it cannot be scaled to 1");
    const int64_t repeats = fy_count(&psf->shape) / count;
    for (int64_t i = 0; i < count; i++) weights[i] /= sum * (double)repeats;
    return FERRY_OK;
}

/* The standard deviation of the PSF along an axis. */
static double spread_of(const ferry_view *psf, int axis) {
    const ferry_shape distinct = fy_without_repeats(*psf).shape;
    const int64_t n = psf->shape.dim[axis], step = psf->stride[axis] / (int64_t)sizeof(double);
    if (step == 0) return sqrt(((double)n * (double)n - 1) / 12);
    double moment[3] = {0};
    for (int64_t i = 0; i < fy_count(&distinct); i++) {
        const double weight = fabs(((const double *)psf->data)[i]), at = (double)(i / step % n);
        for (int power = 0; power < 3; power++) moment[power] += weight * pow(at, power);
    }
    return sqrt(fmax(moment[2] / moment[0] - pow(moment[1] / moment[0], 2), 0));
}

/* An element could reach two kernels further in each iteration, but its effect only diffuses. */
static int64_t halo_of(const ferry_view *psf, int axis, int iterations) {
    const double spreads = 3.5, taps = (double)psf->shape.dim[axis];
    const double diffused = taps + spreads * spread_of(psf, axis) * sqrt(2.0 * iterations);
    return (int64_t)fmin(ceil(diffused), (taps - 1) * iterations + floor(taps / 2));
}

static ferry_status run(deconvolver *own, const ferry_view *given, fy_host_kernel *psf,
                        fy_queue queue, ferry_stream stream) {
    FY_TRY(fy_read_kernel(psf, given, queue));
    FY_TRY(scale_to_one(&psf->view));
    if (fy_count(&own->filter.dst->shape) == 0) return FERRY_OK;
    for (int i = 0; i < 2 && own->blur->method != FERRY_METHOD_FFT; i++) {
        fy_window_filter *blur = &own->blur[i].windowed;
        const ferry_view weights = i ? psf->view : fy_mirrored(psf->view);
        *blur = (fy_window_filter){own->filter, .window.taps = given->shape};
        FY_TRY(fy_centre_window(&blur->window, &own->filter, (int64_t[FERRY_MAX_RANK]){0}, i == 0));
        FY_TRY(
            fy_begin_convolution(&own->blur[i], &weights, given->dtype, FERRY_METHOD_AUTO, i == 0));
    }
    for (int a = 0; a < given->shape.rank; a++)
        own->filter.halo[a] = halo_of(&psf->view, a, own->iterations);
    own->filter.stage_cost = (double)ITERATION_COST * own->iterations;
    own->filter.uploads_weights = own->blur->windowed.filter.uploads_weights;
    own->filter.scratch_bytes = scratch_bytes;
    own->filter.apply = apply;
    return fy_run_filter(&own->filter, queue, stream);
}

ferry_status ferry_deconvolve(ferry_view dst, ferry_view src, ferry_view psf,
                              const ferry_deconvolve_options *options, ferry_stream stream) {
    static const ferry_deconvolve_options defaults;
    fy_name_call(__func__);
    if (!options) options = &defaults;
    deconvolver own = {.iterations = options->iterations ? options->iterations : USUAL_ITERATIONS};
    FY_TRY(fy_define_filter(&own.filter, &dst, &src, options->mode, options->value, options->place,
                            options->reserved));
    FY_TRY(fy_check_kernel(&psf, &src, "psf"));
    FY_TRY(fy_check_same_shape(&dst, &src));
    if (fy_is_complex(dst.dtype) || fy_is_complex(psf.dtype))
        return FY_FAIL(FERRY_TYPE_MISMATCH, "dst is %s and psf is %s; both must be real",
                       ferry_dtype_name(dst.dtype), ferry_dtype_name(psf.dtype));
    if (options->iterations < 0)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "options.iterations is %d, which is negative",
                       options->iterations);
    fy_queue queue;
    FY_TRY(fy_begin_filter(&queue, &own.filter, psf.place, stream));
    fy_host_kernel copy = {.memory = NULL};
    const ferry_status status =
        fy_end_convolutions(own.blur, queue, run(&own, &psf, &copy, queue, stream));
    free(copy.memory);
    return fy_end_verb(queue, status);
}
