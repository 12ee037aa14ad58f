#include "plan/cpu_sweep.h"

#include <math.h>

#include "plan/local.h"

/* A batch's input and output fit in any L2 cache together. */
enum { BATCH_BYTES = 64 * FY_KIB };

/* A gather of interleaved signals takes this much of each row, since a shorter run waits for memory
 * more than it reads. But the batch must stay in the cache, and leave others for the other threads.
 */
enum { RUN_BYTES = 512, MOST_BATCH_BYTES = FY_MIB, LEAST_BATCHES = 32 };

/* The vectors of a longer signal overflow the L2 cache. */
enum { MOST_LANE_POINTS = 32 * FY_KIB };

/* A lone signal this short is not worth splitting, though it leaves the other lanes idle. */
enum { MOST_LONE_POINTS = 512 };

/* FFTW is quickest on a lone signal with factors of 2, 3 and 5, until it overflows the L2 cache and
 * has work for other threads. Other lengths take it longer to plan than to run. */
enum { MOST_FFTW_POINTS = 64 * FY_KIB };

/* A split has this many rows at least, and takes signals together up to this many points. */
enum { LEAST_ROWS = 8, SPLIT_POINTS = 256 * FY_KIB };

/* False if n has too large a prime factor. The largest comes last, where it needs no twiddles. */
static bool choose_radices(fy_cpu_sweep_plan *plan, int64_t n) {
    plan->padded = n;
    plan->stages = 0;
    for (; n % 4 == 0; n /= 4) plan->radix[plan->stages++] = 4;
    for (int radix = 2; radix <= FY_LARGEST_LANE_RADIX && n > 1; radix++)
        for (; n % radix == 0; n /= radix) plan->radix[plan->stages++] = radix;
    return n == 1;
}

/* A power of two times 1, 3, 5, 7 or 9, whose stages are cheap. */
static int64_t convolution_length(int64_t points) {
    int64_t best = INT64_MAX;
    for (int64_t odd = 1; odd <= 9; odd += 2) {
        int64_t n = odd;
        while (n < 2 * points - 1) n *= 2;
        best = fy_min(best, n);
    }
    return best;
}

static fy_cpu_fft_method choose_method(const fy_sweep *sweep, int64_t lanes) {
    const int64_t points = fy_complex_points(sweep), signals = fy_elements(&sweep->signals);
    if (2 * signals >= lanes) return points <= MOST_LANE_POINTS ? FY_IN_LANES : FY_SPLIT;
    if (points <= MOST_LONE_POINTS) return FY_IN_LANES;
    return points <= MOST_FFTW_POINTS && fy_without_factors(points, 5) == 1 ? FY_BY_FFTW : FY_SPLIT;
}

/* The largest divisor up to the square root. */
static int64_t count_rows(int64_t n) {
    int64_t rows = (int64_t)sqrt((double)n);
    while (n % rows != 0) rows--;
    return rows;
}

static int64_t whole_lines(int64_t bytes) { return fy_round_up(bytes, FY_CPU_LINE_BYTES); }

static void plan_split(fy_cpu_sweep_plan *plan, const fy_sweep *sweep) {
    plan->padded = count_rows(sweep->n) >= LEAST_ROWS ? sweep->n : convolution_length(sweep->n);
    plan->rows = count_rows(plan->padded);
    plan->batches = fy_cut_in_order(&sweep->signals, fy_max(SPLIT_POINTS / plan->padded, 1));
    const fy_move first = fy_box(&plan->batches, 0);
    plan->signals = fy_elements(&first);
    plan->buffer_bytes[FY_SRC] = plan->buffer_bytes[FY_DST] =
        whole_lines(plan->signals * plan->padded * fy_size(sweep->complex_type));
}

static int64_t count_signals(const fy_sweep *sweep, int64_t unit) {
    const int64_t size = fy_size(sweep->complex_type);
    const int64_t signal_bytes = fy_complex_points(sweep) * size;
    int64_t signals = BATCH_BYTES / signal_bytes;
    if (fy_interleaved_axis(sweep, FY_DST) >= 0 || fy_interleaved_axis(sweep, FY_SRC) >= 0) {
        const int64_t share = fy_elements(&sweep->signals) / LEAST_BATCHES;
        signals = fy_max(signals,
                         fy_min(fy_min(RUN_BYTES / size, share), MOST_BATCH_BYTES / signal_bytes));
    }
    return fy_max(signals / unit, 1) * unit;
}

void fy_plan_cpu_sweep(fy_cpu_sweep_plan *plan, const fy_sweep *sweep) {
    const int64_t size = fy_size(sweep->complex_type), lanes = 2 * FY_LANES_BYTES / size;
    *plan = (fy_cpu_sweep_plan){.method = choose_method(sweep, lanes)};
    if (plan->method == FY_SPLIT) {
        plan_split(plan, sweep);
        return;
    }
    const bool uses_lanes = plan->method == FY_IN_LANES;
    const int64_t unit = uses_lanes ? lanes : 1;
    int spanned[2];
    plan->batches = fy_cut_batches(sweep, count_signals(sweep, unit), spanned);
    const fy_move first = fy_box(&plan->batches, 0);
    plan->signals = fy_round_up(fy_elements(&first), unit);
    for (int side = 0; side < 2; side++) {
        const int64_t element = fy_size(fy_working_type(sweep, side));
        const int64_t length = fy_full_length(sweep, side);
        /* An odd number of lines spreads a signal's points over the sets of the cache. */
        const int64_t row = whole_lines(plan->signals * element) | FY_CPU_LINE_BYTES;
        plan->point_stride[side] = uses_lanes ? row : element;
        plan->signal_stride[side] = uses_lanes ? element : length * element;
        plan->buffer_bytes[side] =
            whole_lines(length * (uses_lanes ? row : plan->signals * element));
    }
    if (uses_lanes && !fy_is_real_fft(sweep->kind)) plan->buffer_bytes[FY_SRC] = 0;
    plan->worker_bytes = plan->buffer_bytes[FY_SRC] + plan->buffer_bytes[FY_DST];
    if (!uses_lanes) return;
    const int64_t points = fy_complex_points(sweep);
    if (!choose_radices(plan, points)) choose_radices(plan, convolution_length(points));
    /* The roots, the filter, the chirp and the real twiddles, and then the order of the results. */
    plan->tables_bytes = whole_lines(2 * (plan->padded + points + 1) * size +
                                     (plan->padded + points + 1) * (int64_t)sizeof(int32_t));
    plan->worker_bytes += (plan->padded > points ? 2 : 1) * (plan->padded + 1) * 2 * FY_LANES_BYTES;
}
