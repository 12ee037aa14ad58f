/* A move is a copy reduced to what hardware needs: lengths, with a stride on each side. */
#pragma once

#include "view/view.h"

enum { FY_DST, FY_SRC };

/* One more than a view has, for the bytes of a misaligned element. */
enum { FY_MAX_AXES = FERRY_MAX_RANK + 1 };

typedef struct {
    int64_t n, stride[2];
} fy_axis;

typedef struct {
    char *data[2];
    ferry_dtype type[2];
    ferry_place place[2];
    int rank;
    fy_axis axis[FY_MAX_AXES];
} fy_move;

typedef struct {
    int count, axis[FY_MAX_AXES];
} fy_axis_list;

/* The views are not empty, and have one shape. The result is simplified for FY_DST. */
fy_move fy_move_between(const ferry_view *dst, const ferry_view *src);

/* The same for a fill. The source has no address, and all its strides are 0. */
fy_move fy_move_filling(const ferry_view *dst);

/* Drops unit axes, makes `side`'s strides positive and ascending, and merges axes. At least one
 * axis remains. */
void fy_simplify(fy_move *move, int side);

/* Recasts a move that does not convert in the widest aligned unit, up to `limit` bytes. */
void fy_choose_unit(fy_move *move, int64_t limit, bool must_be_aligned);

void fy_flip_axis(fy_move *move, int axis);

/* Axes from fastest to slowest on one side. Those with a stride of 0 come last. */
fy_axis_list fy_side_order(const fy_move *move, int side);

/* Whether the source's axes, repeated ones aside, ascend in another order than the move's. */
bool fy_reorders_axes(const fy_move *move);

int64_t fy_elements(const fy_move *move);
fy_range fy_side_range(const fy_move *move, int side);

/* The largest power of two, up to `limit`, that divides the address and the strides from `first`.
 */
int64_t fy_side_alignment(const fy_move *move, int side, int first, int64_t limit);

/* Bytes that lie side by side in memory, whatever their order on the other side. */
int64_t fy_run_bytes(const fy_move *move, int side);

/* Bytes of distinct elements. */
int64_t fy_side_bytes(const fy_move *move, int side);

static inline int64_t fy_side_size(const fy_move *move, int side) {
    return fy_size(move->type[side]);
}
static inline bool fy_converts(const fy_move *move) {
    return move->type[FY_DST] != move->type[FY_SRC];
}
static inline bool fy_has_packed_rows(const fy_move *move, int side) {
    return move->axis[0].stride[side] == fy_side_size(move, side);
}
static inline bool fy_is_side_aligned(const fy_move *move, int side) {
    return fy_side_alignment(move, side, 0, fy_side_size(move, side)) == fy_side_size(move, side);
}
static inline bool fy_is_dense(const fy_move *move, int side) {
    return fy_run_bytes(move, side) == fy_side_bytes(move, side);
}

/* A dense buffer that a move can pass through. */
typedef struct {
    char *data;
    ferry_dtype type;
    ferry_place place;
    bool holds_repeats; /* otherwise an element that the source repeats is stored once */
} fy_buffer;

/* leg[FY_SRC] fills the buffer, in the order of the move's axes, and leg[FY_DST] empties it. */
void fy_split_move(const fy_move *move, fy_buffer buffer, fy_move leg[2]);
