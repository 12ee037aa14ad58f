/* The choice of a stencil's kernel on a GPU. */
#pragma once

#include "plan/filter_arguments.h"
#include "plan/stencil.h"

/* All that a kernel's code depends on. It has no padding, so equal bytes mean the same kernel. */
typedef struct {
    uint8_t kind, dst_type, src_type, work_type, rank;
    uint8_t has_tiles; /* the planes kernel, and not the points kernel */

    /* The rest is for the planes kernel. */
    uint8_t is_constant, is_wide, has_network;
    uint8_t thread_columns, thread_rows; /* the elements of a plane that one thread writes */
    uint8_t depth;                       /* the planes whose loads are in flight */
    uint16_t least_blocks;               /* that an SM must be able to hold */
    uint16_t threads_x, taps[FY_LEAST_STENCIL_RANK];
    bool is_used[FY_MOST_PASSED_WEIGHTS]; /* for each weight */
} fy_stencil_form;

typedef struct {
    fy_stencil_form form;
    fy_stencil_argument argument;
    int64_t blocks;
    int64_t weights; /* how many the kernel takes */
} fy_stencil_plan;

/* A separable stencil that gets no tiles is summed as a dense one. */
void fy_plan_stencil_kernel(fy_stencil_plan *plan, const fy_stencil *stencil);

/* The kernel's weight of this number. */
double fy_planned_weight(const fy_stencil_plan *plan, const fy_stencil *stencil, int64_t number);
