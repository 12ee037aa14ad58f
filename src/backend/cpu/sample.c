#include "backend/cpu/sample.h"

#include "backend/common/sample_point.h"
#include "system/pool.h"

enum { POINTS_PER_PIECE = 4096 };

FERRY_INLINE_ void sample_range(const fy_sampling *s, int rank, int64_t first, int64_t end) {
    if (s->is_double)
        for (int64_t i = first; i < end; i++) fy_sample_point(s, &s->texels, rank, true, i);
    else
        for (int64_t i = first; i < end; i++) fy_sample_point(s, &s->texels, rank, false, i);
}

static void sample_piece(void *context, int64_t piece) {
    const fy_sampling s = *(const fy_sampling *)context;
    int64_t first = piece * POINTS_PER_PIECE, end = fy_min(first + POINTS_PER_PIECE, s.count);
    switch (s.rank) {
    case 1: sample_range(&s, 1, first, end); break;
    case 2: sample_range(&s, 2, first, end); break;
    default: sample_range(&s, 3, first, end);
    }
}

void fy_cpu_sample(const fy_sampling *sampling) {
    fy_run_in_parallel(sample_piece, (void *)sampling,
                       fy_ceil_div(sampling->count, POINTS_PER_PIECE));
}
