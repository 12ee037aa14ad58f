/* FERRY_FOR_EACH on the CPU. The library hands out rows, and the loop along each is made so that
 * the compiler can vectorise it:
 *
 * - With a known density, only one index changes, and each address steps by its element's size.
 * - The first index has a copy of the body to itself. The checks of type and rank that pass there
 *   are then dropped from the other copy.
 * - The compiler is told that iterations are independent. Those of a nested loop need not be, so
 *   such a loop takes one index at a time. */
#ifndef FERRY_DETAIL_LOOP_CPU_H
#define FERRY_DETAIL_LOOP_CPU_H

#include "element.h"

#ifdef FERRY_CHECKED
#define FERRY_TWICE_
#define FERRY_INDEPENDENT_
#elif defined(__clang__)
#define FERRY_TWICE_ _Pragma("unroll")
#define FERRY_INDEPENDENT_ /* clang's pragma warns wherever it cannot vectorise */
#else
#define FERRY_TWICE_ _Pragma("GCC unroll 2")
#define FERRY_INDEPENDENT_ _Pragma("GCC ivdep")
#endif

/* A copy of the row that the library never sees, so that it can stay in registers. */
typedef struct ferry_loop_ {
    int64_t start[FERRY_MAX_RANK], step[FERRY_MAX_RANK];
    int64_t first, stop, length; /* the part of the row to take now, and all of it */
    bool has_row, is_outermost, never;
} ferry_loop_;

FERRY_INLINE_ ferry_loop_ ferry_begin_loop_(ferry_rows_ *rows, FERRY_PASSED_(ferry_view) view,
                                            int rank, const char *site) {
    ferry_loop_ loop = FERRY_ZEROS_;
    if (!ferry_may_loop_(view, rank, site)) return loop;
    const int32_t density = ferry_density_of_(view);
    rows->shape.rank = rank;
    rows->density = density;
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        rows->shape.dim[a] = view.shape.dim[a];
        rows->stride[a] = view.stride[a];
    }
    loop.has_row = ferry_first_row_(rows);
    if (!loop.has_row) return loop;
    ferry_count_loop_(1);
    loop.is_outermost = rows->is_outermost;
    loop.never = rows->axis < 0;
    const int axis = rank == 1 || density == FERRY_FIRST_IS_DENSE_ ? 0
                     : density == FERRY_LAST_IS_DENSE_             ? rank - 1
                                                                   : rows->axis;
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) loop.step[a] = a == axis;
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) loop.start[a] = rows->start[a];
    return loop;
}

FERRY_INLINE_ bool ferry_advance_(ferry_loop_ *loop, ferry_rows_ *rows, int rank) {
    loop->first = loop->stop;
    if (loop->first >= loop->length) {
        if (!ferry_next_row_(rows)) {
            ferry_count_loop_(-1);
            if (loop->is_outermost) ferry_name_iteration_(NULL, 0);
            return false;
        }
        FERRY_UNROLL_ for (int a = 0; a < rank; a++) loop->start[a] = rows->start[a];
        loop->first = 0;
        loop->length = rows->length;
    }
    loop->stop = loop->is_outermost ? loop->length : loop->first + 1;
    return true;
}

FERRY_INLINE_ int64_t ferry_index_of_(const ferry_loop_ *loop, int64_t n, int axis) {
    return loop->start[axis] + n * loop->step[axis];
}

FERRY_INLINE_ bool ferry_begin_iteration_(const ferry_loop_ *loop, int copy, int64_t n, int rank) {
    /* GCC rotates a loop past any test that leaves it, the checks too, and cannot then vectorise
     * it. This branch stops the rotation, and is dropped along with the checks. */
    if (loop->never && copy == 0) __builtin_trap();
    if (loop->never) __asm__ volatile("");
    if (FERRY_FINDS_RACES_ && loop->is_outermost) {
        int64_t index[FERRY_MAX_RANK];
        for (int a = 0; a < rank; a++) index[a] = ferry_index_of_(loop, n, a);
        ferry_name_iteration_(index, rank);
    }
    return true;
}

#define FERRY_INDEX_(rank, left, name)                                                             \
    name __attribute__((unused)) = ferry_index_of_(&ferry_at_, ferry_n_, (rank) - (left))

/* A loop that runs once only declares its variables. The last such loop makes the indices const,
 * and `break` the same as `continue`. */
/* clang-format off */
#define FERRY_FOR_EACH_(view, rank, site, ...)                                                     \
    for (ferry_rows_ ferry_all_, *ferry_rest_ = &ferry_all_; ferry_rest_; ferry_rest_ = NULL)      \
    for (ferry_loop_ ferry_at_ = ferry_begin_loop_(ferry_rest_, view, rank, site);                 \
         ferry_at_.has_row; ferry_at_.has_row = false)                                             \
    FERRY_TWICE_ for (int ferry_copy_ = 0; ferry_copy_ < 2; ferry_copy_++)                         \
    for (bool ferry_more_ = !ferry_copy_ || ferry_advance_(&ferry_at_, ferry_rest_, rank);         \
         ferry_more_; ferry_more_ = ferry_copy_ && ferry_advance_(&ferry_at_, ferry_rest_, rank))  \
    FERRY_INDEPENDENT_ for (int64_t ferry_n_ = ferry_copy_ ? ferry_at_.first : 0, ferry_once_,     \
                            ferry_stop_ = ferry_copy_ ? ferry_at_.stop : 1;                        \
                            ferry_n_ < ferry_stop_; ferry_n_++)                                    \
    for (ferry_once_ = ferry_begin_iteration_(&ferry_at_, ferry_copy_, ferry_n_, rank);            \
         ferry_once_; ferry_once_ = false)                                                         \
    for (const int64_t FERRY_MAP_(FERRY_INDEX_, __VA_ARGS__); ferry_once_; ferry_once_ = false)
/* clang-format on */

#endif
