#include "backend/cpu/sample.h"

#include "backend/common/sample_point.h"
#include "system/pool.h"

/* Tens of microseconds of work, which repays a trip through the pool. */
enum { POINTS_PER_TASK = 4096 };

FERRY_INLINE_ void sample_range(const fy_sampling *s, int rank, int64_t first, int64_t end) {
    if (fy_sampler_of(s) == FY_BY_SPLINE)
        for (int64_t i = first; i < end; i++) fy_sample_point(s, &s->texels, rank, FY_BY_SPLINE, i);
    else if (s->is_double)
        for (int64_t i = first; i < end; i++) fy_sample_point(s, &s->texels, rank, FY_IN_DOUBLE, i);
    else
        for (int64_t i = first; i < end; i++) fy_sample_point(s, &s->texels, rank, FY_IN_SINGLE, i);
}

static void sample_task(void *context, int64_t task) {
    const fy_sampling s = *(const fy_sampling *)context;
    int64_t first = task * POINTS_PER_TASK, end = fy_min(first + POINTS_PER_TASK, s.count);
    switch (s.rank) {
    case 1: sample_range(&s, 1, first, end); break;
    case 2: sample_range(&s, 2, first, end); break;
    default: sample_range(&s, 3, first, end);
    }
}

void fy_cpu_sample(const fy_sampling *sampling) {
    fy_run_in_parallel(sample_task, (void *)sampling,
                       fy_ceil_div(sampling->count, POINTS_PER_TASK));
}
