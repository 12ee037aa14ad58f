/* How a view is shared among threads.
 *
 * It is cut into runs along one axis, which are numbered in memory order. A run's number gives its
 * first index by multiplication alone, and a step within it is one addition for each address. */
#ifndef FERRY_DETAIL_RUNS_H
#define FERRY_DETAIL_RUNS_H

#include <ferry/ferry.h>

#include "macros.h"

/* One axis's digit of a run's number: number / faster % base. */
typedef struct ferry_digit_ {
    uint64_t per_faster, per_both; /* (2^64 - 1) / faster, and that over base too */
    uint32_t base;
    uint32_t scale, step; /* in indices: from run to run, and within one */
    uint32_t last;        /* a run that starts past this index only pads a row to whole warps */
} ferry_digit_;

typedef struct ferry_runs_ {
    ferry_digit_ axis[FERRY_MAX_RANK], along;
    uint32_t count;
    uint32_t long_ones; /* runs whose `along` digit is below this have the first length */
    int32_t length[2];
} ferry_runs_;

/* Exact for numbers and divisors up to 2^31. */
FERRY_INLINE_ uint32_t ferry_quotient_(uint32_t number, uint64_t reciprocal) {
    const uint64_t next = number + 1;
    return (uint32_t)((next * (reciprocal >> 32) + (next * (uint32_t)reciprocal >> 32)) >> 32);
}

FERRY_INLINE_ uint32_t ferry_digit_of_(uint32_t number, const ferry_digit_ *digit) {
    return ferry_quotient_(number, digit->per_faster) -
           ferry_quotient_(number, digit->per_both) * digit->base;
}

FERRY_INLINE_ int64_t ferry_gap_(const ferry_view *view, int axis) {
    if (view->shape.dim[axis] < 2) return INT64_MAX;
    return view->stride[axis] < 0 ? -view->stride[axis] : view->stride[axis];
}

FERRY_INLINE_ void ferry_sort_axes_(const ferry_view *view, int rank, int *order) {
    for (int sorted = 0; sorted < rank; sorted++) {
        int axis = rank - 1 - sorted, at = sorted;
        for (; at > 0 && ferry_gap_(view, order[at - 1]) > ferry_gap_(view, axis); at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
}

/* The slowest axis that is long enough on a GPU, the fastest on the CPU, or else the longest. */
FERRY_INLINE_ int ferry_run_axis_(const ferry_view *view, int rank, const int *order, int64_t count,
                                  bool for_gpu) {
    int longest = 0;
    for (int turn = 0; turn < rank; turn++) {
        const int axis = order[for_gpu ? rank - 1 - turn : turn];
        const int64_t n = view->shape.dim[axis];
        if (n >= 8 && count / n <= INT32_MAX) return axis;
        if (n > view->shape.dim[longest]) longest = axis;
    }
    return longest;
}

/* A warp that straddles cache lines would halve a kernel's speed. Where the rows start on lines,
 * idle threads therefore pad each to whole warps. */
FERRY_INLINE_ int64_t ferry_padded_row_(const ferry_view *view, const int *order, int along,
                                        int64_t lines) {
    const int64_t row = view->shape.dim[order[0]];
    const bool pads = along != order[0] && row >= 128 && lines < INT32_MAX / 2 &&
                      ferry_gap_(view, order[1]) % 128 == 0;
    return pads ? (row + 31) / 32 * 32 : row;
}

typedef struct ferry_cut_ {
    int64_t pieces, length;
    bool interleaves; /* a run takes every pieces-th index, not neighbouring ones */
} ferry_cut_;

FERRY_INLINE_ ferry_cut_ ferry_cut_axis_(int64_t n, int64_t gap, int64_t lines, bool for_gpu) {
    /* Runs are short where long ones would leave threads or lanes idle. */
    const int64_t longest = for_gpu ? 8 : 1024, affordable = n * lines >> (for_gpu ? 19 : 10);
    const int64_t wanted = affordable < 1 ? 1 : affordable < longest ? affordable : longest;
    const int64_t most_pieces = INT32_MAX / lines, unit = n >= 128 ? 32 : 8;
    /* Where a warp spans this axis, interleaving keeps its threads together. */
    ferry_cut_ cut = {(n + wanted - 1) / wanted, 0, for_gpu && gap < 256};
    if (cut.pieces > most_pieces) cut.pieces = most_pieces;
    /* Where one step would shift a warp off its cache lines, a multiple of 32 steps does not. */
    const int64_t aligned = (cut.pieces + unit - 1) / unit * unit;
    if (for_gpu && gap % 128 != 0 && aligned <= n / 2 && aligned <= most_pieces) {
        cut.pieces = aligned;
        cut.interleaves = true;
    }
    cut.length = (n + cut.pieces - 1) / cut.pieces;
    if (!cut.interleaves) cut.pieces = (n + cut.length - 1) / cut.length;
    return cut;
}

/* FERRY_LAUNCH has checked that the view's size over its longest axis is below 2^31. */
static __attribute__((noinline, unused)) FERRY_ANYWHERE_ ferry_runs_
ferry_cut_runs_(ferry_view view, int rank, bool for_gpu) {
    ferry_runs_ runs = FERRY_ZEROS_;
    int64_t count = 1;
    for (int a = 0; a < rank; a++) count *= view.shape.dim[a];
    if (count == 0 || rank == 0) return runs;
    int order[FERRY_MAX_RANK] = {0};
    ferry_sort_axes_(&view, rank, order);
    const int along = ferry_run_axis_(&view, rank, order, count, for_gpu);
    const int64_t n = view.shape.dim[along], row = view.shape.dim[order[0]];
    if (count / n > INT32_MAX) return runs;
    const int64_t padded = for_gpu ? ferry_padded_row_(&view, order, along, count / n) : row;
    const int64_t lines = padded == row ? count / n : count / n / row * padded;
    const ferry_cut_ cut = ferry_cut_axis_(n, ferry_gap_(&view, along), lines, for_gpu);

    runs.long_ones =
        (uint32_t)(cut.interleaves ? n - (cut.length - 1) * cut.pieces : cut.pieces - 1);
    runs.length[0] = (int32_t)cut.length;
    runs.length[1] =
        (int32_t)(cut.interleaves ? cut.length - 1 : n - (cut.pieces - 1) * cut.length);
    runs.count = 1;
    for (int turn = 0; turn < rank; turn++) {
        const bool is_cut = order[turn] == along;
        ferry_digit_ *digit = &runs.axis[order[turn]];
        digit->base = (uint32_t)(is_cut      ? cut.pieces
                                 : turn == 0 ? padded
                                             : view.shape.dim[order[turn]]);
        digit->last = turn == 0 && padded != row ? (uint32_t)row - 1 : UINT32_MAX;
        digit->scale = (uint32_t)(is_cut && !cut.interleaves ? cut.length : 1);
        digit->step = (uint32_t)(!is_cut ? 0 : cut.interleaves ? cut.pieces : 1);
        digit->per_faster = UINT64_MAX / runs.count;
        runs.count *= digit->base;
        digit->per_both = UINT64_MAX / runs.count;
    }
    runs.along = runs.axis[along];
    return runs;
}

/* What a launch sends to a GPU for each view, whose private_plan then points here. */
typedef struct ferry_planned_view_ {
    ferry_view view;
    ferry_runs_ runs;
    int32_t last_index[FERRY_MAX_RANK]; /* for a narrow view */
} ferry_planned_view_;

#endif
