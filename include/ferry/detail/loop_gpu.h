/* FERRY_FOR_EACH on a GPU. A thread takes the strip of its own number, and a loop inside another
 * takes them all. */
#ifndef FERRY_DETAIL_LOOP_GPU_H
#define FERRY_DETAIL_LOOP_GPU_H

#include "element.h"
#include "strips.h"

struct ferry_loop_ {
    ferry_strips_ strips;
    ferry_strip_ strip;
    uint32_t number, end, apart; /* of its strips */
    bool is_narrow;
    bool *is_in_loop; /* null unless this is a launch's outermost loop */
};

/* This thread's flag for being inside a loop, or null outside a launch. */
FERRY_INLINE_ bool *ferry_loop_flag_(const ferry_view &view) {
    bool *flag; /* a cast from an integer would keep the flag out of the registers */
    memcpy(&flag, &view.private_reserved[1], sizeof flag);
    if (view.private_plan) return flag;
    ferry_worker_ *worker = ferry_launched_worker_();
    return worker ? &worker->is_in_loop : nullptr;
}

/* For a kernel's own unchanged parameter, the compiler sees that the launch's plan fits. */
FERRY_INLINE_ void ferry_take_strips_(ferry_loop_ *loop, const ferry_view &view, int rank,
                                      bool is_nested) {
    const auto *planned = static_cast<const ferry_planned_view_ *>(view.private_plan);
    loop->is_narrow = view.private_flags & FERRY_IS_NARROW_;
    bool fits = planned != nullptr;
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        fits = fits && ferry_axis_length_(planned, a, loop->is_narrow) == view.shape.dim[a];
    }
    loop->strips = fits ? planned->strips
                        : ferry_plain_strips_(view.shape,
                                              llabs(view.stride[0]) < llabs(view.stride[rank - 1]));
    loop->number = is_nested ? 0 : blockIdx.x * blockDim.x + threadIdx.x;
    loop->apart = is_nested ? 1 : gridDim.x * blockDim.x;
    loop->end = loop->strips.count;
    /* A plain __global__ function's other dimensions would repeat the work. */
    if (!fits && !is_nested && (blockIdx.y | blockIdx.z | threadIdx.y | threadIdx.z)) loop->end = 0;
}

FERRY_INLINE_ ferry_loop_ ferry_begin_loop_(const ferry_view &view, int rank, bool is_nested,
                                            const char *site) {
    ferry_loop_ loop = {};
    ferry_count_loop_(1);
    if (!ferry_may_loop_(view, rank, site)) return loop;
    bool *is_in_loop = ferry_loop_flag_(view);
    if (is_in_loop != nullptr) is_nested = *is_in_loop;
    if (is_in_loop && !is_nested) *(loop.is_in_loop = is_in_loop) = true;
    ferry_take_strips_(&loop, view, rank, is_nested);
    return loop;
}

FERRY_INLINE_ bool ferry_next_strip_(ferry_loop_ *loop, int rank) {
    if (loop->number >= loop->end) {
        ferry_count_loop_(-1);
        if (loop->is_in_loop == nullptr) return false;
        ferry_name_iteration_(nullptr, 0);
        return *loop->is_in_loop = false;
    }
    ferry_begin_strip_(&loop->strip, &loop->strips, loop->number, rank);
    loop->number += loop->apart;
    if (loop->is_in_loop != nullptr) ferry_name_iteration_(loop->strip.at, rank);
    return true;
}

FERRY_INLINE_ void ferry_step_(ferry_loop_ *loop, int rank) {
    ferry_step_strip_(&loop->strip, &loop->strips, rank);
    if (loop->is_in_loop != nullptr) ferry_name_iteration_(loop->strip.at, rank);
}

#define FERRY_INDEX_(rank, left, name)                                                             \
    name __attribute__((unused)) = ferry_at_.is_narrow ? ferry_at_.strip.low[(rank) - (left)]      \
                                                       : ferry_at_.strip.at[(rank) - (left)]

/* A plain __global__ function has no flag for its loop. But inside a loop's text, the variable
 * ferry_once_ hides this function. */
void ferry_once_();
#define FERRY_IS_NESTED_ std::is_same_v<decltype(ferry_once_), bool>

/* The innermost loop runs once. It makes the indices const, and `break` the same as `continue`. */
/* clang-format off */
#define FERRY_FOR_EACH_(view, rank, site, ...)                                                     \
    for (ferry_loop_ ferry_at_ = ferry_begin_loop_(view, rank, FERRY_IS_NESTED_, site);            \
         ferry_next_strip_(&ferry_at_, rank);)                                                       \
        FERRY_ROLLED_ for (bool ferry_once_ = true; ferry_at_.strip.length > 0;                      \
                           ferry_step_(&ferry_at_, rank), ferry_once_ = true)                      \
            for (const int64_t FERRY_MAP_(FERRY_INDEX_, __VA_ARGS__); ferry_once_;                 \
                 ferry_once_ = false)
/* clang-format on */

#endif
