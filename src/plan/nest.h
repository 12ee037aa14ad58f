/* A nest is a formula's arrays reduced to one set of loops: lengths, and each array's strides. */
#pragma once

#include "formula/program.h"
#include "view/view.h"

/* An index is an array with no memory, whose offsets are its values. */
typedef struct {
    char *data;    /* null for an index */
    int64_t start; /* an index's first value */
    ferry_dtype dtype;
    int64_t stride[FERRY_MAX_RANK];
} fy_nested;

/* Axes ascend from the fastest of the lead array: dst, or in a reduction the largest operand. There
 * is at least one axis. The arrays are the program's, so dst is the first. */
typedef struct {
    int rank, arrays, lead;
    int64_t n[FERRY_MAX_RANK];
    bool is_reduced[FERRY_MAX_RANK];
    fy_nested array[FY_MOST_ARRAYS];
} fy_nest;

/* What a back end is asked to do. No array but dst itself shares a byte with dst. */
typedef struct {
    const fy_program *program;
    fy_nest nest;
} fy_computation;

/* `shape` is not empty. `views` has an entry for each of the program's arrays, and those of dst and
 * the operands have `shape`'s rank or rank 0. */
void fy_make_nest(fy_nest *nest, const fy_program *program, const ferry_shape *shape,
                  const ferry_view *views);

/* Axis a becomes what order->axis[a] was. */
void fy_permute_nest(fy_nest *nest, const fy_order *order);

/* The axes that are reduced, or those that are not, and then the others. */
fy_order fy_order_by_kind(const fy_nest *nest, bool is_reduced);

/* The elements along the axes that are reduced, or along those that are not. */
int64_t fy_nest_count(const fy_nest *nest, bool is_reduced);

/* An index has none. */
int64_t fy_distinct_bytes(const fy_nest *nest, int array);

/* From the array's smallest stride to its largest, and then those of 0. */
fy_order fy_nested_order(const fy_nest *nest, int array);

/* Whether the fold finds a position, and the nest's order meets the positions in ascending order.
 */
bool fy_positions_ascend(const fy_nest *nest, const fy_program *program);

/* Whether the array moves along axis 0, but more quickly along another. */
bool fy_is_transposed(const fy_nest *nest, int array);

/* Sets the extents of a box of at most `elements` that is about as long, in bytes, in the order of
 * each array in `arrays`, a set of bits. No length that it cuts leaves a small remainder. */
void fy_shape_box(const fy_nest *nest, uint64_t arrays, int64_t elements, int64_t *extent);
