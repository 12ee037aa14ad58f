/* Questions about views, and ways to make them that need no checks. */
#pragma once

#include <ferry/ferry.h>
#include <inttypes.h>

#include "view/dtype.h"
#include "view/error.h"
#include "view/numbers.h"

enum { FY_OWNS = 1, FY_IS_READ_ONLY = 2, FY_IS_NUMBER = 4 }; /* ferry_view.private_flags */
enum { FY_MAX_GPUS = 64 };

/* No view holds or spans more bytes, so that sums and small multiples of sizes cannot overflow. */
#define FY_MAX_BYTES ((int64_t)1 << 56)

static inline bool fy_is_gpu(ferry_place place) {
    return place >= FERRY_GPU(0) && place < FERRY_GPU(0x1000);
}
static inline int fy_gpu_number(ferry_place place) { return place - FERRY_GPU(0); }

/* The place whose processor works on this memory. */
static inline ferry_place fy_processor_of(ferry_place place) {
    return fy_is_gpu(place) ? place : FERRY_HOST;
}

/* A number from ferry_number has no address. Its value is in private_reserved. */
static inline bool fy_is_number(const ferry_view *view) {
    return view->private_flags & FY_IS_NUMBER;
}

int64_t fy_count(const ferry_shape *shape);

/* The addresses from a view's lowest byte to just past its highest. */
typedef struct {
    uintptr_t begin, end;
} fy_range;

fy_range fy_view_range(const ferry_view *view);
static inline bool fy_ranges_meet(fy_range a, fy_range b) {
    return a.begin < b.end && b.begin < a.end;
}

/* Axes from fastest to slowest. Those of length 1 come last. */
typedef struct {
    int axis[FERRY_MAX_RANK];
} fy_order;

fy_order fy_memory_order(const ferry_view *view);
fy_order fy_layout_order(ferry_layout layout, int rank);

/* Sets dense strides, with rows padded to a multiple of `row_unit` bytes. Returns the size. */
int64_t fy_lay_out(ferry_view *view, const fy_order *order, int64_t row_unit);

/* Whether the view is dense in this order, with positive strides. */
bool fy_is_laid_out(const ferry_view *view, const fy_order *order);

/* Whether a processor can load each element, or each part of a complex one, as its own type. */
bool fy_is_aligned(const ferry_view *view);

/* Whether the processor can use the view where it lies. */
bool fy_is_within_reach(const ferry_view *view, ferry_place processor);

/* `count` elements of one axis, from `start`, `step` apart. */
void fy_narrow(ferry_view *view, int axis, int64_t start, int64_t count, int64_t step);
void fy_drop_axis(ferry_view *view, int axis);

/* A box of an array's indices. */
typedef struct {
    int64_t origin[FERRY_MAX_RANK];
    ferry_shape shape;
} fy_region;

ferry_view fy_part_of(const ferry_view *view, const fy_region *region);

/* A view of rank 0 gets that many axes of length 1. Any other has the rank already. */
ferry_view fy_with_rank(const ferry_view *view, int rank);

/* Each element once. */
ferry_view fy_without_repeats(ferry_view view);

/* The bytes of its distinct elements. */
int64_t fy_view_bytes(const ferry_view *view);

/* Whether two views of one memory have the same elements at the same indices. */
bool fy_is_same_array(const ferry_view *a, const ferry_view *b);

ferry_view fy_dense_view(char *data, ferry_dtype dtype, ferry_shape shape, const fy_order *order,
                         ferry_place place);

/* Words for messages. */
typedef struct {
    char text[192];
} fy_text;

fy_text fy_shape_text(const ferry_shape *shape);
fy_text fy_place_text(ferry_place place);

/* The order in which to nest loops: by the size of the stride, with axes of length 1 last. */
fy_order fy_loop_order(const ferry_shape *shape, const int64_t *strides);
