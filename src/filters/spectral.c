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
    fy_plan_spectral(plan, &view[FY_DST], &spectral->read, window, is_two_way);
    const ferry_dtype complex_type = spectral->work == FERRY_F32 ? FERRY_C64 : FERRY_C128;
    spectral->spectrum = fy_next_array(arena, complex_type, plan->spectrum, &plan->order);
    spectral->kernel_spectrum =
        fy_next_array(arena, complex_type, plan->kernel_spectrum, &plan->order);
}

ferry_view fy_next_padded(const fy_spectral *spectral, fy_arena *arena) {
    return fy_next_array(arena, spectral->work, spectral->plan.size, &spectral->plan.order);
}

static ferry_view weights_of(const fy_spectral *spectral) {
    const fy_window *window = &spectral->window;
    const fy_order row_major = fy_layout_order(FERRY_ROW_MAJOR, window->taps.rank);
    return fy_dense_view((char *)window->weights, FERRY_F64, window->taps, &row_major, FERRY_HOST);
}

static ferry_fft_options inverse_of(const fy_spectral *spectral) {
    ferry_fft_options options = spectral->plan.fft;
    options.kind = FERRY_FFT_REAL_INVERSE;
    return options;
}

int64_t fy_spectral_scratch_bytes(const fy_spectral *spectral, const ferry_view *padded) {
    const ferry_fft_options *forward = &spectral->plan.fft, inverse = inverse_of(spectral);
    const ferry_view weights = weights_of(spectral);
    const ferry_place place = padded->place;
    return fy_max(fy_fft_scratch_bytes(place, &spectral->kernel_spectrum, &weights, forward),
                  fy_max(fy_fft_scratch_bytes(place, &spectral->spectrum, padded, forward),
                         fy_fft_scratch_bytes(place, padded, &spectral->spectrum, &inverse)));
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

ferry_status fy_sum_spectrally(const fy_spectral *spectral, fy_queue queue, const ferry_view *sums,
                               const ferry_view *padded, bool is_mirrored) {
    const ferry_fft_options inverse = inverse_of(spectral);
    const ferry_operand spectra[] = {{"x", spectral->spectrum}, {"k", spectral->kernel_spectrum}};
    FY_TRY(fy_fft(queue, &spectral->spectrum, padded, &spectral->plan.fft));
    FY_TRY(
        fy_compute(queue, &spectral->spectrum, is_mirrored ? "x * k" : "x * conj(k)", spectra, 2));
    return fy_fft(queue, sums, &spectral->spectrum, &inverse);
}

ferry_view fy_spectral_result(const fy_spectral *spectral, const ferry_view *sums,
                              bool is_mirrored) {
    fy_region part = {.shape = spectral->written};
    for (int a = 0; a < part.shape.rank; a++) {
        const int64_t start = spectral->window.start[a];
        part.origin[a] = spectral->plan.before[a] + (is_mirrored ? -start : start);
    }
    return fy_part_of(sums, &part);
}
