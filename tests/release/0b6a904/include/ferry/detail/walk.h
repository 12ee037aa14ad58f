/* FERRY_FOR_EACH. A GPU's thread takes the run of its own number, and a lane on the CPU takes a
 * range of runs. */
#ifndef FERRY_DETAIL_WALK_H
#define FERRY_DETAIL_WALK_H

#include "element.h"
#include "runs.h"

enum { FERRY_LANES_ = 128 };

/* 1 to FERRY_LANES_ during a launch. Outside one, a kernel covers the whole view. */
static inline int *ferry_lane_(void) {
    static FERRY_THREAD_LOCAL_ int lane;
    return &lane;
}

typedef struct ferry_walk_ {
    ferry_runs_ runs;
    uint32_t run, end, apart;
    int32_t length;
    bool is_narrow;
    int64_t at[FERRY_MAX_RANK];
    int32_t low[FERRY_MAX_RANK]; /* the same, in a narrow view */
} ferry_walk_;

#ifdef __CUDACC__
/* The narrow form is the same number, but lets a comparison with an index take 32 bits. */
FERRY_INLINE_ int64_t ferry_axis_length_(const ferry_planned_view_ *planned, int axis,
                                         bool is_narrow) {
    return is_narrow ? (int64_t)planned->last_index[axis] + 1 : planned->view.shape.dim[axis];
}
#endif

#ifdef __CUDA_ARCH__
/* For a kernel's own unchanged parameter, the compiler sees that the plan fits. Any other view is
 * cut by each thread, which is slow but right. */
FERRY_INLINE_ void ferry_take_share_(ferry_walk_ *walk, const ferry_view &view, int rank) {
    const auto *planned = static_cast<const ferry_planned_view_ *>(view.private_plan);
    walk->is_narrow = view.private_flags & FERRY_IS_NARROW_;
    bool fits = planned != nullptr;
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        fits = fits && ferry_axis_length_(planned, a, walk->is_narrow) == view.shape.dim[a];
    }
    walk->runs = fits ? planned->runs : ferry_cut_runs_(view, rank, true);
    walk->run = blockIdx.x * blockDim.x + threadIdx.x;
    walk->apart = gridDim.x * blockDim.x;
    walk->end = walk->runs.count;
    /* A plain __global__ function's other dimensions would repeat the work. */
    if (!fits && (blockIdx.y | blockIdx.z | threadIdx.y | threadIdx.z)) walk->end = 0;
}
#else
static inline void ferry_take_share_(ferry_walk_ *walk, FERRY_PASSED_(ferry_view) view, int rank) {
    const uint64_t lane = (uint64_t)*ferry_lane_();
    walk->runs = ferry_cut_runs_(view, rank, false);
    walk->run = lane ? (uint32_t)(walk->runs.count * (lane - 1) / FERRY_LANES_) : 0;
    walk->end = lane ? (uint32_t)(walk->runs.count * lane / FERRY_LANES_) : walk->runs.count;
    walk->apart = 1;
}
#endif

FERRY_INLINE_ ferry_walk_ ferry_begin_walk_(FERRY_PASSED_(ferry_view) view, int rank,
                                            const char *site) {
    ferry_walk_ walk = FERRY_ZEROS_;
    ferry_count_loop_(1);
    if (FERRY_IS_CHECKED_) {
        /* Only the rank matters, since the view may serve as no more than a shape. */
        const ferry_place here = FERRY_ON_GPU_ ? FERRY_GPU(0) : (ferry_place)FERRY_HOST;
        const ferry_access_ access = {view.shape, {rank, {0}}, FERRY_U8, here, ~0U, false};
        if (!ferry_permits_(&access, site)) return walk;
    }
    ferry_take_share_(&walk, view, rank);
    return walk;
}

FERRY_INLINE_ bool ferry_next_run_(ferry_walk_ *walk, int rank) {
    if (walk->run >= walk->end) {
        ferry_count_loop_(-1);
        return false;
    }
    const ferry_runs_ *runs = &walk->runs;
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        walk->at[a] = (int64_t)ferry_digit_of_(walk->run, &runs->axis[a]) * runs->axis[a].scale;
        walk->low[a] = (int32_t)walk->at[a];
    }
    const bool is_long = ferry_digit_of_(walk->run, &runs->along) < runs->long_ones;
    walk->length = is_long ? runs->length[0] : runs->length[1];
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        if ((uint32_t)walk->at[a] > runs->axis[a].last) walk->length = 0;
    }
    walk->run += walk->apart;
    return true;
}

FERRY_INLINE_ void ferry_step_(ferry_walk_ *walk, int rank) {
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) walk->at[a] += walk->runs.axis[a].step;
    walk->length--;
#ifdef __CUDA_ARCH__
    /* Hiding the steps keeps the compiler from holding each address in registers of its own. */
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        walk->low[a] += (int32_t)walk->runs.axis[a].step;
        asm("" : "+l"(walk->at[a]));
        asm("" : "+r"(walk->low[a]));
    }
#endif
}

FERRY_INLINE_ int64_t ferry_index_of_(const ferry_walk_ *walk, int axis) {
    return FERRY_ON_GPU_ && walk->is_narrow ? walk->low[axis] : walk->at[axis];
}

#define FERRY_INDEX_(rank, left, name)                                                             \
    name __attribute__((unused)) = ferry_index_of_(&ferry_at_, (rank) - (left))

/* The innermost loop runs once. It makes the indices const, and `break` the same as `continue`. */
#define FERRY_FOR_EACH_(view, rank, ...)                                                           \
    for (ferry_walk_ ferry_at_ = ferry_begin_walk_(                                                \
             view, rank, FERRY_SITE_("FERRY_FOR_EACH(" #view ", " #__VA_ARGS__ ")"));              \
         ferry_next_run_(&ferry_at_, rank);)                                                       \
    FERRY_ROLLED_ for (bool ferry_once_ = true; ferry_at_.length > 0;                              \
                       ferry_step_(&ferry_at_, rank),                                              \
                       ferry_once_ =                                                               \
                           true) for (const int64_t FERRY_MAP_(FERRY_INDEX_, __VA_ARGS__);         \
                                      ferry_once_; ferry_once_ = false)

#endif
