/* Views for the planner, which reads no memory. Their addresses are made up. */
#pragma once

#include "plan/copy.h"
#include "support/suite.h"

int seed_test(void **state);
#define PLAN_TEST(test)                                                                            \
    { #test, test, seed_test, NULL, NULL }

/* Addresses that lie further apart than any view here spans. */
#define DST_ADDRESS ((char *)((uintptr_t)1 << 50))
#define SRC_ADDRESS ((char *)((uintptr_t)1 << 51))

/* An H100 with 16 cores, and a machine whose limits cut the smallest copies into parts. */
extern const fy_hardware large_machine, tiny_machine;

ferry_view row_major(char *data, ferry_dtype dtype, ferry_shape shape, ferry_place place);

/* Of rank 1 to 5, with at most `most` elements. */
ferry_shape any_shape(int64_t most);

/* In any order, with flips and gaps. */
ferry_view any_view(char *data, ferry_dtype dtype, ferry_shape shape, ferry_place place);

ferry_dtype any_real_type(void);

fy_copy_plan plan_of(ferry_view dst, ferry_view src, const fy_hardware *hardware);
