/* Sampling in one precision. This file has no guard: define FERRY_REAL_ as float or double,
 * FERRY_PAIR_ as the complex type of that precision, and FERRY_NAMED_(name), then include it. */
#include "texels.h"

/* With rolled loops, the general case costs a user's kernel few registers. The library unrolls. */
#ifndef FERRY_SAMPLER_LOOP_
#define FERRY_SAMPLER_LOOP_ FERRY_ROLLED_
#endif

FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(texel)(const ferry_texels_ *t, int rank, int64_t x,
                                              int64_t y, int64_t z) {
    FERRY_PAIR_ texel = {(FERRY_REAL_)t->value, 0};
#ifdef __CUDA_ARCH__
    if (t->object) {
        const float2 fetched = ferry_hardware_fetch_(t->object, rank, (float)(int)x + 0.5F,
                                                     (float)(int)y + 0.5F, (float)(int)z + 0.5F);
        return {fetched.x, fetched.y};
    }
#else
    (void)rank;
#endif
    if ((uint64_t)x >= (uint64_t)t->length[0] || (uint64_t)y >= (uint64_t)t->length[1] ||
        (uint64_t)z >= (uint64_t)t->length[2])
        return texel;
    const int64_t at = (z * t->length[1] + y) * t->length[0] + x;
    if (t->dtype == FERRY_F32) {
        texel.re = (FERRY_REAL_)((const float *)t->data)[at];
    } else if (t->dtype == FERRY_F64) {
        texel.re = (FERRY_REAL_)((const double *)t->data)[at];
    } else if (t->dtype == FERRY_C64) {
        texel.re = (FERRY_REAL_)((const ferry_c64 *)t->data)[at].re;
        texel.im = (FERRY_REAL_)((const ferry_c64 *)t->data)[at].im;
    } else {
        texel.re = (FERRY_REAL_)((const ferry_c128 *)t->data)[at].re;
        texel.im = (FERRY_REAL_)((const ferry_c128 *)t->data)[at].im;
    }
    return texel;
}

/* Finds the two neighbours of x on an axis, and returns the weight of the second. */
FERRY_INLINE_ FERRY_REAL_ FERRY_NAMED_(locate)(const ferry_texels_ *t, int64_t length,
                                               FERRY_REAL_ x, int64_t *neighbours) {
    const FERRY_REAL_ far = (FERRY_REAL_)0x1p62F;
    x = !(x > -far) ? -far : x < far ? x : far;
    int64_t whole = (int64_t)x;
    whole -= (FERRY_REAL_)whole > x;
    FERRY_REAL_ weight = x - (FERRY_REAL_)whole;
    if (t->filter == FERRY_NEAREST) {
        whole += weight != 0 && x >= (FERRY_REAL_)whole + (FERRY_REAL_)0.5F;
        weight = 0;
    }
    FERRY_SAMPLER_LOOP_ for (int side = 0; side < 2; side++) {
        neighbours[side] = ferry_fold_(whole + side, length, t->mode);
    }
    return weight;
}

/* The weighted sum of the texels at a cell's corners. `upper` weighs each axis's second one. */
FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(mix)(const ferry_texels_ *t, int rank, int64_t near[3][2],
                                            const FERRY_REAL_ *upper) {
    FERRY_PAIR_ sum = {-0.0F, -0.0F};
    const int corners = 1 << rank;
    FERRY_SAMPLER_LOOP_ for (int corner = 0; corner < corners; corner++) {
        const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
        const FERRY_REAL_ weight = (i ? upper[0] : 1 - upper[0]) * (j ? upper[1] : 1 - upper[1]) *
                                   (k ? upper[2] : 1 - upper[2]);
        const FERRY_PAIR_ texel = FERRY_NAMED_(texel)(t, rank, near[0][i], near[1][j], near[2][k]);
        /* An infinite value times a weight of 0 would be NaN. */
        sum.re = weight == 0 ? sum.re : sum.re + weight * texel.re;
        sum.im = weight == 0 ? sum.im : sum.im + weight * texel.im;
    }
    return sum;
}

/* Any texture, at indices that ascend from its fastest axis. */
FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(interpolate)(const ferry_texels_ *t, int rank, FERRY_REAL_ x,
                                                    FERRY_REAL_ y, FERRY_REAL_ z) {
    int64_t near[3][2] = {{0, 0}, {0, 0}, {0, 0}};
    FERRY_REAL_ upper[3] = {0, 0, 0};
    FERRY_SAMPLER_LOOP_ for (int a = 0; a < rank; a++) {
        const int64_t length = a == 0 ? t->length[0] : a == 1 ? t->length[1] : t->length[2];
        upper[a] = FERRY_NAMED_(locate)(t, length, a == 0 ? x : a == 1 ? y : z, near[a]);
    }
#ifdef __CUDA_ARCH__
    /* Once the mode is applied, the hardware can mix all but neighbours across a wrap's seam. */
    if (t->object && t->filter == FERRY_LINEAR) {
        float at[3];
        bool has_seam = false;
        FERRY_UNROLL_ for (int a = 0; a < 3; a++) {
            const int low = (int)near[a][0], step = (int)near[a][1] - low;
            at[a] = (float)low + 0.5F + (float)step * (float)upper[a];
            has_seam |= step < -1;
        }
        if (!has_seam) {
            const float2 fetched = ferry_hardware_fetch_(t->object, rank, at[0], at[1], at[2]);
            return {fetched.x, fetched.y};
        }
    }
#endif
    if (t->filter == FERRY_NEAREST)
        return FERRY_NAMED_(texel)(t, rank, near[0][0], near[1][0], near[2][0]);
    return FERRY_NAMED_(mix)(t, rank, near, upper);
}

#undef FERRY_REAL_
#undef FERRY_PAIR_
#undef FERRY_NAMED_
