/* The inner loops of a formula. */
#pragma once

#include "backend/cpu/builds.h"
#include "plan/formula_pieces.h"

/* A step's values over a piece. One that is the same throughout has only its first batch. */
typedef struct {
    const char *data;
    bool is_constant;
} fy_values;

/* Works in whole batches, so that no element's result depends on where it lies. `result` may be the
 * very memory of an argument. */
typedef void (*fy_operation_loop)(void *result, const fy_values *arguments, int64_t count);

/* Partial results, as formula/folds.h has them. An element's extras may be null, for zeros. */
typedef struct {
    char *values, *extras;
} fy_partials;

typedef struct {
    int64_t extra_bytes;
    void (*start)(fy_partials into, int64_t count);

    /* Joins `count` partial results into `width`, the nth into the (n % width)th. */
    void (*join)(fy_partials into, int64_t width, fy_partials from, int64_t count);

    /* Joins each of `count` batches into one result, and spoils them. */
    void (*collapse)(fy_partials into, fy_partials batches, int64_t count);
    void (*finish)(char *totals, fy_partials from, int64_t count);
} fy_fold_loops;

typedef struct {
    fy_operation_loop operate[FY_OPERATION_COUNT][FY_DTYPE_END];
    fy_fold_loops fold[FY_FOLD_END][FY_DTYPE_END];

    /* For argmin and argmax: joins a row into one result. The row's positions count up from
     * `first`, which is beyond all that the result has seen. */
    void (*search[FY_FOLD_END][FY_DTYPE_END])(fy_partials into, const char *row, int64_t count,
                                              int64_t first);
} fy_formula_loops;

extern const fy_formula_loops fy_portable_formula_loops, fy_avx2_formula_loops;
