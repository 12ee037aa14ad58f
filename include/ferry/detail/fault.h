/* How a kernel finds and posts its first mistake. The type and the rank of an access are always
 * checked. FERRY_CHECKED adds its place and its indices. */
#ifndef FERRY_DETAIL_FAULT_H
#define FERRY_DETAIL_FAULT_H

#include "worker.h"

#ifdef FERRY_CHECKED
#define FERRY_IS_CHECKED_ true
#else
#define FERRY_IS_CHECKED_ false
#endif

#define FERRY_OUT_OF_LINE_ static __attribute__((noinline, unused)) FERRY_ANYWHERE_

/* A GPU's thread outside a launch, in a plain __global__ function, reports to its file's own. */
#if defined(__CUDACC__) && defined(FERRY_CHECKED)
static __device__ ferry_thread_ ferry_plain_kernels_;
#endif

FERRY_INLINE_ ferry_thread_ *ferry_outside_(void) {
#ifndef __CUDA_ARCH__
    return ferry_this_thread_();
#elif defined(FERRY_CHECKED)
    return &ferry_plain_kernels_;
#else
    return NULL;
#endif
}

FERRY_INLINE_ ferry_mailbox_ *ferry_own_mailbox_(void) {
    const ferry_worker_ *worker = ferry_launched_worker_();
    return worker ? worker->checks->mailbox : &ferry_outside_()->mailbox;
}

/* The fault to fill in, or null if another thread was first. */
FERRY_INLINE_ ferry_fault_ *ferry_begin_post_(ferry_mailbox_ *mailbox, int32_t kind) {
#ifdef __CUDA_ARCH__
    /* The mailbox may lie across the bus, where a read costs much less than an atomic. */
    if (*(volatile int32_t *)&mailbox->state || atomicCAS(&mailbox->state, 0, FERRY_FILLING_))
        return NULL;
#else
    int32_t empty = FERRY_EMPTY_;
    if (!__atomic_compare_exchange_n(&mailbox->state, &empty, FERRY_FILLING_, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return NULL;
#endif
    mailbox->fault.kind = kind;
    mailbox->fault.site[0] = 0;
    return &mailbox->fault;
}

FERRY_INLINE_ void ferry_end_post_(ferry_mailbox_ *mailbox) {
#ifdef __CUDA_ARCH__
    __threadfence_system();
    *(volatile int32_t *)&mailbox->state = FERRY_FULL_;
#else
    __atomic_store_n(&mailbox->state, FERRY_FULL_, __ATOMIC_RELEASE);
#endif
}

/* Puts up to `most` characters from the end of the text at `at`, and returns where they end. */
FERRY_INLINE_ int ferry_put_site_(ferry_fault_ *fault, int at, const char *text, int most) {
    int length = 0;
    FERRY_ROLLED_ while (text[length]) length++;
    FERRY_ROLLED_ for (int i = length > most ? length - most : 0; i < length; i++) {
        fault->site[at++] = text[i];
    }
    fault->site[at] = 0;
    return at;
}

FERRY_INLINE_ bool ferry_holds_(ferry_dtype dtype, uint32_t types) {
    return types >> (dtype & 31) & 1;
}

FERRY_INLINE_ void ferry_post_misread_(ferry_mailbox_ *mailbox, ferry_dtype dtype, uint32_t types,
                                       int32_t rank, int32_t index_rank, const char *site) {
    ferry_fault_ *fault = ferry_begin_post_(
        mailbox, ferry_holds_(dtype, types) ? FERRY_WRONG_RANK_ONLY_ : FERRY_WRONG_TYPE_);
    if (!fault) return;
    fault->dtype = dtype;
    fault->types = types;
    fault->shape.rank = rank;
    fault->index.rank = index_rank;
    ferry_put_site_(fault, 0, site, FERRY_SITE_BYTES_ - 1);
    ferry_end_post_(mailbox);
}

#ifdef __CUDA_ARCH__
/* Since this does not return, the compiler drops every later check of the same view. It is inlined
 * because a call, even one never made, keeps a loop from using uniform registers. */
static __device__ __forceinline__ __attribute__((noreturn, unused)) void
ferry_stop_thread_(uint64_t mailbox, ferry_dtype dtype, uint32_t types, int32_t rank,
                   int32_t index_rank, const char *site) {
    ferry_post_misread_((ferry_mailbox_ *)mailbox, dtype, types, rank, index_rank, site);
    asm volatile("exit;");
    __builtin_unreachable();
}
#endif

/* The unchecked test of an access. A mistake in a launch ends the thread's part in it. Outside one
 * no status could say that the access was refused, so it is made. `mark` is not 0 for what is known
 * to be a launch's argument, and on a GPU it is the mailbox. */
FERRY_INLINE_ void ferry_check_form_(ferry_dtype dtype, uint32_t types, int32_t rank,
                                     int32_t index_rank, uint64_t mark, const char *site) {
    if (__builtin_expect(rank == index_rank && ferry_holds_(dtype, types), 1)) return;
#ifdef __CUDA_ARCH__
    if (mark) ferry_stop_thread_(mark, dtype, types, rank, index_rank, site);
    if (const ferry_worker_ *worker = ferry_launched_worker_())
        ferry_stop_thread_((uint64_t)worker->checks->mailbox, dtype, types, rank, index_rank, site);
#else
    ferry_misread_(dtype, types, rank, index_rank, site);
    /* Knowing that it has not returned, the compiler drops the later checks of this view. */
    if (mark) __builtin_trap();
#endif
}

#ifdef __CUDA_ARCH__
#define FERRY_MARK_OF_(view) ((view).private_plan ? (view).private_reserved[0] : 0)
#else
#define FERRY_MARK_OF_(view) ((view).private_reserved[1])
#endif

/* An access to an array of `shape`, `dtype` and `place`, as one of `types`. */
typedef struct ferry_access_ {
    ferry_shape shape, index;
    ferry_dtype dtype;
    ferry_place place;
    uint32_t types;
    bool is_bounded;
} ferry_access_;

FERRY_INLINE_ int32_t ferry_mistake_in_(const ferry_access_ *access) {
    if (access->dtype < 1 || access->dtype > 31 || !ferry_holds_(access->dtype, access->types))
        return FERRY_WRONG_TYPE_;
    if (access->index.rank != access->shape.rank) return FERRY_WRONG_RANK_;
    if ((access->place >= FERRY_GPU(0)) != FERRY_ON_GPU_) return FERRY_WRONG_PLACE_;
    for (int a = 0; access->is_bounded && a < access->index.rank; a++)
        if (access->index.dim[a] < 0 || access->index.dim[a] >= access->shape.dim[a])
            return FERRY_WRONG_INDEX_;
    return 0;
}

/* The checked test. It is kept out of line, since a kernel may have many accesses. */
FERRY_OUT_OF_LINE_ bool ferry_permits_(const ferry_access_ *access, const char *site) {
    const int32_t kind = ferry_mistake_in_(access);
    if (kind == 0) return true;
    ferry_mailbox_ *mailbox = ferry_own_mailbox_();
    ferry_fault_ *fault = ferry_begin_post_(mailbox, kind);
    if (!fault) return false;
    fault->dtype = access->dtype;
    fault->place = access->place;
    fault->types = access->types;
    fault->shape = access->shape;
    fault->index = access->index;
    ferry_put_site_(fault, 0, site, FERRY_SITE_BYTES_ - 1);
    ferry_end_post_(mailbox);
    return false;
}

/* Only the rank matters, since the view may serve as no more than a shape. */
FERRY_INLINE_ bool ferry_may_loop_(FERRY_PASSED_(ferry_view) view, int rank, const char *site) {
    if (!FERRY_IS_CHECKED_) {
        ferry_check_form_(FERRY_U8, ~0U, view.shape.rank, rank, FERRY_MARK_OF_(view), site);
        return true;
    }
    const ferry_place here = FERRY_ON_GPU_ ? FERRY_GPU(0) : (ferry_place)FERRY_HOST;
    const ferry_access_ access = {view.shape, {rank, {0}}, FERRY_U8, here, ~0U, false};
    return ferry_permits_(&access, site);
}

/* Outside a launch, loops that begin are counted against those that end. */
FERRY_INLINE_ void ferry_count_loop_(int32_t change) {
    if (!FERRY_IS_CHECKED_ || ferry_launched_worker_()) return;
#ifdef __CUDA_ARCH__
    atomicAdd(&ferry_outside_()->mailbox.fault.unfinished_loops, change);
#else
    ferry_outside_()->mailbox.fault.unfinished_loops += change;
#endif
}

/* Inside one, a checked kernel must not end with its loop still running. */
FERRY_INLINE_ void ferry_post_unfinished_loop_(void) {
    ferry_mailbox_ *mailbox = ferry_own_mailbox_();
    if (!ferry_begin_post_(mailbox, 0)) return;
    mailbox->fault.unfinished_loops = 1;
    ferry_end_post_(mailbox);
}

#endif
