/* A store's box is cut into parts, which Ferry's threads read or write side by side. */
#pragma once

#include "types.h"

/* A part of this size stays in a core's cache, and hides the cost of a system call. */
enum { IO_PART_BYTES = 1 << 20 };

typedef struct {
    ferry_view view;                /* in host memory, with the array's type */
    int64_t origin[FERRY_MAX_RANK]; /* of its first element in the array */
    char *scratch;
} io_part;

typedef ferry_status (*io_move)(void *state, const io_part *part);

/* How an array's values are reached. */
typedef struct {
    int64_t cell[FERRY_MAX_RANK]; /* no part crosses a multiple of this; 0 for any length */
    bool keeps_cells;             /* else parts are also cut down to IO_PART_BYTES */
    int64_t scratch_bytes;
    io_move read, write;
    void (*close)(void *state); /* may be null */
    void *state;
} io_access;

ferry_status io_move_box(const io_access *access, io_move move, ferry_layout order,
                         const ferry_view *box, const int64_t *origin);

/* The store's description, without its callbacks. */
ferry_store io_store_of(const ferry_array_info *info);

/* The axes from the fastest stride to the slowest. */
void io_sort_axes(int *axis, const int64_t *stride, int rank);

/* A view of `data` with the given type and shape, dense in the order that `stride` has. */
ferry_view io_dense_like(void *data, ferry_dtype dtype, ferry_shape shape, const int64_t *stride);
bool io_has_strides(const ferry_view *view, const int64_t *stride);

/* Sets every element of a view to the one at `element`. */
ferry_status io_fill(ferry_view view, const void *element);
