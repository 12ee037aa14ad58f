/* The plan of a formula on a GPU: which kernel, and its arguments. */
#pragma once

#include "plan/formula_arguments.h"
#include "plan/nest.h"

typedef enum { FY_ROWS_KERNEL, FY_TILES_KERNEL, FY_REDUCTION_KERNEL } fy_kernel_kind;

typedef struct {
    uint8_t dtype, access, is_index;
    uint8_t is_invariant;          /* a thread's steps all have the same group of it */
    uint8_t staged_access;         /* how a staged array is read along its own fastest axis */
    uint8_t order[FERRY_MAX_RANK]; /* of its axes, from that one */
} fy_array_form;

/* With the program's steps, all that the kernel's source depends on. It has no padding. Sizes
 * change it only where a large array has a short axis, and beyond 2^30 elements. */
typedef struct {
    uint8_t kind, fold, is_mean, rank, arrays;
    uint8_t width, unroll; /* the elements in a group, and the groups that a thread has in flight */
    uint8_t is_wide;       /* it counts in 64 bits */
    uint8_t inner_axes;    /* rows: those that a row joins. Reductions: those of axis 0's kind */
    uint8_t steps_along_row;  /* and otherwise along the axes after the inner ones */
    uint8_t is_outlined;      /* the formula is too long to repeat for each element of a group */
    uint8_t is_aligned;       /* it has one row, in which every array's vectors are aligned */
    uint8_t sums_small;       /* a thread's own sum fits an int32 */
    uint8_t positions_ascend; /* from each of a thread's elements to the next */
    fy_array_form array[FY_MOST_ARRAYS];
} fy_kernel_form;

typedef struct {
    fy_grid_argument grid;
    int64_t blocks;
} fy_kernel_launch;

typedef struct {
    fy_kernel_form form;
    int launches;
    fy_kernel_launch launch[2];
    int64_t shared_bytes, partial_bytes;
    fy_array_argument array[FY_MOST_ARRAYS];
} fy_kernel_plan;

/* Rearranges the nest's axes as the kernel has them. The arrays are aligned. */
void fy_plan_formula_kernel(fy_kernel_plan *plan, const fy_program *program, fy_nest *nest);

/* ---- What the planners of the three kernels share -------------------------------------------- */

/* A smaller array takes the general kernel for its layout: a better one would save less time than
 * its compilation takes. */
enum { FY_LEAST_SPECIALISED = 1 << 20 };

/* About 8 blocks for each multiprocessor of a large GPU, twice over. */
enum { FY_AMPLE_THREADS = 2048 * FY_FORMULA_THREADS };

fy_radix fy_radix_of(int64_t length);

/* Whether the array has one stride throughout its first `axes` axes. */
bool fy_is_even(const fy_nest *nest, int array, int axes);

uint8_t fy_access_along(const fy_nest *nest, int array, int axis, int64_t width);

/* The size of the widest element that moves along axis 0, among the arrays from `first` on. */
int64_t fy_widest_element(const fy_nest *nest, int first);

/* Sets the form's width, and an unrolling that suits it, and from them each array's access. */
void fy_choose_groups(fy_kernel_form *form, const fy_program *program, const fy_nest *nest,
                      int64_t width, int row_axes);

void fy_set_array_arguments(fy_kernel_plan *plan, const fy_nest *nest, int row_axes);

/* A row's skew is the number of elements by which it starts inside one of dst's vectors. Its groups
 * start that much early, except in a reduction. */
int64_t fy_most_skew(const fy_kernel_form *form, const fy_nest *nest, int row_axes);

void fy_plan_formula_rows(fy_kernel_plan *plan, const fy_program *program, fy_nest *nest);
void fy_plan_formula_reduction(fy_kernel_plan *plan, const fy_program *program, fy_nest *nest);

/* False, with nothing done, if no array is worth staging. */
bool fy_plan_formula_tiles(fy_kernel_plan *plan, const fy_program *program, const fy_nest *nest);
