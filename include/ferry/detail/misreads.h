/* FERRY_AT's test of type and rank on the CPU, without FERRY_CHECKED. A branch for each access
 * would cost a stencil half its speed. So a wrong access only sets bits in a word, which the
 * compiler lifts out of the loop, and the word is read when the loop or the lane ends. */
#ifndef FERRY_DETAIL_MISREADS_H
#define FERRY_DETAIL_MISREADS_H

#include "fault.h"

#ifndef __CUDA_ARCH__
/* Four sets of 16 bits: the array's dtype, the dtypes accessed, its rank, and the indices given. No
 * element has this type, so the compiler knows that a kernel's stores leave the word alone. */
__attribute__((weak, visibility("hidden"))) __thread unsigned long long ferry_misreads_;

/* A launch's own arguments are read at a spare element instead. For any other view there may be no
 * status to say that the access was refused, so it is made. */
static inline __attribute__((always_inline)) void *
ferry_note_misread_(FERRY_PASSED_(ferry_view) view, FERRY_PASSED_(ferry_shape) index,
                    uint32_t types, int32_t size) {
    static char spare_element[FERRY_SPARE_BYTES_] __attribute__((aligned(16)));
    const uint64_t dtypes = (uint64_t)1 << (view.dtype & 15) | (uint64_t)types << 16;
    const uint64_t ranks = (uint64_t)1 << (32 + (view.shape.rank & 15)) | (uint64_t)1
                                                                              << (48 + index.rank);
    const uint64_t bits = (dtypes & -(uint64_t)!ferry_holds_(view.dtype, types)) |
                          (ranks & -(uint64_t)(view.shape.rank != index.rank));
    ferry_misreads_ |= bits;
    const int64_t kept = (int64_t)((bits != 0) & (size <= FERRY_SPARE_BYTES_) &
                                   ((view.private_flags & FERRY_IS_ARGUMENT_) != 0)) -
                         1;
    const intptr_t data = ((intptr_t)view.data & kept) | ((intptr_t)spare_element & ~kept);
#define FERRY_KEPT_(a) index.dim[a] * (view.stride[a] & kept)
    return (char *)data + (FERRY_KEPT_(0) + FERRY_KEPT_(1) + FERRY_KEPT_(2) + FERRY_KEPT_(3) +
                           FERRY_KEPT_(4) + FERRY_KEPT_(5) + FERRY_KEPT_(6) + FERRY_KEPT_(7));
}
#endif

/* Posts the word's mistake, at the nearest site that is known. */
FERRY_INLINE_ void ferry_post_misreads_(const char *site) {
#ifndef __CUDA_ARCH__
    const uint64_t bits = ferry_misreads_;
    if (__builtin_expect(!bits, 1)) return;
    ferry_misreads_ = 0;
    if (bits & 0xffff)
        ferry_refuse_misread_(__builtin_ctzll(bits),
                              (uint32_t)(bits >> 16 & 0xffff & ~(bits & -bits)), 0, 0, site);
    else
        ferry_refuse_misread_(FERRY_U8, ~0U, __builtin_ctzll(bits >> 32),
                              __builtin_ctzll(bits >> 48), site);
#else
    (void)site;
#endif
}

#endif
