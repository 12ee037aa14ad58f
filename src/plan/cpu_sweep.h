/* Plans for a sweep on the CPU. A thread gathers a batch of signals into its cache, transforms
 * them, and scatters the results. Each lane of a vector takes one signal, so every length
 * vectorises alike. Signals that are too long or too few for that are split into many short
 * ones, or left to FFTW. */
#pragma once

#include "plan/sweep.h"

enum { FY_LANES_BYTES = 32 }; /* an AVX2 vector */

/* A prime radix takes time in its square. Beyond this one, Bluestein's convolution is quicker. */
enum { FY_LARGEST_LANE_RADIX = 79, FY_MOST_LANE_STAGES = 12 };

typedef enum { FY_IN_LANES, FY_SPLIT, FY_BY_FFTW } fy_cpu_fft_method;

typedef struct {
    fy_cpu_fft_method method;
    fy_grid batches;
    int64_t signals; /* that a buffer holds: a batch's, and any that fill its last vector */

    /* In a buffer, from one point of a signal to the next, and from one signal to the next. */
    int64_t point_stride[2], signal_stride[2];

    /* The work area has the tables, and then for each worker two buffers and its vectors. A
     * source whose buffer has no bytes shares the destination's. */
    int64_t tables_bytes, buffer_bytes[2], worker_bytes;

    int64_t padded; /* more points than the transform has, where it becomes a convolution */
    int stages, radix[FY_MOST_LANE_STAGES]; /* in the lanes */
    int64_t rows;                           /* of the matrix that a signal is split into */
} fy_cpu_sweep_plan;

void fy_plan_cpu_sweep(fy_cpu_sweep_plan *plan, const fy_sweep *sweep);
