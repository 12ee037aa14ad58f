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

#define FERRY_LAUNCH_FLAGS_                                                                        \
    (FERRY_IS_CHECKED_ * FERRY_CHECKS_ALL_ | FERRY_FINDS_RACES_ * FERRY_CHECKS_RACES_)

/* Runs when a launch goes out of scope, so also when its kernel throws. */
static inline void ferry_abandon_launch_(ferry_launch_ *launch) {
    if (launch->is_open) ferry_close_launch_(launch, FERRY_BAD_ARGUMENT);
}

/* Returns what the thread was doing, since a kernel may itself launch one. */
static inline ferry_worker_ ferry_begin_lane_(const ferry_launch_ *launch, int lane) {
    ferry_post_misreads_("FERRY_AT");
    ferry_worker_ *worker = &ferry_this_thread_()->worker;
    const ferry_worker_ outer = *worker, own = {&launch->checks, (uint64_t)lane, lane, false};
    *worker = own;
    return outer;
}

static inline void ferry_end_lane_(ferry_worker_ outer) {
    ferry_post_misreads_("FERRY_AT");
    ferry_check_loop_ended_(ferry_this_thread_()->worker.is_in_loop);
    ferry_this_thread_()->worker = outer;
}

static inline void ferry_judge_touches_(const ferry_checks_ *checks) {
    for (uint64_t entry = 0; FERRY_FINDS_RACES_ && entry < 2 * checks->slots; entry++)
        ferry_judge_touch_(checks, entry);
}

#define FERRY_RUN_LANES_(launch, call)                                                             \
    {                                                                                              \
        FERRY_IN_PARALLEL_ for (int ferry_turn_ = 0; ferry_turn_ < FERRY_LANES_; ferry_turn_++) {  \
            const ferry_worker_ ferry_outer_ =                                                     \
                ferry_begin_lane_(&(launch), FERRY_LANES_ - ferry_turn_);                          \
            call;                                                                                  \
            ferry_end_lane_(ferry_outer_);                                                         \
        }                                                                                          \
        ferry_judge_touches_(&(launch).checks);                                                    \
    }

#endif
