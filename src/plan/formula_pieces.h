/* The plan of a formula on the CPU. The nest is cut into pieces, and each step runs over a whole
 * piece, from and into registers: dense buffers that stay in a core's cache. */
#pragma once

#include "plan/nest.h"

/* The loops take this many elements at a time, and a register holds a multiple of it. It is also
 * how many partial results a reduced row has. */
enum { FY_BATCH = 16 };

typedef struct {
    int64_t extent[FERRY_MAX_RANK], count[FERRY_MAX_RANK];
    int64_t elements; /* the most in a piece, in whole batches */
    int64_t register_bytes;
    int registers;

    /* Whether a piece's reduced axes are its fastest, and not its slowest. */
    bool folds_rows;
    bool searches_rows;    /* for a position, along the one axis that is reduced */
    int64_t kept_elements; /* the most results in a piece */

    /* A task takes `kept_per_task` boxes of dst, and one of `splits` shares of what they reduce.
     * The splits do not depend on the threads, so that a sum repeats exactly. */
    int64_t kept_boxes, reduced_boxes, kept_per_task, splits, tasks;

    int16_t register_of[FY_MOST_STEPS]; /* a number has none */
    int16_t last_use[FY_MOST_STEPS];
} fy_pieces_plan;

/* Rearranges the nest's axes into the order of a register. */
void fy_plan_pieces(fy_pieces_plan *plan, const fy_program *program, fy_nest *nest);
