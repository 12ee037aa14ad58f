/* What the tests of <ferry/kernel.h> share. All of it is both C and C++. */
#pragma once

#include <ferry/kernel.h>
#include <stdlib.h>

#include "support/device.h"
#include "support/suite.h"

#ifdef __CUDACC__
#define WHERE_IT_RUNS(test) EVERYWHERE(test)
#else
#define WHERE_IT_RUNS(test) ON_HOST(test)
#endif

#ifdef __cplusplus
extern "C"
#endif
    void
    number_in_another_file(ferry_view a);

static inline ferry_view zeros(ferry_dtype dtype, ferry_shape shape, ferry_layout layout,
                               ferry_place place) {
    ferry_view made = ferry_alloc(dtype, shape, layout, place);
    assert_ok(ferry_fill(made, 0, NULL));
    return made;
}

/* A row-major copy on the host, as doubles. */
static inline ferry_view fetched(ferry_view view) {
    ferry_view copy = ferry_alloc(FERRY_F64, view.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    assert_ok(ferry_copy(copy, view, NULL));
    return copy;
}

static inline int64_t count_of(ferry_shape shape) {
    int64_t count = 1;
    for (int a = 0; a < shape.rank; a++) count *= shape.dim[a];
    return count;
}

static inline double sum_of(ferry_view view) {
    ferry_view copy = fetched(view);
    double sum = 0;
    for (int64_t i = 0; i < count_of(view.shape); i++) sum += ((double *)copy.data)[i];
    ferry_free(&copy);
    return sum;
}

/* Fails unless the elements, in row-major order, are 1, 2, 3 and so on. */
static inline void assert_counts_up(ferry_view view) {
    ferry_view copy = fetched(view);
    for (int64_t i = 0, count = count_of(view.shape); i < count; i++)
        if (((double *)copy.data)[i] != (double)(i + 1))
            fail_msg("element %ld of %ld is %g", (long)i, (long)count, ((double *)copy.data)[i]);
    ferry_free(&copy);
}
