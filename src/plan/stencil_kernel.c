/* The planes kernel is compiled for its window, and suits up to three axes of it. The points kernel
 * takes any window, and small arrays, for which a new kernel would cost more than it gains. */
#include "plan/stencil_kernel.h"

#include <math.h>
#include <string.h>

#include "plan/median_network.h"

enum {
    LEAST_TILED_WORK = 1 << 20, /* elements times taps */
    MOST_SHARED_BYTES = 44 * FY_KIB,
    MOST_LOADS = 32,      /* by one thread, from one plane */
    MOST_SUM_WORDS = 160, /* the registers of a thread's unfinished sums */
    MOST_WIRE_WORDS = 128,
    ROW_COST = 12,        /* the ends of a tile's row waste parts of sectors */
    WANTED_BLOCKS = 2048, /* many times what a GPU holds at once, so that all SMs end together */
    LEAST_OVERLAPS = 6,   /* in the planes of a block, unless that is all of them */
    MOST_POINT_BLOCKS = 8192
};

static int64_t words_of(const fy_stencil *stencil) { return fy_size(stencil->work) / 4; }

static void swap_axes(fy_window_axis *axis, int a, int b) {
    const fy_window_axis kept = axis[a];
    axis[a] = axis[b];
    axis[b] = kept;
}

/* Moves the axes with several taps to x, y and z, and keeps their order. False if they are more. */
static bool assign_axes(fy_window_axis *axis, const fy_stencil *stencil) {
    int filtered = 0;
    for (int a = 1; a < stencil->rank; a++) filtered += axis[a].taps > 1;
    if (filtered + (axis[FY_X].taps > 1) > FY_LEAST_STENCIL_RANK) return false;
    for (int a = 0; a < filtered && filtered == FY_LEAST_STENCIL_RANK; a++)
        swap_axes(axis, a, a + 1);
    /* Sums along z alone need no shared memory. Too many for the registers go along x, whose
     * strided loads then count for little. */
    if (filtered == 1 && axis[FY_X].taps == 1 && stencil->kind != FY_MEDIAN)
        swap_axes(axis, FY_Y, axis[FY_Y].taps * words_of(stencil) > MOST_SUM_WORDS ? FY_X : FY_Z);
    return true;
}

static bool is_along_z(const fy_stencil_form *form) {
    return form->kind != FY_MEDIAN && form->taps[FY_X] == 1 && form->taps[FY_Y] == 1;
}

/* More reuse what a thread reads from shared memory, but take registers. */
static int outputs_per_thread(const fy_stencil *stencil, const fy_stencil_form *form) {
    const int64_t sum_words = form->taps[FY_Z] * words_of(stencil);
    if (form->kind == FY_MEDIAN) return form->has_network && fy_count_taps(stencil) < 16 ? 4 : 2;
    if (is_along_z(form)) return sum_words <= 12 ? 4 : sum_words <= 48 ? 2 : 1;
    if (form->kind == FY_DENSE && fy_count_taps(stencil) > 400) return 4;
    return sum_words <= 7 ? 8 : sum_words <= 24 ? 4 : 2;
}

static int64_t columns_of(const fy_stencil_form *form) {
    return form->threads_x * form->thread_columns;
}

static int64_t rows_of(const fy_stencil_form *form) {
    return FY_FILTER_THREADS / form->threads_x * form->thread_rows;
}

/* A tile's, with its halo. */
static int64_t width_of(const fy_stencil_form *form) {
    return columns_of(form) + form->taps[FY_X] - 1;
}
static int64_t height_of(const fy_stencil_form *form) {
    return rows_of(form) + form->taps[FY_Y] - 1;
}

/* The elements that the tiles of a plane load, or infinity if a tile is too large. */
static double cost_of_tiles(const fy_stencil *stencil, const fy_stencil_form *form,
                            const fy_window_axis *axis) {
    const int64_t columns = columns_of(form), rows = rows_of(form);
    const int64_t width = width_of(form), height = height_of(form);
    const int64_t slots = form->kind == FY_MEDIAN ? form->taps[FY_Z] + 1 : 2;
    const int64_t shared_bytes = slots * (width + 8) * height * fy_size(stencil->work);
    if (width * height > MOST_LOADS * FY_FILTER_THREADS || shared_bytes > MOST_SHARED_BYTES ||
        (form->has_network && form->taps[FY_Y] > 1 && form->thread_rows % 2))
        return INFINITY;
    const double tiles = (double)fy_ceil_div(axis[FY_X].dst_length, columns) *
                         (double)fy_ceil_div(axis[FY_Y].dst_length, rows);
    const double rereads = (double)(form->taps[FY_Y] - 1) / form->thread_rows;
    const double conflicts = form->threads_x < 32 ? 1.5 : 1;
    return tiles * conflicts *
           ((double)((width + ROW_COST) * height) + (double)(columns * rows) * rereads / 2);
}

static bool choose_tile(fy_stencil_form *form, const fy_stencil *stencil,
                        const fy_window_axis *axis) {
    double least = INFINITY;
    fy_stencil_form tried = *form;
    for (int outputs = outputs_per_thread(stencil, form); outputs && least == INFINITY;
         outputs /= 2)
        for (int rows = outputs; rows > 0; rows /= 2)
            for (int threads = 8; threads <= FY_FILTER_THREADS; threads *= 2) {
                tried.threads_x = (uint16_t)threads;
                tried.thread_rows = (uint8_t)rows;
                tried.thread_columns = (uint8_t)(outputs / rows);
                const double cost = cost_of_tiles(stencil, &tried, axis);
                if (cost >= least) continue;
                least = cost;
                *form = tried;
            }
    return least < INFINITY;
}

/* Left to itself, the compiler takes a few registers too many for one more block on each SM. */
static uint16_t blocks_to_fit(const fy_stencil *stencil, const fy_stencil_form *form) {
    enum { REGISTERS = 65536 / FY_FILTER_THREADS, OTHER_REGISTERS = 30 };
    if (form->kind != FY_SEPARABLE || form->taps[FY_Z] == 1 || is_along_z(form)) return 1;
    const int64_t loads = fy_ceil_div(width_of(form) * height_of(form), FY_FILTER_THREADS);
    const int64_t values = form->taps[FY_Z] * form->thread_columns * form->thread_rows + 2 * loads;
    return (uint16_t)fy_clamp(REGISTERS / ((values + OTHER_REGISTERS) * words_of(stencil)), 1, 3);
}

/* Blocks that share sectors or halos have near numbers, so that they meet in the L2 cache. */
static int64_t number_blocks(fy_stencil_argument *argument, const fy_stencil_form *form) {
    fy_window_axis *axis = argument->axis;
    int64_t count[FERRY_MAX_RANK], others = 1, blocks = 1;
    count[FY_X] = fy_ceil_div(axis[FY_X].dst_length, columns_of(form));
    count[FY_Y] = fy_ceil_div(axis[FY_Y].dst_length, rows_of(form));
    for (int a = FY_LEAST_STENCIL_RANK; a < form->rank; a++)
        others *= count[a] = axis[a].dst_length;
    others *= count[FY_X] * count[FY_Y];
    /* Each block reads a window's planes before it writes its first. */
    const int64_t overlap = form->taps[FY_Z] - 1, planes = axis[FY_Z].dst_length;
    const int64_t wanted = fy_max(planes * others / WANTED_BLOCKS, LEAST_OVERLAPS * overlap);
    count[FY_Z] = fy_ceil_div(planes, fy_clamp(wanted, 1, FY_MOST_PLANES - overlap));
    argument->planes = (int32_t)fy_ceil_div(planes, count[FY_Z]);
    count[FY_Z] = fy_ceil_div(planes, argument->planes);
    for (int is_outer = 0; is_outer < 2; is_outer++)
        for (int a = 0; a < form->rank; a++) {
            if ((fy_abs(axis[a].dst_stride) >= fy_abs(axis[FY_X].dst_stride)) != is_outer) continue;
            axis[a].digit = (fy_block_digit){(uint32_t)blocks, (uint32_t)count[a]};
            blocks *= count[a];
        }
    return blocks;
}

static bool has_wide_planes(const fy_window_axis *axis) {
    int64_t dst = 0, src = 0;
    for (int a = FY_X; a <= FY_Y; a++) {
        dst += fy_min(axis[a].dst_length, 8 * FY_FILTER_THREADS) * fy_abs(axis[a].dst_stride);
        src += axis[a].src_length * fy_abs(axis[a].src_stride);
    }
    return fy_max(dst, src) > INT32_MAX / 4;
}

static bool plan_planes(fy_stencil_plan *plan, const fy_stencil *stencil) {
    fy_stencil_form *form = &plan->form;
    fy_window_axis *axis = plan->argument.axis;
    if (stencil->condition || !assign_axes(axis, stencil)) return false;
    if (stencil->kind == FY_SEPARABLE)
        plan->weights = axis[FY_X].taps + axis[FY_Y].taps + axis[FY_Z].taps;
    if (plan->weights > FY_MOST_PASSED_WEIGHTS ||
        axis[FY_Z].taps * words_of(stencil) > MOST_SUM_WORDS ||
        plan->argument.count < LEAST_TILED_WORK / plan->weights)
        return false;
    for (int a = FY_X; a <= FY_Z; a++) form->taps[a] = (uint16_t)axis[a].taps;
    form->has_tiles = true;
    form->is_constant = stencil->mode == FERRY_CONSTANT;
    form->is_wide = has_wide_planes(axis);
    form->has_network = stencil->kind == FY_MEDIAN && plan->weights <= FY_MOST_NETWORK_TAPS &&
                        fy_count_used_taps(stencil) * words_of(stencil) <= MOST_WIRE_WORDS;
    if (!choose_tile(form, stencil, axis)) return false;
    form->depth = (uint8_t)(is_along_z(form) ? form->taps[FY_Z] > 64 ? 2 : 4 : 1);
    form->least_blocks = blocks_to_fit(stencil, form);
    for (int64_t i = 0; i < plan->weights; i++)
        form->is_used[i] = fy_planned_weight(plan, stencil, i) != 0;
    plan->blocks = number_blocks(&plan->argument, form);
    return plan->blocks <= INT32_MAX;
}

static void plan_points(fy_stencil_plan *plan, const fy_stencil *stencil) {
    memset(plan, 0, sizeof *plan);
    fy_stencil_form *form = &plan->form;
    form->kind = (uint8_t)(stencil->kind == FY_MEDIAN ? FY_MEDIAN : FY_DENSE);
    form->dst_type = (uint8_t)stencil->type[FY_DST];
    form->src_type = (uint8_t)stencil->type[FY_SRC];
    form->work_type = (uint8_t)stencil->work;
    form->rank = (uint8_t)stencil->rank;
    fy_stencil_argument *argument = &plan->argument;
    *argument =
        (fy_stencil_argument){.dst = stencil->data[FY_DST],
                              .src = stencil->data[FY_SRC],
                              .value = {fy_element_of(stencil->value, stencil->work).bits[0]},
                              .mode = stencil->mode,
                              .condition = stencil->condition,
                              .count = 1,
                              .middle = fy_count_used_taps(stencil) / 2};
    for (int a = 0; a < stencil->rank; a++) {
        const fy_stencil_axis *axis = &stencil->axis[a];
        argument->axis[a] =
            (fy_window_axis){.dst_length = axis->n[FY_DST],
                             .dst_stride = axis->stride[FY_DST] / fy_size(stencil->type[FY_DST]),
                             .src_length = axis->n[FY_SRC],
                             .src_stride = axis->stride[FY_SRC] / fy_size(stencil->type[FY_SRC]),
                             .taps = axis->taps,
                             .start = axis->start};
        argument->count *= axis->n[FY_DST];
    }
    plan->weights = fy_count_taps(stencil);
    plan->blocks = fy_min(fy_ceil_div(argument->count, FY_FILTER_THREADS), MOST_POINT_BLOCKS);
}

void fy_plan_stencil_kernel(fy_stencil_plan *plan, const fy_stencil *stencil) {
    plan_points(plan, stencil);
    plan->form.kind = (uint8_t)stencil->kind;
    if (!plan_planes(plan, stencil)) plan_points(plan, stencil);
}

double fy_planned_weight(const fy_stencil_plan *plan, const fy_stencil *stencil, int64_t number) {
    if (plan->form.kind != FY_SEPARABLE) return fy_weight_of_tap(stencil, number);
    /* The lines of x, y and z follow each other. */
    const fy_stencil_axis *axis = stencil->axis;
    for (const uint16_t *taps = plan->form.taps;; number -= *taps++) {
        while (*taps > 1 && axis->taps == 1) axis++;
        if (number < *taps) return *taps > 1 ? axis->line[number] : 1;
        axis += *taps > 1;
    }
}
