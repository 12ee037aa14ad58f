/* FERRY_AT's test of type and rank on the CPU, without FERRY_CHECKED. A branch for each access
 * would cost a stencil half its speed. So an access only stores a constant into a slot, which the
 * compiler works out before the loop, and the slots are read when the loop or the lane ends. */
#ifndef FERRY_DETAIL_MISREADS_H
#define FERRY_DETAIL_MISREADS_H

#include "fault.h"

#ifndef __CUDA_ARCH__
/* Slot 0 takes right accesses. A wrong one takes the slot of its array's dtype, or else of its
 * rank, and leaves there the dtypes that it would have taken and its number of indices. */
enum { FERRY_RANK_SLOTS_ = 16, FERRY_SLOTS_ = FERRY_RANK_SLOTS_ + FERRY_MAX_RANK + 1 };
__attribute__((weak,
               visibility("hidden"))) __thread unsigned long long ferry_misreads_[FERRY_SLOTS_];

/* A launch's own arguments are read at a spare element instead. For any other view there may be no
 * status to say that the access was refused, so it is made. */
static inline __attribute__((always_inline)) void *
ferry_note_misread_(FERRY_PASSED_(ferry_view) view, FERRY_PASSED_(ferry_shape) index,
                    uint32_t types, int32_t size) {
    static char spare_element[FERRY_SPARE_BYTES_] __attribute__((aligned(16)));
    const uint64_t has_type = ferry_holds_(view.dtype, types);
    const uint64_t rank =
        (uint32_t)view.shape.rank < FERRY_MAX_RANK ? (uint32_t)view.shape.rank : FERRY_MAX_RANK;
    const uint64_t slot =
        ((uint64_t)(view.dtype & 15) & (has_type - 1)) |
        ((FERRY_RANK_SLOTS_ + rank) & -(has_type & (view.shape.rank != index.rank)));
    ferry_misreads_[slot] = types << 8 | (uint32_t)index.rank;
    const int64_t kept = (int64_t)((slot != 0) & (size <= FERRY_SPARE_BYTES_) &
                                   ((view.private_flags & FERRY_IS_ARGUMENT_) != 0)) -
                         1;
    const intptr_t data = ((intptr_t)view.data & kept) | ((intptr_t)spare_element & ~kept);
#define FERRY_KEPT_(a) (index.dim[a] * (view.stride[a] & kept))
    return (char *)data + (FERRY_KEPT_(0) + FERRY_KEPT_(1) + FERRY_KEPT_(2) + FERRY_KEPT_(3) +
                           FERRY_KEPT_(4) + FERRY_KEPT_(5) + FERRY_KEPT_(6) + FERRY_KEPT_(7));
}

static __attribute__((noinline, unused)) void ferry_empty_slots_(const char *site) {
    unsigned long long any = 0;
    for (int slot = 1; slot < FERRY_SLOTS_; slot++) any |= ferry_misreads_[slot];
    for (int slot = 1; any && slot < FERRY_SLOTS_; slot++) {
        const uint32_t access = (uint32_t)ferry_misreads_[slot];
        ferry_misreads_[slot] = 0;
        if (access && slot < FERRY_RANK_SLOTS_)
            ferry_refuse_misread_(slot, access >> 8, 0, 0, site);
        else if (access)
            ferry_refuse_misread_(FERRY_U8, ~0U, slot - FERRY_RANK_SLOTS_, (int32_t)(access & 255),
                                  site);
    }
}
#endif

/* Posts the slots' mistakes, at the nearest site that is known. */
FERRY_INLINE_ void ferry_post_misreads_(const char *site) {
#ifndef __CUDA_ARCH__
    ferry_empty_slots_(site);
#else
    (void)site;
#endif
}

#endif
