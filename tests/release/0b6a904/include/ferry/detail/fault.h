/* How checked code records its first mistake. Each source file has its own records: one on each
 * GPU, and one for each thread of the host. */
#ifndef FERRY_DETAIL_FAULT_H
#define FERRY_DETAIL_FAULT_H

#include "exports.h"
#include "macros.h"

#ifdef FERRY_CHECKED
#define FERRY_IS_CHECKED_ true
#else
#define FERRY_IS_CHECKED_ false
#endif

typedef struct __attribute__((aligned(16))) ferry_record_ {
    char spare_element[16]; /* takes an access that is refused */
    ferry_fault_ fault;
} ferry_record_;

#if defined(__CUDACC__) && defined(FERRY_CHECKED)
static __device__ ferry_record_ ferry_gpu_record_;
#endif

FERRY_INLINE_ ferry_record_ *ferry_own_record_(void) {
#ifndef __CUDA_ARCH__
    static FERRY_THREAD_LOCAL_ ferry_record_ record;
    return &record;
#elif defined(FERRY_CHECKED)
    return &ferry_gpu_record_;
#else
    return NULL;
#endif
}

FERRY_INLINE_ void ferry_count_loop_(int32_t change) {
    if (!FERRY_IS_CHECKED_) return;
#ifdef __CUDA_ARCH__
    atomicAdd(&ferry_own_record_()->fault.unfinished_loops, change);
#else
    ferry_own_record_()->fault.unfinished_loops += change;
#endif
}

/* An access to an array of `shape`, `dtype` and `place`, as one of `types`. */
typedef struct ferry_access_ {
    ferry_shape shape, index;
    ferry_dtype dtype;
    ferry_place place;
    uint32_t types;
    bool is_bounded;
} ferry_access_;

FERRY_INLINE_ int32_t ferry_mistake_in_(const ferry_access_ *access) {
    if (access->dtype < 1 || access->dtype > 31 || !(access->types >> access->dtype & 1))
        return FERRY_WRONG_TYPE_;
    if (access->index.rank != access->shape.rank) return FERRY_WRONG_RANK_;
    if ((access->place >= FERRY_GPU(0)) != FERRY_ON_GPU_) return FERRY_WRONG_PLACE_;
    for (int a = 0; access->is_bounded && a < access->index.rank; a++)
        if (access->index.dim[a] < 0 || access->index.dim[a] >= access->shape.dim[a])
            return FERRY_WRONG_INDEX_;
    return 0;
}

/* Kept out of line, since a kernel may have many accesses. */
static __attribute__((noinline, unused)) FERRY_ANYWHERE_ bool
ferry_permits_(const ferry_access_ *access, const char *site) {
    int32_t kind = ferry_mistake_in_(access);
    if (kind == 0) return true;
    ferry_fault_ *fault = &ferry_own_record_()->fault;
#ifdef __CUDA_ARCH__
    if (atomicCAS(&fault->kind, 0, kind) != 0) return false;
#else
    if (fault->kind != 0) return false;
    fault->kind = kind;
#endif
    fault->dtype = access->dtype;
    fault->place = access->place;
    fault->types = access->types;
    fault->shape = access->shape;
    fault->index = access->index;
    int length = 0;
    while (site[length]) length++;
    int skipped = length < FERRY_SITE_BYTES_ ? 0 : length + 1 - FERRY_SITE_BYTES_;
    for (int i = skipped; i <= length; i++) fault->site[i - skipped] = site[i];
    return false;
}

/* Reports a record, and clears it. */
static inline ferry_status ferry_take_fault_(const char *kernel, ferry_fault_ *fault) {
    ferry_status status = ferry_report_fault_(kernel, fault);
    fault->kind = fault->unfinished_loops = 0;
    return status;
}

#endif
