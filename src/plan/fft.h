/* An FFT as a series of sweeps, one for each axis. Each pads its own axis, so a sweep skips the
 * signals that would be all zeros. */
#pragma once

#include "plan/sweep.h"

/* Scratch memory for a sweep. */
typedef struct {
    char *data;
    int64_t bytes;
} fy_work_area;

typedef struct {
    ferry_fft_kind kind;
    ferry_dtype complex_type;
    ferry_shape size;     /* the transform's, counting real values on the halved axis */
    ferry_shape spectrum; /* of its complex side */
    ferry_shape given;    /* the source's, before padding */
    bool is_transformed[FERRY_MAX_RANK];
    int halved; /* -1 in a complex transform */
    double factor;
} fy_fft_problem;

/* Checks all that ferry_fft asks of two valid views and its options. */
ferry_status fy_define_fft(fy_fft_problem *problem, const ferry_view *dst, const ferry_view *src,
                           const ferry_fft_options *options);

/* The first step reads the source and the last writes the result. Between steps the values lie in
 * the spectrum. A step may gather its input into a dense array, or scatter its output from one. */
typedef enum {
    FY_FFT_SOURCE,
    FY_FFT_SPECTRUM,
    FY_FFT_RESULT,
    FY_FFT_GATHERED,
    FY_FFT_UNSCATTERED,
    FY_FFT_ARRAYS
} fy_fft_array;

typedef struct {
    int axis;
    ferry_fft_kind kind;
    bool uses_kernel; /* the sweep kernel, and not the back end's `transform` */
    bool gathers, scatters, scales;
    /* By side: the kernel scatters or gathers, so that the library needs no pass to scale. */
    bool scales_in_copy[2];
    int64_t slower[FY_SLOWER_AXES]; /* see fy_sweep */
} fy_fft_step;

typedef struct {
    ferry_place processor;
    int64_t shared_bytes; /* the most that a GPU gives to one block */
    int steps;
    fy_fft_step step[FERRY_MAX_RANK];
    ferry_view source, spectrum, result;
    /* An array with no bytes here is the caller's own, except that a complex transform's spectrum
     * is always its result. */
    int64_t scratch_bytes[FY_FFT_ARRAYS];
    char *data[FY_FFT_ARRAYS]; /* the caller sets those of the scratch */
} fy_fft_plan;

/* Neither view is empty, and dst is cut to src's length on the axes that are not transformed. */
void fy_plan_fft(fy_fft_plan *plan, const fy_fft_problem *problem, const ferry_view *dst,
                 const ferry_view *src, ferry_place processor, int64_t shared_bytes);

/* By side. A step pads `whole[FY_SRC]` into `swept[FY_SRC]` if it gathers, runs its sweep, and
 * copies `swept[FY_DST]` to `whole[FY_DST]` if it scatters. */
typedef struct {
    ferry_view whole[2], swept[2];
    fy_sweep sweep;
} fy_step_views;

void fy_view_step(fy_step_views *views, const fy_fft_plan *plan, const fy_fft_problem *problem,
                  int step);

/* The sweep that copies and scales on one side of a step, as transforms of one point. `written`
 * receives the view that it writes. */
fy_sweep fy_scaling_copy(const fy_step_views *views, const fy_fft_problem *problem, int side,
                         ferry_view *written);

/* The most memory that the plan takes, with an allowance for its back end's work area. */
int64_t fy_most_fft_bytes(const fy_fft_plan *plan, const fy_fft_problem *problem);

/* Whether cuFFT can do the sweep, in one call for each index of the signals' second axis. */
bool fy_suits_library(const fy_sweep *sweep);

/* One line, cut to fit `size`. */
void fy_describe_fft(const fy_fft_plan *plan, const fy_fft_problem *problem, char *text,
                     size_t size);
