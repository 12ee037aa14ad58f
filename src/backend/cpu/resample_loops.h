/* The inner loops of an affine map, which works on runs of dst's elements. */
#pragma once

#include "backend/cpu/builds.h"
#include "plan/affine.h"

enum { FY_RUN_POINTS = 128 };

/* Added to an offset where the constant is read. The sum over all axes is then still far below any
 * offset in an array. */
#define FY_OUTSIDE (-((int64_t)1 << 59))

/* For each tap of one of src's axes, and each point of a run. Offsets count elements. */
typedef struct {
    int64_t offset[4][FY_RUN_POINTS];
    double weight[4][FY_RUN_POINTS];
} fy_run_taps;

typedef struct {
    double index[FERRY_MAX_RANK][FY_RUN_POINTS]; /* of dst */
    double x[FERRY_MAX_RANK][FY_RUN_POINTS];     /* the indices of src */
    fy_run_taps taps[FERRY_MAX_RANK];
    int64_t base[FERRY_MAX_RANK + 1][FY_RUN_POINTS]; /* the sum of the earlier axes' offsets */
    double sum[FERRY_MAX_RANK + 1][FY_RUN_POINTS];
    uint8_t kept[FY_RUN_POINTS]; /* the points that are not just the constant */

    /* In dst's type. */
    uint64_t result[FY_RUN_POINTS], kept_result[FY_RUN_POINTS];
    fy_element constant;
} fy_run;

typedef struct {
    /* From the run's indices to its results. */
    void (*resample)(fy_run *run, int count, const fy_resampling *resampling);
} fy_resample_loops;

extern const fy_resample_loops fy_portable_resample_loops, fy_avx2_resample_loops;
