#include "plan/sweep_kernel.h"

/* Several blocks with batches of this size share a multiprocessor, and hide each other's waits. */
enum { BATCH_BYTES = 32 * FY_KIB, MOST_BLOCKS = 4 };

/* A small sweep is cut finer, so that each multiprocessor of a large GPU gets a batch or two. */
enum { LEAST_BATCHES = 256 };

/* A block's tables cost about half a signal, or two where they include the chirp's spectrum. So a
 * block takes several batches, as long as enough blocks remain to even out the load. */
enum { SIGNALS_PER_BLOCK = 32, CHIRPED_SIGNALS_PER_BLOCK = 128, LEAST_BLOCKS = 4096 };

/* A prime's stage takes time in its square. Beyond this one, Bluestein's convolution is quicker. */
enum { LARGEST_PRIME = 251 };

/* A slot has 16 bits, and a longer signal could need more stages. */
enum { MOST_POINTS = 32 * FY_KIB };

enum { LINE_BYTES = 128 };

static bool is_radix(uint32_t n) { return n <= 17 || n == 19 || n == FY_LARGEST_RADIX; }

/* Descending radices up to `most`, as even as they can be. */
static bool split_into(fy_sweep_stage *stage, int stages, uint32_t n, uint32_t most) {
    if (stages == 0) return n == 1;
    for (uint32_t radix = 2; radix <= most; radix++) {
        uint32_t reach = 1;
        for (int s = 0; s < stages; s++) reach *= radix;
        if (reach < n || !is_radix(radix) || n % radix != 0 ||
            !split_into(stage + 1, stages - 1, n / radix, radix))
            continue;
        stage->radix = fy_divisor_of(radix);
        return true;
    }
    return false;
}

/* The fewest stages, or -1 if n has too large a prime factor, or two large ones. */
static int choose_radices(fy_sweep_stage *stage, uint32_t n) {
    const uint32_t rest = (uint32_t)fy_without_factors(n, FY_LARGEST_RADIX);
    if (rest > LARGEST_PRIME) return -1;
    int stages = 0;
    while (!split_into(stage, stages, n / rest, FY_LARGEST_RADIX)) stages++;
    if (rest > 1) stage[stages++].radix = fy_divisor_of(rest);
    return stages;
}

static uint32_t least_generator(uint32_t prime) {
    for (uint32_t generator = 2;; generator++) {
        uint32_t order = 1;
        for (uint32_t power = generator; power != 1; power = power * generator % prime) order++;
        if (order == prime - 1) return generator;
    }
}

/* The length of Bluestein's convolution. A longer one may need fewer stages. */
static uint32_t chirped_length(uint32_t points) {
    fy_sweep_stage unused[FY_MOST_STAGES];
    int64_t best = 0, least_work = INT64_MAX;
    for (int64_t n = 2 * (int64_t)points - 1; best == 0 || 4 * n < 5 * best; n++) {
        n = ferry_fft_fast_size(n);
        const int64_t work = n * (choose_radices(unused, (uint32_t)n) + 1);
        if (work >= least_work) continue;
        least_work = work;
        best = n;
    }
    return (uint32_t)best;
}

/* A signal lies in rows, one for each point of the first stage's butterflies. Their odd pitch
 * spreads the digit-reversed results over the banks. */
static void plan_stages(fy_sweep_plan *plan) {
    uint32_t span = plan->points;
    plan->stages = choose_radices(plan->stage, span);
    plan->is_chirped = plan->stages < 0;
    if (plan->is_chirped) {
        span = chirped_length(plan->points);
        plan->stages = choose_radices(plan->stage, span);
    }
    plan->padded = fy_divisor_of(span);
    const uint32_t rows = plan->stages ? plan->stage[0].radix.value : 1;
    plan->row_length = fy_divisor_of(span / rows);
    plan->row_pitch = span / rows | 1;
    plan->spare_slot = rows * plan->row_pitch;
    for (int s = 0; s < plan->stages; s++) {
        fy_sweep_stage *stage = &plan->stage[s];
        span /= stage->radix.value;
        stage->butterflies = plan->padded.value / stage->radix.value;
        stage->stride = s == 0 ? plan->row_pitch : span;
        stage->rows = fy_divisor_of(s == 0 ? 1 : rows);
        stage->span = fy_divisor_of(span);
        if (stage->radix.value <= FY_LARGEST_RADIX) continue;
        plan->generator = least_generator(stage->radix.value);
        plan->pairs = (uint32_t)fy_round_up(stage->radix.value / 2, FY_PRIME_PAIRS);
    }
}

static uint32_t reserve(fy_sweep_plan *plan, int64_t bytes) {
    const uint32_t start = plan->shared_bytes;
    plan->shared_bytes += (uint32_t)fy_round_up(bytes, FY_VECTOR_BYTES);
    return start;
}

/* One access to shared memory serves a line's worth of points. Those are one from each of as many
 * signals, or from fewer signals several that lie an odd distance apart. */
static uint32_t signal_pitch(uint32_t slots, int64_t signals, int64_t size) {
    const int64_t served = LINE_BYTES / size;
    const int64_t apart = served % signals == 0 ? served / signals : 1;
    return (uint32_t)(signals == 1 ? slots : slots + ((apart - slots) & (2 * apart - 1)));
}

static void lay_out_shared(fy_sweep_plan *plan, int64_t signals, int64_t size) {
    plan->signals = fy_divisor_of(signals);
    plan->signal_pitch = signal_pitch(plan->spare_slot + 1, signals, size);
    plan->shared_bytes = 0;
    reserve(plan, (signals + plan->is_chirped) * plan->signal_pitch * size);
    for (fy_sweep_stage *stage = plan->stage; stage < plan->stage + plan->stages; stage++)
        stage->twiddles_start = reserve(plan, 2 * size * stage->span.value);
    for (int side = 0; side < 2; side++)
        plan->side[side].slots_start = reserve(plan, 2 * ((int64_t)plan->points + 1));
    if (plan->real_step == FY_UNPACK_AFTER || plan->real_step == FY_PACK_BEFORE)
        plan->real_twiddles_start = reserve(plan, (plan->points / 2 + 1) * size);
    if (plan->is_chirped) plan->chirp_start = reserve(plan, plan->points * size);
    if (!plan->generator) return;
    plan->prime_butterflies = fy_divisor_of(signals * plan->stage[plan->stages - 1].butterflies);
    plan->powers_start = reserve(plan, 2 * (int64_t)plan->pairs);
    plan->prime_roots_start = reserve(plan, 2 * size * plan->pairs);
    plan->folded_start =
        reserve(plan, size * (2 * plan->pairs + 1) * plan->prime_butterflies.value);
}

/* The signals that give runs of `bytes` on each side that interleaves them. */
static int64_t signals_for_runs(const fy_sweep *sweep, int64_t bytes) {
    int64_t signals[2] = {1, 1};
    for (int side = 0; side < 2; side++) {
        const int a = fy_interleaved_axis(sweep, side);
        /* The cache joins the short runs of a narrow source. */
        const int64_t size = fy_size(fy_working_type(sweep, side));
        if (a >= 0) signals[side] = fy_min(bytes / size, sweep->signals.axis[a].n);
    }
    return fy_is_crossed(sweep) ? signals[0] * signals[1] : fy_max(signals[0], signals[1]);
}

/* Longer runs are quicker, but not at the price of blocks that hide each other's waits. */
static int64_t choose_signals(fy_sweep_plan *plan, const fy_sweep *sweep, int64_t shared_bytes) {
    const struct {
        int64_t run_bytes, blocks;
    } choices[] = {{LINE_BYTES, 3}, {LINE_BYTES / 2, 2}, {FY_SECTOR_BYTES, 1}};
    const int64_t size = fy_size(sweep->complex_type);
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        int64_t signals = signals_for_runs(sweep, choices[i].run_bytes);
        lay_out_shared(plan, signals, size);
        if (plan->shared_bytes * choices[i].blocks > shared_bytes) continue;
        const int64_t signal_bytes = plan->signal_pitch * size * (plan->generator ? 2 : 1);
        while (2 * signals * signal_bytes <= BATCH_BYTES * 4 / 3 &&
               2 * signals * LEAST_BATCHES <= fy_elements(&sweep->signals))
            signals *= 2;
        return signals;
    }
    return 0;
}

static fy_sweep_axis batch_axis(const fy_grid *grid, int a) {
    if (a < 0) return (fy_sweep_axis){fy_divisor_of(1), 1, 1, {0, 0}};
    const fy_axis *axis = &grid->whole.axis[a];
    return (fy_sweep_axis){fy_divisor_of(grid->count[a]),
                           (uint32_t)axis->n,
                           (uint32_t)grid->extent[a],
                           {axis->stride[FY_DST], axis->stride[FY_SRC]}};
}

/* A warp takes neighbours in memory. Short signals go whole to neighbouring threads. */
static void share_out(const fy_sweep_plan *plan, fy_sweep_side *side) {
    side->lanes = fy_divisor_of(fy_min(plan->axis[side->inner].extent, plan->threads));
    const int64_t left = plan->threads / side->lanes.value,
                  signals = plan->axis[!side->inner].extent;
    side->steps_signals = 2 * side->points <= left && signals > 1;
    side->signal_threads = (uint32_t)fy_min(
        signals, side->steps_signals ? left / side->points : fy_min(left, plan->threads / 32));
    side->point_threads = fy_divisor_of(fy_min(side->points, left / side->signal_threads));
}

static void plan_side(fy_sweep_plan *plan, const fy_sweep *sweep, int side, int first_axis) {
    fy_sweep_side *out = &plan->side[side];
    const ferry_dtype type = sweep->signals.type[side];
    const int64_t size = fy_size(sweep->complex_type), length = sweep->length[side];
    const bool is_packed = fy_packs_reals(sweep) && fy_is_real_side(sweep->kind, side);
    out->data = sweep->signals.data[side];
    out->part_type = fy_is_complex(type) ? fy_part_type(type) : type;
    out->stride = sweep->stride[side] * (1 + is_packed);
    out->second_part = is_packed ? sweep->stride[side] : fy_size(out->part_type);
    out->parts[0] = (uint32_t)(is_packed ? (length + 1) / 2 : length);
    out->parts[1] = (uint32_t)(is_packed ? length / 2 : fy_is_complex(type) ? length : 0);
    out->is_whole = out->part_type == fy_part_type(sweep->complex_type) &&
                    out->second_part == size / 2 && out->parts[0] == out->parts[1] &&
                    fy_side_alignment(&sweep->signals, side, 0, size) == size &&
                    out->stride % size == 0;
    /* The load also writes the zeros that pad a signal. */
    out->points =
        side == FY_DST ? out->parts[0] : plan->points + (plan->real_step == FY_PACK_BEFORE);
    const int interleaved = fy_interleaved_axis(sweep, side);
    out->inner =
        interleaved >= 0 ? interleaved != first_axis : plan->axis[1].extent < plan->axis[0].extent;
    share_out(plan, out);
}

static void count_threads(fy_sweep_plan *plan, int64_t shared_bytes) {
    const int64_t resident = FY_MOST_SWEEP_THREADS >> plan->is_double;
    const int64_t blocks = fy_min(shared_bytes / plan->shared_bytes, MOST_BLOCKS);
    plan->threads = (uint32_t)(resident / blocks / 32 * 32);
    if (plan->generator) {
        /* Most of the time goes to the prime's sums, so every thread should have as many. */
        const int64_t sums = (int64_t)plan->prime_butterflies.value * plan->pairs / FY_PRIME_PAIRS;
        plan->threads =
            (uint32_t)fy_round_up(fy_ceil_div(sums, fy_ceil_div(sums, plan->threads)), 32);
    }
    const int64_t wanted = plan->is_chirped ? CHIRPED_SIGNALS_PER_BLOCK : SIGNALS_PER_BLOCK;
    const int64_t turns = fy_min(wanted / plan->signals.value, plan->batches / LEAST_BLOCKS);
    plan->blocks = (uint32_t)fy_ceil_div(plan->batches, fy_max(turns, 1));
}

bool fy_plan_sweep(fy_sweep_plan *plan, const fy_sweep *sweep, int64_t shared_bytes) {
    const int64_t size = fy_size(sweep->complex_type);
    if (fy_complex_points(sweep) > fy_min(shared_bytes / size, MOST_POINTS) ||
        fy_elements(&sweep->signals) > FY_LAUNCH_ELEMENTS)
        return false;
    *plan = (fy_sweep_plan){.is_double = sweep->complex_type == FERRY_C128,
                            .is_inverse = fy_is_inverse_fft(sweep->kind),
                            .real_step = fy_real_step_of(sweep),
                            .factor = fy_stored_factor(sweep),
                            .points = (uint32_t)fy_complex_points(sweep)};
    plan_stages(plan);
    const int64_t signals = choose_signals(plan, sweep, shared_bytes);
    if (signals == 0) return false;

    int spanned[2];
    const fy_grid grid = fy_cut_batches(sweep, signals, spanned);
    for (int i = 0; i < 2; i++) plan->axis[plan->rank++] = batch_axis(&grid, spanned[i]);
    for (int a = 0; a < grid.whole.rank; a++)
        if (a != spanned[0] && a != spanned[1]) plan->axis[plan->rank++] = batch_axis(&grid, a);
    plan->batches = (uint32_t)grid.boxes;
    lay_out_shared(plan, (int64_t)plan->axis[0].extent * plan->axis[1].extent, size);
    if (plan->shared_bytes > shared_bytes) return false;
    count_threads(plan, shared_bytes);
    for (int side = 0; side < 2; side++) plan_side(plan, sweep, side, spanned[0]);
    return true;
}
