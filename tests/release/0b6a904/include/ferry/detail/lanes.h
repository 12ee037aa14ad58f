/* A launch on the CPU. The lanes start from the last, so that a kernel whose iterations depend on
 * each other goes wrong here as it would on a GPU, even with one thread. */
#ifndef FERRY_DETAIL_LANES_H
#define FERRY_DETAIL_LANES_H

#include "walk.h"

#if defined(_OPENMP) && !defined(__CUDA_ARCH__)
#define FERRY_IN_PARALLEL_ _Pragma("omp parallel for schedule(dynamic)")
#else
#define FERRY_IN_PARALLEL_
#endif

static inline bool ferry_is_empty_(const ferry_view *view) {
    for (int a = 0; a < view->shape.rank; a++)
        if (view->shape.dim[a] == 0) return true;
    return false;
}

/* Hands this thread's mistake to the launch, if it is the first. */
static inline void ferry_end_lane_(ferry_fault_ *first, bool *has_fault) {
    *ferry_lane_() = 0;
    if (!FERRY_IS_CHECKED_) return;
    ferry_fault_ *own = &ferry_own_record_()->fault;
    if (own->kind == 0 && own->unfinished_loops == 0) return;
    if (!__atomic_test_and_set(has_fault, __ATOMIC_RELAXED)) *first = *own;
    own->kind = own->unfinished_loops = 0;
}

/* Runs `call` in every lane, and sets `status`. */
#define FERRY_RUN_LANES_(status, name, call)                                                       \
    {                                                                                              \
        ferry_fault_ ferry_first_ = FERRY_ZEROS_;                                                  \
        bool ferry_has_fault_ = false;                                                             \
        FERRY_IN_PARALLEL_ for (int ferry_turn_ = 0; ferry_turn_ < FERRY_LANES_; ferry_turn_++) {  \
            *ferry_lane_() = FERRY_LANES_ - ferry_turn_;                                           \
            call;                                                                                  \
            ferry_end_lane_(&ferry_first_, &ferry_has_fault_);                                     \
        }                                                                                          \
        if (ferry_has_fault_) (status) = ferry_report_fault_(name, &ferry_first_);                 \
    }

#endif
