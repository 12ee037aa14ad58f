/* A launch on the CPU. Its kernel is compiled once for each density, and called for each share. */
#ifndef FERRY_DETAIL_SHARES_H
#define FERRY_DETAIL_SHARES_H

#include "element.h"

#define FERRY_LAUNCH_FLAGS_                                                                        \
    (FERRY_IS_CHECKED_ * FERRY_CHECKS_ALL_ | FERRY_FINDS_RACES_ * FERRY_CHECKS_RACES_)

/* Runs when a launch goes out of scope, so also when its kernel throws. */
static inline void ferry_abandon_launch_(ferry_launch_ *launch) {
    if (launch->is_open) ferry_close_launch_(launch, FERRY_BAD_ARGUMENT);
}

/* `call(density, ...)` with a constant for the launch's density. */
#define FERRY_FOR_DENSITY_(launch, call, ...)                                                      \
    if (!FERRY_IS_CHECKED_ && (launch)->density == FERRY_LAST_IS_DENSE_) {                         \
        call(FERRY_LAST_IS_DENSE_, __VA_ARGS__);                                                   \
    } else if (!FERRY_IS_CHECKED_ && (launch)->density == FERRY_FIRST_IS_DENSE_) {                 \
        call(FERRY_FIRST_IS_DENSE_, __VA_ARGS__);                                                  \
    } else {                                                                                       \
        call(FERRY_ANY_STRIDES_, __VA_ARGS__);                                                     \
    }

/* A program that is built with OpenMP keeps its own threads, which its kernels may ask about. */
#if defined(_OPENMP) && !defined(__CUDA_ARCH__)
#define FERRY_IN_PARALLEL_ _Pragma("omp parallel for schedule(dynamic)")
#else
#define FERRY_IN_PARALLEL_
#endif

#define FERRY_EACH_SHARE_(launch)                                                                  \
    FERRY_IN_PARALLEL_ for (int ferry_turn_ = 0; ferry_turn_ < (launch)->shares; ferry_turn_++)

#define FERRY_AS_SHARE_(launch, number, ...)                                                       \
    {                                                                                              \
        ferry_share_ ferry_own_;                                                                   \
        ferry_begin_share_(&ferry_own_, launch, number);                                           \
        if (setjmp(ferry_own_.exit) == 0) {                                                        \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        ferry_end_share_(&ferry_own_);                                                             \
    }

static inline void ferry_run_one_share_(const ferry_launch_ *launch, int number,
                                        ferry_share_function_ *run, void *arguments) {
    FERRY_AS_SHARE_(launch, number, run(launch, arguments))
}

static inline void ferry_run_on_cpu_(const ferry_launch_ *launch, ferry_share_function_ *run,
                                     void *arguments) {
#ifdef _OPENMP
    FERRY_EACH_SHARE_(launch) ferry_run_one_share_(launch, ferry_turn_, run, arguments);
#else
    ferry_run_shares_(launch, run, arguments);
#endif
}

#endif
