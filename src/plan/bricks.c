#include "plan/bricks.h"

enum {
    CACHED_BYTES = 256 * FY_KIB,
    MOST_BYTES = 2 * FY_MIB, /* worth taking where halos would more than double the work */
    ROW_COST = 96,           /* starting a row takes as long as this many of its elements */
    LEAST_TASK_WORK = 1 << 17,
    LEAST_RUNNING_BYTES = 176, /* a sorting network is quicker for a shorter window */
    LEAST_RUNNING_WINDOWS = 12
};

bool fy_is_running_median(const fy_stencil *stencil) {
    const int64_t taps = stencil->axis[FY_X].taps;
    return stencil->kind == FY_MEDIAN && taps * fy_size(stencil->work) >= LEAST_RUNNING_BYTES &&
           fy_count_taps(stencil) == taps && fy_count_used_taps(stencil) == taps;
}

static int64_t lay_out(fy_bricks_plan *plan, const fy_stencil *stencil) {
    int64_t elements = 1, written = 1;
    plan->bricks = 1;
    for (int a = 0; a < stencil->rank; a++) {
        const fy_stencil_axis *axis = &stencil->axis[a];
        plan->pitch[a] = elements;
        elements *= plan->extent[a] + axis->taps - 1;
        if (a == FY_X) elements = fy_round_up(elements, FY_BRICK_LANES);
        /* With an even number of cache lines, a window's rows could all land in a few sets. */
        if (a == FY_X || axis->taps > 1) elements |= FY_BRICK_LANES;
        written *= plan->extent[a];
        plan->bricks *= fy_ceil_div(axis->n[FY_DST], plan->extent[a]);
    }
    /* A median of the last row also reads for the row after it. */
    plan->buffer_elements = elements + 2 * plan->pitch[FY_Y];
    return written;
}

/* The axis on which a cut repeats the least work, or -1. */
static int cheapest_cut(const fy_bricks_plan *plan, const fy_stencil *stencil) {
    int best = -1;
    double least = 0;
    for (int a = 0; a < stencil->rank; a++) {
        const int64_t repeated = stencil->axis[a].taps - 1 + (a == FY_X ? ROW_COST : 0);
        const double cost = (double)repeated / (double)plan->extent[a];
        if (plan->extent[a] == 1 || (best >= 0 && cost > least)) continue;
        best = a;
        least = cost;
    }
    return best;
}

void fy_plan_bricks(fy_bricks_plan *plan, const fy_stencil *stencil, int threads) {
    double taps = stencil->kind == FY_SEPARABLE ? 0 : (double)fy_count_taps(stencil);
    for (int a = 0; a < stencil->rank; a++) {
        plan->extent[a] = stencil->axis[a].n[FY_DST];
        taps += (double)stencil->axis[a].taps;
    }
    const bool is_running = fy_is_running_median(stencil);
    for (;;) {
        const int64_t written = lay_out(plan, stencil);
        const int64_t bytes = plan->buffer_elements * fy_size(stencil->work);
        const int a = cheapest_cut(plan, stencil);
        if (a < 0) return;
        /* A running median fills its window anew in each brick, so only an idle thread is worth
         * that. */
        if (is_running && a == FY_X && plan->bricks >= threads &&
            plan->extent[a] < LEAST_RUNNING_WINDOWS * stencil->axis[a].taps)
            return;
        /* A window that is itself too large for the cache gains nothing from smaller bricks. */
        const bool is_mostly_halo = plan->extent[a] < stencil->axis[a].taps / 4;
        const bool fits =
            bytes <= (plan->buffer_elements > 2 * written ? MOST_BYTES : CACHED_BYTES);
        const bool is_shared_out = plan->bricks >= (threads > 1 ? 4 * threads : 1) ||
                                   (double)written * taps < LEAST_TASK_WORK;
        if ((fits || is_mostly_halo) && is_shared_out) return;
        const int64_t n = stencil->axis[a].n[FY_DST];
        const int64_t shorter = fy_min(fy_ceil_div(plan->extent[a] * 2, 3), plan->extent[a] - 1);
        plan->extent[a] = fy_ceil_div(n, fy_ceil_div(n, shorter));
    }
}
