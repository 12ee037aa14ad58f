#include "plan/sweep_costs.h"

static bool has_odd_runs(const fy_sweep *sweep, int side) {
    return fy_interleaved_axis(sweep, side) >= 0 && sweep->stride[side] % FY_SECTOR_BYTES != 0;
}

/* Runs that are short, or that end inside sectors, waste the memory's time. */
static double cost_of_runs(const fy_sweep_plan *plan, const fy_sweep *sweep, int side) {
    if (fy_interleaved_axis(sweep, side) < 0) return 0;
    const fy_sweep_axis *axis = &plan->axis[plan->side[side].inner];
    if (axis->extent == axis->n) return 0.03;
    const int64_t run_bytes = axis->extent * fy_size(fy_working_type(sweep, side));
    return (has_odd_runs(sweep, side) ? 28 : 17) / (double)run_bytes;
}

double fy_kernel_cost(const fy_sweep_plan *plan, const fy_sweep *sweep) {
    double cost = 0.85 + 0.2 * plan->stages;
    if (plan->generator) cost += 0.6 + 0.032 * plan->pairs;
    if (plan->is_chirped) cost = 3.1 + 0.9 * plan->stages;
    /* Double precision has twice the bytes for the same instructions, but half the threads. */
    if (plan->is_double)
        cost = fy_interleaved_axis(sweep, FY_DST) < 0 ? 0.35 + 0.67 * cost : 0.55 + 0.67 * cost;
    /* There, the largest butterflies also spill their registers. */
    for (int s = 0; s < plan->stages - (plan->generator != 0); s++)
        if (plan->is_double && plan->stage[s].radix.value > 16) cost += 0.7;
    if (fy_is_real_fft(sweep->kind))
        cost *= fy_packs_reals(sweep) ? 1.12 : plan->is_double ? 2.4 : 1.9;
    if (!plan->side[FY_SRC].is_whole) cost += 0.3;
    /* A block that has a multiprocessor to itself hides no waits. */
    if (plan->threads << plan->is_double == FY_MOST_SWEEP_THREADS) cost += 0.7;
    return cost + cost_of_runs(plan, sweep, FY_DST) + cost_of_runs(plan, sweep, FY_SRC);
}

/* cuFFT has a kernel for each power of two up to this, and takes two passes beyond it. */
enum { ONE_PASS_BYTES = 128 * FY_KIB };

static double cost_in_rows(const fy_sweep *sweep) {
    const int64_t n = sweep->n, bytes = fy_complex_points(sweep) * fy_size(sweep->complex_type);
    const bool is_real = fy_is_real_fft(sweep->kind), is_double = sweep->complex_type == FERRY_C128;
    if (fy_without_factors(n, 31) > 1)
        return (bytes > ONE_PASS_BYTES / 2 ? 15 : 4) + (is_real && n % 2 ? 2.5 : 0);
    if (bytes > ONE_PASS_BYTES) return 3;
    if (n <= 32) return is_real ? 2 : 1.35;
    if (fy_without_factors(n, 2) == 1) return is_real ? 1.2 : 1.05;
    const bool is_smooth = fy_without_factors(n, 7) == 1;
    const double cost = (is_smooth ? 1.25 : 1.6) + (is_double ? 0.3 : 0);
    return !is_real ? cost : cost + (n % 2 == 0 ? 0.6 : is_smooth ? 1 : 1.9);
}

static double cost_in_columns(const fy_sweep *sweep) {
    const int64_t n = sweep->n;
    const bool is_power = fy_without_factors(n, 2) == 1;
    const bool is_odd = has_odd_runs(sweep, FY_DST) || has_odd_runs(sweep, FY_SRC);
    if (n > 4096) return cost_in_rows(sweep) + 3.5;
    if (fy_without_factors(n, 31) > 1) return 7;
    if (n <= 16) return 1.05;
    if (!is_power && (n > 1024 || fy_without_factors(n, 7) > 1 ||
                      (n > 128 && sweep->complex_type == FERRY_C128)))
        return 4.5;
    return (n <= 128 ? 1.1 : n <= 1024 ? 1.45 : 1.9) * (is_odd ? 1.6 : 1);
}

/* A plan for several axes has better kernels for the slower ones than a strided plan has. */
static double cost_of_slower_axis(const fy_sweep *sweep, int64_t n) {
    const double cost = fy_without_factors(n, 31) > 1  ? 4.5
                        : fy_without_factors(n, 7) > 1 ? 2.6
                        : n > 4096                     ? 2.3
                        : n > 256                      ? 1.2
                                                       : 1.1;
    const int64_t row_bytes = sweep->length[FY_DST] * sweep->stride[FY_DST];
    return row_bytes % FY_SECTOR_BYTES != 0 && row_bytes > 4 * FY_SECTOR_BYTES ? 1.3 * cost : cost;
}

double fy_library_cost(const fy_sweep *sweep) {
    const int sides_in_columns =
        (fy_interleaved_axis(sweep, FY_DST) >= 0) + (fy_interleaved_axis(sweep, FY_SRC) >= 0);
    double cost = sides_in_columns ? cost_in_columns(sweep) : cost_in_rows(sweep);
    if (sides_in_columns == 1) cost += 2;
    for (int i = 0; i < FY_SLOWER_AXES && sweep->slower[i]; i++)
        cost += cost_of_slower_axis(sweep, sweep->slower[i]);
    return sweep->factor == 1 ? cost : cost + 1.2;
}
