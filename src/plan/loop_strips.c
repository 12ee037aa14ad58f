/* Cuts a view into the strips of a GPU's FERRY_FOR_EACH.
 *
 * Neighbouring threads take neighbouring strips, so a warp's accesses coalesce along the fastest
 * axis. Each thread then steps along a slow axis, which spreads the cost of finding its first
 * index. */
#include <ferry/detail/exports.h>
#include <stdlib.h>

#include "view/view.h"

enum {
    WARP = 32,
    CACHE_LINE = 128,
    LONGEST_STRIP = 8,     /* enough to hide the cost of finding the first index */
    BUSY_THREADS = 1 << 19 /* about two waves of a large GPU; below that, strips get shorter */
};

/* The bytes between neighbours on an axis. One of length 1 counts as the slowest. */
static int64_t gap(const ferry_view *view, int axis) {
    return view->shape.dim[axis] < 2 ? INT64_MAX : llabs(view->stride[axis]);
}

/* The slowest axis that has room for a whole strip, or else the longest. */
static int strip_axis(const ferry_view *view, const fy_order *order, int64_t count) {
    int longest = 0;
    for (int turn = view->shape.rank - 1; turn >= 0; turn--) {
        const int axis = order->axis[turn];
        const int64_t n = view->shape.dim[axis];
        if (n >= LONGEST_STRIP && count / n <= INT32_MAX) return axis;
        if (n > view->shape.dim[longest]) longest = axis;
    }
    return longest;
}

/* A warp that straddles cache lines would halve a kernel's speed. Where rows of four warps or more
 * start on cache lines, idle threads therefore pad each to whole warps. */
static int64_t padded_row(const ferry_view *view, const fy_order *order, int along,
                          int64_t across) {
    const int64_t row = view->shape.dim[order->axis[0]];
    const bool pads = along != order->axis[0] && row >= 4 * WARP && across < INT32_MAX / 2 &&
                      gap(view, order->axis[1]) % CACHE_LINE == 0;
    return pads ? fy_round_up(row, WARP) : row;
}

typedef struct {
    int64_t count, length;
    bool interleaves; /* a strip takes every count-th index, not neighbouring ones */
} axis_cut;

/* `across` is the number of threads for each strip of the axis. */
static axis_cut cut_axis(int64_t n, int64_t step_bytes, int64_t across) {
    const int64_t wanted = fy_clamp(n * across / BUSY_THREADS, 1, LONGEST_STRIP);
    const int64_t most_strips = INT32_MAX / across;
    /* With steps under two cache lines a warp spans this axis, and interleaving keeps it together.
     */
    axis_cut cut = {fy_min(fy_ceil_div(n, wanted), most_strips), 0, step_bytes < 2 * CACHE_LINE};
    /* Where one step would shift a warp off its cache lines, a multiple of 32 steps does not. A
     * short axis settles for 8, which keeps to the 32-byte sectors of floats. */
    const int64_t aligned = fy_round_up(cut.count, n >= 4 * WARP ? WARP : 8);
    if (step_bytes % CACHE_LINE != 0 && aligned <= n / 2 && aligned <= most_strips)
        cut = (axis_cut){aligned, 0, true};
    cut.length = fy_ceil_div(n, cut.count);
    if (!cut.interleaves) cut.count = fy_ceil_div(n, cut.length);
    return cut;
}

/* Half the range is left for a stencil's offsets. */
static bool is_narrow(const ferry_view *view) {
    const int64_t size = fy_size(view->dtype);
    int64_t reach = 0;
    for (int a = 0; a < view->shape.rank; a++) {
        if (view->shape.dim[a] < 2) continue;
        if (view->shape.dim[a] > INT32_MAX / 2 || view->stride[a] % size != 0) return false;
        reach += (view->shape.dim[a] - 1) * (gap(view, a) / size);
    }
    return reach < INT32_MAX;
}

bool ferry_plan_strips_(ferry_strips_ *strips, const ferry_view *view) {
    *strips = (ferry_strips_){.count = 0};
    const int64_t count = fy_count(&view->shape);
    if (count == 0 || view->shape.rank == 0) return is_narrow(view);
    const fy_order order = fy_loop_order(&view->shape, view->stride);
    const int along = strip_axis(view, &order, count);
    const int64_t n = view->shape.dim[along], row = view->shape.dim[order.axis[0]];
    const int64_t padded = padded_row(view, &order, along, count / n);
    const axis_cut cut =
        cut_axis(n, gap(view, along), padded == row ? count / n : count / n / row * padded);

    strips->long_ones =
        (uint32_t)(cut.interleaves ? n - (cut.length - 1) * cut.count : cut.count - 1);
    strips->length[0] = (int32_t)cut.length;
    strips->length[1] =
        (int32_t)(cut.interleaves ? cut.length - 1 : n - (cut.count - 1) * cut.length);
    strips->count = 1;
    for (int turn = 0; turn < view->shape.rank; turn++) {
        const int axis = order.axis[turn];
        const bool is_cut = axis == along;
        ferry_digit_ *digit = &strips->axis[axis];
        digit->base = (uint32_t)(is_cut ? cut.count : turn == 0 ? padded : view->shape.dim[axis]);
        digit->last = turn == 0 && padded != row ? (uint32_t)row - 1 : UINT32_MAX;
        digit->scale = (uint32_t)(is_cut && !cut.interleaves ? cut.length : 1);
        digit->step = (uint32_t)(!is_cut ? 0 : cut.interleaves ? cut.count : 1);
        digit->per_faster = UINT64_MAX / strips->count;
        strips->count *= digit->base;
        digit->per_both = UINT64_MAX / strips->count;
    }
    strips->along = strips->axis[along];
    return is_narrow(view);
}
