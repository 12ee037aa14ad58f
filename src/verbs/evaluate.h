/* A formula's program on arrays that are all in memory, or on one block of them. */
#pragma once

#include "transfer/workspace.h"

typedef struct {
    const fy_program *program;
    ferry_shape shape;              /* of the elements that are evaluated; not empty */
    int64_t origin[FERRY_MAX_RANK]; /* the indices of the first of them */

    /* For each of the program's arrays: dst, an operand, or null for an index. */
    const ferry_view *given[FY_MOST_ARRAYS];

    bool lacks_room; /* it has failed for want of stand-ins, and so written nothing */

    /* The rest is fy_evaluate_whole's own. */
    ferry_view used[FY_MOST_ARRAYS];
    fy_workspace space;
    fy_computation computation;
} fy_evaluation;

/* Lists the views that are given, and returns their number. */
int fy_list_given(const fy_evaluation *evaluation, const ferry_view **views);

/* Makes the nest of the given views, and returns a bit for each that the processor cannot use as it
 * is. The view of the lead array then gives the order in which the others should lie. */
uint64_t fy_find_unusable(fy_evaluation *evaluation, ferry_place processor);

ferry_status fy_evaluate_whole(fy_evaluation *evaluation, fy_queue queue, ferry_place processor);

/* The same in blocks. It sets `is_done` unless that would be no better, or no block fits and
 * `is_needed` is false. */
ferry_status fy_evaluate_in_blocks(fy_evaluation *whole, fy_queue queue, ferry_place processor,
                                   bool is_needed, bool *is_done);
