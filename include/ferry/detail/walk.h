/* FERRY_FOR_EACH. A GPU's thread takes the run of its own number, and a lane on the CPU takes a
 * range of runs. A loop inside another, and one outside a launch on the CPU, takes them all. */
#ifndef FERRY_DETAIL_WALK_H
#define FERRY_DETAIL_WALK_H

#include "element.h"
#include "runs.h"

enum { FERRY_LANES_ = 128 };

typedef struct ferry_walk_ {
    ferry_runs_ runs;
    uint32_t run, end, apart;
    int32_t length;
    bool is_narrow, is_nested;
    bool *is_in_loop; /* null unless this is a launch's outermost loop */
    const char *site;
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
FERRY_INLINE_ void ferry_take_share_(ferry_walk_ *walk, const ferry_view &view, int rank,
                                     bool is_nested) {
    const auto *planned = static_cast<const ferry_planned_view_ *>(view.private_plan);
    walk->is_narrow = view.private_flags & FERRY_IS_NARROW_;
    bool fits = planned != nullptr;
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        fits = fits && ferry_axis_length_(planned, a, walk->is_narrow) == view.shape.dim[a];
    }
    /* Cutting puts a view into memory. With only its form there, the rest stays in registers. */
    ferry_view form = {nullptr, view.shape};
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) form.stride[a] = view.stride[a];
    form.dtype = view.dtype;
    walk->runs = fits ? planned->runs : ferry_cut_runs_(form, rank, true);
    walk->run = is_nested ? 0 : blockIdx.x * blockDim.x + threadIdx.x;
    walk->apart = is_nested ? 1 : gridDim.x * blockDim.x;
    walk->end = walk->runs.count;
    /* A plain __global__ function's other dimensions would repeat the work. */
    if (!fits && !is_nested && (blockIdx.y | blockIdx.z | threadIdx.y | threadIdx.z)) walk->end = 0;
}
#else
static inline void ferry_take_share_(ferry_walk_ *walk, FERRY_PASSED_(ferry_view) view, int rank,
                                     bool is_nested) {
    const uint64_t lane = is_nested ? 0 : (uint64_t)ferry_this_thread_()->worker.lane;
    walk->runs = ferry_cut_runs_(view, rank, false);
    walk->run = lane ? (uint32_t)(walk->runs.count * (lane - 1) / FERRY_LANES_) : 0;
    walk->end = lane ? (uint32_t)(walk->runs.count * lane / FERRY_LANES_) : walk->runs.count;
    walk->apart = 1;
}
#endif

FERRY_INLINE_ ferry_walk_ ferry_begin_walk_(FERRY_PASSED_(ferry_view) view, int rank,
                                            bool is_nested, const char *site) {
    ferry_walk_ walk = FERRY_ZEROS_;
    walk.site = site;
    ferry_count_loop_(1);
    if (FERRY_IS_CHECKED_) {
        /* Only the rank matters, since the view may serve as no more than a shape. */
        const ferry_place here = FERRY_ON_GPU_ ? FERRY_GPU(0) : (ferry_place)FERRY_HOST;
        const ferry_access_ access = {view.shape, {rank, {0}}, FERRY_U8, here, ~0U, false};
        if (!ferry_permits_(&access, site)) return walk;
    } else if (ferry_is_refused_(FERRY_U8, ~0U, view.shape.rank, rank, FERRY_MAILBOX_OF_(view),
                                 site)) {
        return walk;
    }
    bool *is_in_loop = ferry_loop_flag_(view);
    if (is_in_loop != NULL) is_nested = *is_in_loop;
    if (is_in_loop && !is_nested) *(walk.is_in_loop = is_in_loop) = true;
    walk.is_nested = is_nested;
    ferry_take_share_(&walk, view, rank, is_nested);
    return walk;
}

/* The code around the loop runs once on each thread or lane, as an iteration of its own. */
FERRY_INLINE_ uint64_t ferry_outside_the_loop_(const ferry_worker_ *worker) {
#ifdef __CUDA_ARCH__
    (void)worker;
    return (uint64_t)blockIdx.x * blockDim.x + threadIdx.x + 1;
#else
    return (uint64_t)worker->lane;
#endif
}

/* Tells the search for races which iteration is running. A rank of 0 ends the loop. */
FERRY_INLINE_ void ferry_name_iteration_(const ferry_walk_ *walk, int rank) {
    ferry_worker_ *worker =
        FERRY_FINDS_RACES_ && walk->is_in_loop ? ferry_launched_worker_() : NULL;
    if (!worker) return;
    worker->iteration = rank ? 0 : ferry_outside_the_loop_(worker);
    for (int a = 0; a < rank; a++)
        worker->iteration = ferry_hash_(worker->iteration, (uint64_t)walk->at[a]);
}

FERRY_INLINE_ bool ferry_next_run_(ferry_walk_ *walk, int rank) {
    if (walk->run >= walk->end) {
        ferry_count_loop_(-1);
        if (!walk->is_nested) ferry_post_misreads_(walk->site);
        ferry_name_iteration_(walk, 0);
        if (walk->is_in_loop) *walk->is_in_loop = false;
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
    ferry_name_iteration_(walk, rank);
    return true;
}

FERRY_INLINE_ void ferry_step_(ferry_walk_ *walk, int rank) {
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) walk->at[a] += walk->runs.axis[a].step;
    walk->length--;
    ferry_name_iteration_(walk, rank);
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

/* A plain __global__ function has no flag for its loop. But inside a loop's text, the variable
 * ferry_once_ hides this function. */
#ifdef __CUDA_ARCH__
void ferry_once_();
#define FERRY_IS_NESTED_ std::is_same_v<decltype(ferry_once_), bool>
#else
#define FERRY_IS_NESTED_ false
#endif

/* The innermost loop runs once. It makes the indices const, and `break` the same as `continue`. */
#define FERRY_FOR_EACH_(view, rank, ...)                                                           \
    for (ferry_walk_ ferry_at_ =                                                                   \
             ferry_begin_walk_(view, rank, FERRY_IS_NESTED_,                                       \
                               FERRY_SITE_("FERRY_FOR_EACH(" #view ", " #__VA_ARGS__ ")"));        \
         ferry_next_run_(&ferry_at_, rank);)                                                       \
    FERRY_ROLLED_ for (bool ferry_once_ = true; ferry_at_.length > 0;                              \
                       ferry_step_(&ferry_at_, rank),                                              \
                       ferry_once_ =                                                               \
                           true) for (const int64_t FERRY_MAP_(FERRY_INDEX_, __VA_ARGS__);         \
                                      ferry_once_; ferry_once_ = false)

#endif
