/* Bounds on the integers in a formula. They show where int32 gives the same result as int64, in
 * half the registers and instructions. */
#pragma once

#include "formula/program.h"

/* Sets the bounds of an element of this type. */
void fy_bound_type(fy_value *value, ferry_dtype dtype);

/* Sets bounds that most numbers share, so that they share a kernel too. */
void fy_bound_number(fy_value *number);

/* An operation that it does not know may give any int64. */
void fy_bound_result(fy_value *result, fy_operation operation, const fy_value *arguments);

static inline bool fy_lies_within(const fy_value *value, double reach) {
    return value->low >= -reach && value->high < reach;
}
