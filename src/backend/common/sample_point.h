/* Sampling a texture at one point, in C that the CPU and the GPU both compile. */
#pragma once

#define FERRY_SAMPLER_LOOP_ FERRY_UNROLL_
#include <ferry/detail/fetch.h>

#define FERRY_REAL_ double
#define FERRY_PAIR_ ferry_c128
#define FERRY_NAMED_(name) fy_double_##name
#include <ferry/detail/interpolate.h>

#include "backend/common/taps.h"
#include "plan/sampling.h"
#include "plan/spline.h"

FERRY_INLINE_ double fy_coordinate(const fy_sampling *s, const char *first, int axis) {
    const char *at = first + axis * s->coordinate_stride;
    return s->points.type[FY_SRC] == FERRY_F64 ? *(const double *)at : *(const float *)at;
}

FERRY_INLINE_ void fy_store_sample(ferry_dtype type, char *to, ferry_c128 value) {
    if (type == FERRY_F64 || type == FERRY_C128)
        *(double *)to = value.re;
    else
        *(float *)to = (float)value.re;
    if (type == FERRY_C128) ((double *)to)[1] = value.im;
    if (type == FERRY_C64) ((float *)to)[1] = (float)value.im;
}

#ifdef __CUDA_ARCH__
/* The exact filter where the hardware applies the mode, so that no index needs folding. */
static __device__ __forceinline__ ferry_c64 fy_mix_fetched(const ferry_texels_ *t, int rank,
                                                           const float *index) {
    int64_t near[3][2] = {{0, 0}, {0, 0}, {0, 0}};
    float upper[3] = {0, 0, 0};
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        const float x = fminf(fmaxf(index[a], -1), (float)(int)t->length[a]); /* NaN is -1 */
        upper[a] = x - floorf(x);
        near[a][0] = (int)floorf(x);
        near[a][1] = (int)floorf(x) + 1;
    }
    return ferry_single_mix_(t, rank, near, upper);
}
#endif

FERRY_INLINE_ ferry_c64 fy_single_sample(const ferry_texels_ *t, int rank, const float *index) {
#ifdef __CUDA_ARCH__
    if (t->object && t->filter == FERRY_LINEAR_EXACT &&
        (t->mode == FERRY_CONSTANT || t->mode == FERRY_EDGE))
        return fy_mix_fetched(t, rank, index);
#endif
    return ferry_fetch_(t, rank, index[0], index[1], index[2]);
}

/* The texels are a spline's coefficients, in plain memory. */
FERRY_INLINE_ ferry_c128 fy_cubic_sample(const fy_sampling *s, const ferry_texels_ *t, int rank,
                                         const char *coordinates) {
    int64_t near[3][4] = {{0}};
    double weight[3][4] = {{1}, {1}, {1}};
    FERRY_UNROLL_ for (int a = 0; a < rank; a++) {
        const double x = fy_finite_index(fy_coordinate(s, coordinates, a));
        const int64_t first = (int64_t)floor(x) - 1 + fy_cubic_texels_margin(t);
        double *w = weight[a];
        FY_SET_CUBIC_WEIGHTS(double, w[0], w[1], w[2], w[3], x - floor(x));
        FERRY_UNROLL_ for (int k = 0; k < 4; k++) near[a][k] =
            ferry_fold_(first + k, t->length[a], t->mode);
    }
    ferry_c128 sum = {0, 0};
    FERRY_ROLLED_ for (int row = 0; row < 1 << 2 * (rank - 1); row++) {
        const int j = row % 4, k = row / 4;
        const double across = weight[1][j] * weight[2][k];
        FERRY_UNROLL_ for (int i = 0; i < 4; i++) {
            const ferry_c128 texel = fy_double_texel(t, rank, near[0][i], near[1][j], near[2][k]);
            sum.re += across * weight[0][i] * texel.re;
            sum.im += across * weight[0][i] * texel.im;
        }
    }
    return sum;
}

typedef enum { FY_IN_SINGLE, FY_IN_DOUBLE, FY_BY_SPLINE } fy_sampler;

FERRY_INLINE_ fy_sampler fy_sampler_of(const fy_sampling *s) {
    return s->texels.filter == FERRY_CUBIC ? FY_BY_SPLINE
           : s->is_double                  ? FY_IN_DOUBLE
                                           : FY_IN_SINGLE;
}

/* The caller passes `texels`, `rank` and `sampler` apart, so that it can make them constants. */
FERRY_INLINE_ void fy_sample_point(const fy_sampling *s, const ferry_texels_ *texels, int rank,
                                   fy_sampler sampler, int64_t point) {
    char *to = s->points.data[FY_DST];
    const char *from = s->points.data[FY_SRC];
    for (int a = 0; a < s->points.rank; a++) {
        const fy_axis *axis = &s->points.axis[a];
        const int64_t slower = a + 1 < s->points.rank ? point / axis->n : 0;
        to += (point - slower * axis->n) * axis->stride[FY_DST];
        from += (point - slower * axis->n) * axis->stride[FY_SRC];
        point = slower;
    }
    if (sampler == FY_BY_SPLINE) {
        fy_store_sample(s->points.type[FY_DST], to, fy_cubic_sample(s, texels, rank, from));
    } else if (sampler == FY_IN_DOUBLE) {
        const ferry_c128 value = fy_double_interpolate(texels, rank, fy_coordinate(s, from, 0),
                                                       rank > 1 ? fy_coordinate(s, from, 1) : 0,
                                                       rank > 2 ? fy_coordinate(s, from, 2) : 0);
        fy_store_sample(s->points.type[FY_DST], to, value);
    } else {
        const int64_t apart = s->coordinate_stride;
        const float index[3] = {*(const float *)from, rank > 1 ? *(const float *)(from + apart) : 0,
                                rank > 2 ? *(const float *)(from + 2 * apart) : 0};
        const ferry_c64 value = fy_single_sample(texels, rank, index);
        *(float *)to = value.re;
        if (s->points.type[FY_DST] == FERRY_C64) ((float *)to)[1] = value.im;
    }
}
