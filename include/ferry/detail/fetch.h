/* A texture's value in single precision: one fetch where the hardware can do it all. */
#ifndef FERRY_DETAIL_FETCH_H
#define FERRY_DETAIL_FETCH_H

#include "element.h"

#define FERRY_REAL_ float
#define FERRY_PAIR_ ferry_c64
#define FERRY_NAMED_(name) ferry_single_##name##_
#include "interpolate.h"

/* The indices are in the source's axis order. */
FERRY_INLINE_ ferry_c64 ferry_fetch_(const ferry_texels_ *t, int rank, float i, float j, float k) {
    const float last = rank == 1 ? i : rank == 2 ? j : k;
    const float x = t->is_row_major ? last : i, z = t->is_row_major ? i : last;
    const float y = rank == 2 ? z : j;
#ifdef __CUDA_ARCH__
    if (__builtin_expect(t->needs_one_fetch, 1)) {
        const float2 fetched = ferry_hardware_fetch_(t->object, rank, ferry_centred_(x),
                                                     ferry_centred_(y), ferry_centred_(z));
        return {fetched.x, fetched.y};
    }
#endif
    return ferry_single_interpolate_(t, rank, x, y, z);
}

FERRY_INLINE_ ferry_c64 ferry_texel_(FERRY_PASSED_(ferry_texture) texture, int rank,
                                     bool is_complex, float i, float j, float k, const char *site) {
    const uint32_t types =
        FERRY_BIT_(F32) | FERRY_BIT_(F64) | (is_complex ? FERRY_BIT_(C64) | FERRY_BIT_(C128) : 0);
    const ferry_c64 nothing = {0, 0};
    if (FERRY_IS_CHECKED_) {
        ferry_access_ access = {texture.shape, FERRY_ZEROS_, texture.dtype,
                                texture.place, types,        false};
        access.index.rank = rank;
        if (!ferry_permits_(&access, site)) return nothing;
    } else {
        ferry_check_form_(texture.dtype, types, texture.shape.rank, rank,
                          texture.private_reserved[0], site);
    }
    return ferry_fetch_(&texture.private_texels, rank, i, j, k);
}

#define FERRY_TEXEL_(texture, rank, is_complex, i, j, k)                                           \
    ferry_texel_(texture, rank, is_complex, (float)(i), (float)(j), (float)(k),                    \
                 FERRY_SITE_("ferry_tex" #rank "(" #texture ", ...)"))
#define FERRY_REAL_TEXEL_(texture, rank, i, j, k) (FERRY_TEXEL_(texture, rank, false, i, j, k).re)

#endif
