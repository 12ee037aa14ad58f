#include "plan/convolution.h"

#include <math.h>

#include "plan/filter_arguments.h"

/* Times for one element, in units of one tap. */
typedef struct {
    double pass, transformed_axis, slow_tap;
} costs;

static const costs cpu_costs = {.pass = 16, .transformed_axis = 90, .slow_tap = 1};
static const costs gpu_costs = {.pass = 70, .transformed_axis = 250, .slow_tap = 16};

/* Below this many products, the exact sum takes no longer than planning an FFT. */
static const double least_transformed_work = 1 << 22;

ferry_method fy_choose_method(const ferry_shape *shape, const ferry_shape *taps, int64_t used,
                              bool is_separable, bool may_transform, ferry_place processor) {
    const bool is_gpu = fy_is_gpu(processor);
    const costs *c = is_gpu ? &gpu_costs : &cpu_costs;
    double axes = 0, growth = 1, separable = 0;
    for (int a = 0; a < taps->rank; a++) {
        const double k = (double)taps->dim[a];
        if (k == 1) continue;
        axes++;
        growth *= 1 + (k - 1) / (double)shape->dim[a];
        separable += k * (k > FY_MOST_PASSED_WEIGHTS ? c->slow_tap : 1) + c->pass / 3;
    }
    /* A GPU's quick kernel takes three axes and so many taps, and its other one visits them all. */
    const bool is_slow = is_gpu && (axes > 3 || fy_count(taps) > FY_MOST_PASSED_WEIGHTS);
    const double direct =
        fmax(is_slow ? (double)fy_count(taps) * c->slow_tap : (double)used, c->pass);
    const double summed = is_separable ? fmin(direct, separable) : direct;
    if (may_transform && (axes + 0.5) * c->transformed_axis * growth < summed &&
        summed * (double)fy_count(shape) > least_transformed_work)
        return FERRY_METHOD_FFT;
    /* On one axis the sums are the same, and a GPU's separable kernel reads less. */
    return summed < direct || (is_separable && axes == 1) ? FERRY_METHOD_SEPARABLE
                                                          : FERRY_METHOD_DIRECT;
}

/* The slowest axis with several taps, if all faster ones are transformed, and if a GPU's thread has
 * the registers for its weights and sums. */
static int choose_summed_axis(const ferry_view view[2], const fy_window *window,
                              const fy_order *order) {
    enum { MOST_COLUMN_BYTES = 192 };
    const int rank = window->taps.rank;
    int filtered = 0, all_filtered = 0;
    while (filtered < rank && window->taps.dim[order->axis[filtered]] > 1) filtered++;
    for (int a = 0; a < rank; a++) all_filtered += window->taps.dim[a] > 1;
    if (!fy_is_gpu(view[FY_DST].place) || filtered < 2 || filtered < all_filtered) return -1;
    const int axis = order->axis[filtered - 1];
    const int64_t size = fy_size(fy_real_work_type(view[FY_DST].dtype, view[FY_SRC].dtype));
    return window->taps.dim[axis] * size <= MOST_COLUMN_BYTES ? axis : -1;
}

void fy_plan_spectral(fy_spectral_plan *plan, const ferry_view view[2], const fy_window *window,
                      bool is_two_way) {
    const ferry_view *dst = &view[FY_DST];
    const ferry_shape *src = &view[FY_SRC].shape;
    *plan = (fy_spectral_plan){.size = *src,
                               .spectrum = *src,
                               .kernel_spectrum = window->taps,
                               .order = fy_memory_order(dst),
                               .fft = {.kind = FERRY_FFT_REAL_FORWARD, .norm = FERRY_NORM_NONE}};
    plan->summed_axis = choose_summed_axis(view, window, &plan->order);
    int64_t length = 0;
    for (int i = src->rank - 1; i >= 0; i--) {
        const int a = plan->order.axis[i];
        if (window->taps.dim[a] == 1) continue;
        int64_t low = window->start[a], high = low + window->taps.dim[a] - 1;
        if (is_two_way) low = -(high = fy_max(high, -low));
        plan->before[a] = fy_max(-low, 0);
        length = plan->before[a] + fy_max(src->dim[a], dst->shape.dim[a] + high);
        plan->size.dim[a] = plan->spectrum.dim[a] = length;
        if (a == plan->summed_axis) continue;
        plan->size.dim[a] = plan->spectrum.dim[a] = plan->kernel_spectrum.dim[a] =
            ferry_fft_fast_size(length);
        plan->fft.axes[plan->fft.naxes++] = a;
    }
    /* A real transform of even length is a complex one of half that. */
    const int halved = plan->fft.axes[plan->fft.naxes - 1];
    const int64_t half = ferry_fft_fast_size(fy_ceil_div(length, 2));
    plan->fft.real_length = plan->size.dim[halved] = 2 * half;
    plan->spectrum.dim[halved] = plan->kernel_spectrum.dim[halved] = half + 1;
}

int64_t fy_plan_columns_kernel(fy_columns *c) {
    /* Each block reads a window's planes before it writes its first. */
    enum { WANTED_BLOCKS = 1024, LEAST_OVERLAPS = 6, MOST_PLANES = 1 << 20 };
    const int64_t across = fy_ceil_div(c->columns, FY_FILTER_THREADS);
    const int64_t wanted = fy_clamp(c->planes / fy_ceil_div(WANTED_BLOCKS, across * c->batches),
                                    LEAST_OVERLAPS * c->taps, MOST_PLANES);
    c->planes_per_block = fy_ceil_div(c->planes, fy_max(c->planes / wanted, 1));
    const int64_t along = fy_ceil_div(c->planes, c->planes_per_block);
    c->digit[0] = (fy_block_digit){1, (uint32_t)across};
    c->digit[1] = (fy_block_digit){(uint32_t)across, (uint32_t)along};
    c->digit[2] = (fy_block_digit){(uint32_t)(across * along), (uint32_t)c->batches};
    return across * along * c->batches;
}
