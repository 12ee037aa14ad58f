/* Plans for the tile kernel: which thread rearranges which elements in shared memory. A thread
 * takes a strip at a time, and strips are numbered so that a warp meets few bank conflicts. */
#include "plan/gpu_kernels.h"

enum { WARP = 32, BANK_BYTES = 4, ALL_BANKS_BYTES = 128 };

/* A shorter strip does not repay its table entry, and a longer one leaves threads idle. */
enum { SHORTEST_STRIP = 4, LONGEST_STRIP = 32 };
enum { STRIP_START_PASSES = 12 }; /* to start a strip, in passes over shared memory */

/* Where the threads of a warp start, in each buffer. */
typedef struct {
    int count;
    int32_t offset[2][WARP];
} warp;

static warp repeat_along(const warp *lanes, const fy_axis *axis, int64_t times) {
    warp longer = *lanes;
    longer.count = (int)fy_min(lanes->count * times, WARP);
    for (int side = 0; side < 2; side++)
        for (int i = lanes->count; i < longer.count; i++)
            longer.offset[side][i] =
                longer.offset[side][i - lanes->count] + (int32_t)axis->stride[side];
    return longer;
}

/* Passes over shared memory beyond the fewest that these threads could need. */
static int64_t conflicts(const warp *lanes, const fy_move *tile) {
    int64_t extra = 0;
    for (int side = 0; side < 2; side++) {
        int64_t size = fy_side_size(tile, side), passes = 0;
        int word_shift = __builtin_ctzll((uint64_t)fy_max(size, BANK_BYTES));
        int32_t last_word[WARP] = {0}, words[WARP] = {0};
        for (int i = 0; i < lanes->count; i++) {
            int32_t word = lanes->offset[side][i] >> word_shift;
            int32_t bank = word & ((ALL_BANKS_BYTES >> word_shift) - 1);
            if (words[bank] == 0 || last_word[bank] != word) passes = fy_max(passes, ++words[bank]);
            last_word[bank] = word;
        }
        extra += passes - fy_ceil_div(lanes->count * size, ALL_BANKS_BYTES);
    }
    return extra;
}

static int64_t small_factor(int64_t n) {
    for (int64_t factor = 2; factor < 8; factor++)
        if (n % factor == 0) return factor;
    return n;
}

typedef struct {
    fy_tile_plan *plan;
    fy_move left; /* what no digit counts yet */
    int strip_axis, last_axis;
    int64_t along;
} numbering;

static void add_digit(numbering *state, int a, int64_t base) {
    fy_tile_plan *plan = state->plan;
    fy_axis *axis = &state->left.axis[a];
    if (a == state->last_axis) {
        fy_divisor *last = &plan->digit[plan->digits - 1].base;
        *last = fy_divisor_of(last->value * base);
    } else {
        plan->digit[plan->digits++] = (fy_tile_digit){
            .base = fy_divisor_of(base),
            .shared_stride = {(int32_t)axis->stride[FY_DST], (int32_t)axis->stride[FY_SRC]},
            .along = a == state->strip_axis ? (uint32_t)state->along : 0};
    }
    if (a == state->strip_axis) state->along *= base;
    state->last_axis = a;
    *axis = (fy_axis){axis->n / base, {axis->stride[FY_DST] * base, axis->stride[FY_SRC] * base}};
}

/* The low digits pick the thread within a warp. Each comes from the axis that conflicts least. */
static warp number_warp(numbering *state) {
    warp lanes = {.count = 1};
    while (lanes.count < WARP) {
        int best = -1;
        int64_t least = INT64_MAX;
        warp best_lanes = lanes;
        for (int a = 0; a < state->left.rank; a++) {
            const fy_axis *axis = &state->left.axis[a];
            if (axis->n == 1) continue;
            warp longer = repeat_along(&lanes, axis, small_factor(axis->n));
            int64_t cost = 2 * conflicts(&longer, &state->left) + (a != state->last_axis);
            if (cost >= least) continue;
            least = cost;
            best = a;
            best_lanes = longer;
        }
        if (best < 0) break;
        add_digit(state, best, small_factor(state->left.axis[best].n));
        lanes = best_lanes;
    }
    return lanes;
}

/* Returns the conflicts of the first warp. */
static int64_t plan_along(fy_tile_plan *plan, const fy_move *tile, int strip_axis) {
    numbering state = {
        .plan = plan, .left = *tile, .strip_axis = strip_axis, .last_axis = -1, .along = 1};
    plan->digits = 0;

    /* Strips interleave, so that neighbouring threads can take neighbouring elements. */
    fy_axis *axis = &state.left.axis[state.strip_axis];
    int64_t longest = fy_clamp(fy_elements(tile) / FY_TILE_THREADS, 1, LONGEST_STRIP);
    int64_t step = fy_ceil_div(axis->n, longest);
    if (step > 2) step = fy_min(fy_round_up(step, 4), axis->n);
    plan->strip_length = (uint32_t)fy_ceil_div(axis->n, step);
    plan->full_strips = (uint32_t)(axis->n - (plan->strip_length - 1) * step);
    for (int side = 0; side < 2; side++)
        plan->strip_stride[side] = (int32_t)(step * axis->stride[side]);
    axis->n = step;
    plan->strips = (uint32_t)fy_elements(&state.left);

    const warp lanes = number_warp(&state);
    if (state.last_axis >= 0)
        add_digit(&state, state.last_axis, state.left.axis[state.last_axis].n);
    for (int a = 0; a < tile->rank; a++)
        if (state.left.axis[a].n > 1) add_digit(&state, a, state.left.axis[a].n);
    return conflicts(&lanes, tile);
}

/* The time to rearrange a tile, in passes over shared memory. The threads that have most strips
 * also hold up the others. */
static int64_t time_of(const fy_tile_plan *plan, const fy_move *tile, int64_t extra_passes) {
    int64_t passes = 1 + extra_passes;
    for (int side = 0; side < 2; side++)
        passes += fy_ceil_div(fy_side_size(tile, side), BANK_BYTES);
    return fy_ceil_div(plan->strips, WARP) * (plan->strip_length * passes + STRIP_START_PASSES) +
           fy_ceil_div(plan->strips, FY_TILE_THREADS) * plan->strip_length * 4;
}

void fy_plan_strips(fy_tile_plan *plan, const fy_move *tile, bool is_worth_search) {
    int longest = 0;
    for (int a = 1; a < tile->rank; a++)
        if (tile->axis[a].n > tile->axis[longest].n) longest = a;
    int64_t extra_passes = plan_along(plan, tile, longest);
    if (extra_passes == 0 || !is_worth_search) return;
    int64_t least = time_of(plan, tile, extra_passes);
    for (int a = 0; a < tile->rank; a++) {
        if (a == longest || tile->axis[a].n < SHORTEST_STRIP) continue;
        fy_tile_plan other = *plan;
        extra_passes = plan_along(&other, tile, a);
        int64_t time = time_of(&other, tile, extra_passes);
        if (time >= least) continue;
        least = time;
        *plan = other;
    }
}
