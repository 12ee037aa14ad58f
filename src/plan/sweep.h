/* A sweep is the 1-D transforms along one axis of an array. It converts and pads what it reads, and
 * scales what it writes, so none of those needs a pass of its own. */
#pragma once

#include "plan/grid.h"

enum { FY_SLOWER_AXES = 2 };

typedef struct {
    ferry_fft_kind kind;
    ferry_dtype complex_type;
    int64_t n; /* counts real values in a real transform */
    double factor;
    int64_t length[2], stride[2]; /* of one signal. A short source is padded with zeros */
    fy_move signals;              /* their first elements */
    /* Only for a GPU's library, on dense rows: the lengths of the next axes, which it transforms in
     * the same call. The list ends at a 0. */
    int64_t slower[FY_SLOWER_AXES];
} fy_sweep;

/* The views differ in shape only on `axis`. They share no byte, or each signal is in place. */
fy_sweep fy_sweep_between(const ferry_view *dst, const ferry_view *src, int axis,
                          ferry_fft_kind kind, int64_t n);

static inline bool fy_is_real_fft(ferry_fft_kind kind) { return kind >= FERRY_FFT_REAL_FORWARD; }
static inline bool fy_is_inverse_fft(ferry_fft_kind kind) {
    return kind == FERRY_FFT_INVERSE || kind == FERRY_FFT_REAL_INVERSE;
}
static inline bool fy_is_real_side(ferry_fft_kind kind, int side) {
    return kind == (side == FY_SRC ? FERRY_FFT_REAL_FORWARD : FERRY_FFT_REAL_INVERSE);
}

/* The length and type of a signal that needs neither padding nor conversion. */
static inline int64_t fy_signal_length(ferry_fft_kind kind, int64_t n, int side) {
    return fy_is_real_side(kind, !side) ? n / 2 + 1 : n;
}
static inline int64_t fy_full_length(const fy_sweep *sweep, int side) {
    return fy_signal_length(sweep->kind, sweep->n, side);
}
static inline ferry_dtype fy_working_type(const fy_sweep *sweep, int side) {
    return fy_is_real_side(sweep->kind, side) ? fy_part_type(sweep->complex_type)
                                              : sweep->complex_type;
}

/* A real signal of even length is transformed as a complex one of half that length. */
static inline bool fy_packs_reals(const fy_sweep *sweep) {
    return fy_is_real_fft(sweep->kind) && sweep->n % 2 == 0;
}
static inline int64_t fy_complex_points(const fy_sweep *sweep) {
    return fy_packs_reals(sweep) ? sweep->n / 2 : sweep->n;
}

/* What a real transform does to its spectrum, besides a complex transform. Unpacking doubles the
 * terms. An inverse of odd length halves the constant term, and its results' real parts are then
 * half of what is wanted. */
typedef enum { FY_AS_IT_IS, FY_UNPACK_AFTER, FY_PACK_BEFORE, FY_HALVE_BEFORE } fy_real_step;

fy_real_step fy_real_step_of(const fy_sweep *sweep);

/* The sweep's factor, times what makes up for that step. */
double fy_stored_factor(const fy_sweep *sweep);

/* What is left of n without its prime factors up to `most`. */
int64_t fy_without_factors(int64_t n, int64_t most);

/* The axis of `signals` on which neighbours lie closer than a signal's own elements do, or -1. */
int fy_interleaved_axis(const fy_sweep *sweep, int side);

/* Whether the two sides interleave their signals on different axes. */
bool fy_is_crossed(const fy_sweep *sweep);

/* Batches of up to `count` signals that are neighbours on both sides. They span two axes at most,
 * which are `axis[0]` and `axis[1]`. The second is -1 if there is none. */
fy_grid fy_cut_batches(const fy_sweep *sweep, int64_t count, int axis[2]);

/* Memory that holds a batch's signals in the order of its axes. */
typedef struct {
    char *data;
    ferry_dtype type;
    int64_t point_stride, signal_stride;
} fy_signal_buffer;

/* The move of a batch from the source into the buffer, or for FY_DST out of it. */
fy_move fy_move_signals(const fy_sweep *sweep, const fy_move *batch, int side,
                        fy_signal_buffer buffer);
