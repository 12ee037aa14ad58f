/* The kernel lies in the corner of its padded array, so that its transform skips the zeros. The
 * sums are then shifted, which only moves the part of them that is read. */
#include "filters/spectral.h"

#include <string.h>

#include "verbs/compute.h"
#include "verbs/fft.h"

void fy_lay_out_spectral(fy_spectral *spectral, fy_arena *arena, const ferry_view view[2],
                         const fy_window *window, bool is_two_way) {
    fy_spectral_plan *plan = &spectral->plan;
    spectral->window = *window;
    spectral->written = view[FY_DST].shape;
    spectral->read = view[FY_SRC].shape;
    spectral->work = fy_real_work_type(view[FY_DST].dtype, view[FY_SRC].dtype);
    fy_plan_spectral(plan, view, window, is_two_way);
    const ferry_dtype complex_type = spectral->work == FERRY_F32 ? FERRY_C64 : FERRY_C128;
    spectral->spectrum = fy_next_array(arena, complex_type, plan->spectrum, &plan->order);
    spectral->kernel_spectrum =
        fy_next_array(arena, complex_type, plan->kernel_spectrum, &plan->order);
    spectral->product = spectral->spectrum;
    if (plan->summed_axis < 0) return;
    ferry_shape summed = plan->spectrum;
    summed.dim[plan->summed_axis] = spectral->written.dim[plan->summed_axis];
    spectral->product = fy_next_array(arena, complex_type, summed, &plan->order);
}

ferry_view fy_next_padded(const fy_spectral *spectral, fy_arena *arena) {
    return fy_next_array(arena, spectral->work, spectral->plan.size, &spectral->plan.order);
}

static ferry_view weights_of(const fy_spectral *spectral) {
    const fy_window *window = &spectral->window;
    const fy_order row_major = fy_layout_order(FERRY_ROW_MAJOR, window->taps.rank);
    return fy_dense_view((char *)window->weights, FERRY_F64, window->taps, &row_major, FERRY_HOST);
}

/* The inverse takes two calls, since one would keep its input and so need a spectrum of its own. */
typedef struct {
    ferry_fft_options in_place, real;
    ferry_view sums;
} inverse;

static inverse inverse_of(const fy_spectral *spectral, const ferry_view *padded) {
    inverse own = {spectral->plan.fft, spectral->plan.fft, *padded};
    own.in_place.kind = FERRY_FFT_INVERSE;
    own.in_place.real_length = 0;
    own.real.kind = FERRY_FFT_REAL_INVERSE;
    own.real.axes[0] = own.in_place.axes[--own.in_place.naxes];
    own.real.naxes = 1;
    const int axis = spectral->plan.summed_axis;
    if (axis >= 0) own.sums.shape.dim[axis] = spectral->written.dim[axis];
    return own;
}

int64_t fy_spectral_scratch_bytes(const fy_spectral *spectral, const ferry_view *padded) {
    const ferry_fft_options *forward = &spectral->plan.fft;
    const ferry_view weights = weights_of(spectral), *product = &spectral->product;
    const inverse back = inverse_of(spectral, padded);
    const ferry_place place = padded->place;
    const int64_t in_place =
        back.in_place.naxes ? fy_fft_scratch_bytes(place, product, product, &back.in_place) : 0;
    return fy_max(fy_max(fy_fft_scratch_bytes(place, &spectral->kernel_spectrum, &weights, forward),
                         fy_fft_scratch_bytes(place, &spectral->spectrum, padded, forward)),
                  fy_max(in_place, fy_fft_scratch_bytes(place, &back.sums, product, &back.real)));
}

fy_border fy_spectral_border(const fy_spectral *spectral) {
    fy_border border = {.mode = spectral->window.mode,
                        .constant = fy_element_of(spectral->window.value, spectral->work),
                        .inside = spectral->read};
    memcpy(border.before, spectral->plan.before, sizeof border.before);
    return border;
}

/* The kernel takes the scale, which saves the other transforms from it. */
ferry_status fy_transform_kernel(const fy_spectral *spectral, fy_queue queue) {
    const ferry_view weights = weights_of(spectral);
    ferry_fft_options options = spectral->plan.fft;
    options.norm = FERRY_NORM_FORWARD;
    return fy_fft(queue, &spectral->kernel_spectrum, &weights, &options);
}

/* Where dst's first element lies among the sums of a padded array. */
static int64_t shift_of(const fy_spectral *spectral, int axis, bool is_mirrored) {
    const int64_t start = spectral->window.start[axis];
    return spectral->plan.before[axis] + (is_mirrored ? -start : start);
}

static ferry_status multiply(const fy_spectral *spectral, fy_queue queue, bool is_mirrored) {
    const ferry_view *src = &spectral->spectrum, *dst = &spectral->product;
    const int axis = spectral->plan.summed_axis;
    if (axis < 0) {
        const ferry_operand spectra[] = {{"x", *src}, {"k", spectral->kernel_spectrum}};
        return fy_compute(queue, dst, is_mirrored ? "x * k" : "x * conj(k)", spectra, 2);
    }
    const int64_t taps = spectral->window.taps.dim[axis];
    const int64_t columns = fy_count(&spectral->kernel_spectrum.shape) / taps;
    const fy_columns sums = {.dst = dst->data,
                             .src = src->data,
                             .weights = spectral->kernel_spectrum.data,
                             .batches = fy_count(&dst->shape) / (columns * dst->shape.dim[axis]),
                             .planes = dst->shape.dim[axis],
                             .src_planes = src->shape.dim[axis],
                             .columns = columns,
                             .start = shift_of(spectral, axis, is_mirrored) -
                                      (is_mirrored ? taps - 1 : 0),
                             .work = spectral->work,
                             .taps = (int32_t)taps,
                             .is_mirrored = is_mirrored};
    return fy_gpu.sum_columns(queue, &sums);
}

ferry_status fy_sum_spectrally(const fy_spectral *spectral, fy_queue queue, const ferry_view *sums,
                               const ferry_view *padded, bool is_mirrored) {
    const inverse back = inverse_of(spectral, sums);
    const ferry_view *product = &spectral->product;
    FY_TRY(fy_fft(queue, &spectral->spectrum, padded, &spectral->plan.fft));
    FY_TRY(multiply(spectral, queue, is_mirrored));
    if (back.in_place.naxes > 0) FY_TRY(fy_fft(queue, product, product, &back.in_place));
    return fy_fft(queue, &back.sums, product, &back.real);
}

ferry_view fy_spectral_result(const fy_spectral *spectral, const ferry_view *sums,
                              bool is_mirrored) {
    fy_region part = {.shape = spectral->written};
    for (int a = 0; a < part.shape.rank; a++)
        if (a != spectral->plan.summed_axis) part.origin[a] = shift_of(spectral, a, is_mirrored);
    return fy_part_of(sums, &part);
}
