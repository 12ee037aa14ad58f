#include "backend/cpu/resample_loops.h"

#include "backend/common/taps.h"
#include "backend/cpu/converted_rows.h"
#include "backend/cpu/simd.h"
#include "view/convert.h"

/* Near a border, where each tap must be folded. False if the result is the constant. */
static bool fold_taps(fy_run_taps *taps, int point, double x, const fy_source_axis *axis,
                      const fy_resampling *r) {
    const double last = (double)(axis->length - 1), reach = (double)axis->margin + 2;
    const bool is_beyond = r->is_bounded
                               ? !(x >= 0 && x <= last)
                               : r->mode == FERRY_CONSTANT && (x < -reach || x > last + reach);
    const int64_t first = is_beyond ? 0 : fy_first_tap(axis, r->mode, x, axis->taps);
    for (int k = 0; k < axis->taps; k++) {
        const int64_t position = is_beyond ? -1 : fy_position_of(axis, r->mode, first + k);
        taps->offset[k][point] = position < 0 ? FY_OUTSIDE : position * axis->stride;
    }
    return !is_beyond && (axis->taps > 1 || taps->offset[0][point] != FY_OUTSIDE);
}

/* The sums go in SciPy's order, so that the same indices lie on a bound. */
static void find_indices(double *restrict x, const fy_run *run, int count,
                         const fy_source_axis *axis, int rank) {
    for (int i = 0; i < count; i++) x[i] = axis->shift;
    for (int b = 0; b < rank; b++) {
        const double factor = axis->row[b];
        if (factor == 0) continue;
        for (int i = 0; i < count; i++) x[i] += run->index[b][i] * factor;
    }
}

/* Adding this leaves a whole number below 2^51 in the low bits, which vectorises without AVX-512.
 */
static const double rounder = 0x1.8p52;

FY_SPECIALISED void find_taps(fy_run *run, int count, const fy_resampling *r, int a, int taps) {
    const fy_source_axis axis = r->source[a];
    fy_run_taps *own = &run->taps[a];
    double x[FY_RUN_POINTS];
    find_indices(x, run, count, &axis, r->rank);
    int64_t outer = 0, zero = 0;
    memcpy(&zero, &rounder, sizeof zero);
    for (int i = 0; i < count; i++) {
        const double whole = fy_whole_index(x[i], taps) + rounder;
        uint64_t bits = 0;
        memcpy(&bits, &whole, sizeof bits);
        bits = (bits - (uint64_t)(zero + axis.first + (taps == 4))) * (uint64_t)axis.stride;
        for (int k = 0; k < taps; k++)
            own->offset[k][i] = (int64_t)(bits + (uint64_t)(k * axis.stride));
        outer += !((x[i] >= axis.inner[0]) & (x[i] < axis.inner[1]));
    }
    for (int i = 0; outer > 0; i++) {
        if (x[i] >= axis.inner[0] && x[i] < axis.inner[1]) continue;
        x[i] = fy_finite_index(x[i]);
        run->is_beyond[i] |= !fold_taps(own, i, x[i], &axis, r);
        outer--;
    }
    for (int i = 0; i < count && taps == 2; i++) {
        own->weight[1][i] = x[i] - floor(x[i]);
        own->weight[0][i] = 1 - own->weight[1][i];
    }
    for (int i = 0; i < count && taps == 4; i++)
        FY_SET_CUBIC_WEIGHTS(double, own->weight[0][i], own->weight[1][i], own->weight[2][i],
                             own->weight[3][i], x[i] - floor(x[i]));
}

static inline bool is_outside(int64_t offset) { return offset < FY_OUTSIDE / 2; }

/* A NaN or an infinity must not show through a linear weight of 0. */
FY_SPECIALISED double weighed(double weight, double value, int taps) {
    return taps == 2 && weight == 0 ? 0 : weight * value;
}

typedef void (*line_mixer)(double *restrict sum, const int64_t *base, const fy_run_taps *own,
                           int taps, int count, const fy_resampling *r);

/* Interpolates along the last axis that has several taps. */
#define LINE_MIXER(T)                                                                              \
    FY_SPECIALISED void mix_taps_##T(double *restrict sum, const int64_t *base,                    \
                                     const fy_run_taps *own, int taps, int count,                  \
                                     const fy_resampling *r) {                                     \
        const fy_##T *src = (const fy_##T *)r->src;                                                \
        for (int i = 0; i < count; i++) {                                                          \
            double total = 0;                                                                      \
            for (int k = 0; k < taps; k++) {                                                       \
                const int64_t at = base[i] + own->offset[k][i];                                    \
                const double value = is_outside(at) ? r->value : (double)fy_read_##T(src[at]);     \
                total += weighed(own->weight[k][i], value, taps);                                  \
            }                                                                                      \
            sum[i] = total;                                                                        \
        }                                                                                          \
    }                                                                                              \
    static void mix_line_##T(double *restrict sum, const int64_t *base, const fy_run_taps *own,    \
                             int taps, int count, const fy_resampling *r) {                        \
        if (taps == 2)                                                                             \
            mix_taps_##T(sum, base, own, 2, count, r);                                             \
        else                                                                                       \
            mix_taps_##T(sum, base, own, 4, count, r);                                             \
    }
/* clang-format off */
#define EACH_REAL_TYPE(X)                                                                          \
    X(BOOL) X(I8) X(U8) X(I16) X(U16) X(I32) X(U32) X(I64) X(U64) X(F16) X(BF16) X(F32) X(F64)
EACH_REAL_TYPE(LINE_MIXER)
#define ENTRY(T) [FERRY_##T] = mix_line_##T,
static const line_mixer line_mixers[FY_DTYPE_END] = {EACH_REAL_TYPE(ENTRY)};
/* clang-format on */

/* Interpolates along the listed axes from `level` on, into that level's sum. */
static void mix(fy_run *run, int count, const fy_resampling *r, const int *axes, int levels,
                int level) {
    const fy_run_taps *own = &run->taps[axes[level]];
    const int taps = r->source[axes[level]].taps;
    double *restrict sum = run->sum[level];
    if (level + 1 == levels) {
        line_mixers[r->src_type](sum, run->base[level], own, taps, count, r);
        return;
    }
    for (int i = 0; i < count; i++) sum[i] = 0;
    for (int k = 0; k < taps; k++) {
        for (int i = 0; i < count; i++)
            run->base[level + 1][i] = run->base[level][i] + own->offset[k][i];
        mix(run, count, r, axes, levels, level + 1);
        for (int i = 0; i < count; i++)
            sum[i] += weighed(own->weight[k][i], run->sum[level + 1][i], taps);
    }
}

/* The nearest elements are copied, so that a 64-bit label keeps all its bits. */
FY_SPECIALISED void pick(char *picked, const fy_run *run, int count, const char *src,
                         int64_t size) {
    for (int i = 0; i < count; i++)
        memcpy(picked + i * size, src + (run->is_beyond[i] ? 0 : run->base[0][i]) * size,
               (size_t)size);
}

static void resample(fy_run *run, int count, const fy_resampling *r) {
    int axes[FERRY_MAX_RANK], levels = 0;
    memset(run->is_beyond, 0, sizeof run->is_beyond);
    memset(run->base[0], 0, sizeof run->base[0]);
    for (int a = 0; a < r->rank; a++) {
        switch (r->source[a].taps) {
        case 1: find_taps(run, count, r, a, 1); break;
        case 2: find_taps(run, count, r, a, 2); break;
        default: find_taps(run, count, r, a, 4);
        }
        if (r->source[a].taps > 1) axes[levels++] = a;
        for (int i = 0; i < count && r->source[a].taps == 1; i++)
            run->base[0][i] += run->taps[a].offset[0][i];
    }
    char *values = (char *)run->sum[0];
    switch (levels ? 0 : fy_size(r->src_type)) {
    case 0: mix(run, count, r, axes, levels, 0); break;
    case 1: pick(values, run, count, r->src, 1); break;
    case 2: pick(values, run, count, r->src, 2); break;
    case 4: pick(values, run, count, r->src, 4); break;
    default: pick(values, run, count, r->src, 8);
    }
    FY_THIS_BUILD(kernels).converters[r->dst_type][levels ? FERRY_F64 : r->src_type](
        (char *)run->result, values, count);
    if (!memchr(run->is_beyond, true, (size_t)count)) return;
    const fy_element constant = fy_element_of(r->value, r->dst_type);
    const int64_t size = fy_size(r->dst_type);
    for (int i = 0; i < count; i++)
        if (run->is_beyond[i])
            fy_copy_stepped((char *)run->result + i * size, 0, (const char *)&constant, 0, 1, size);
}

const fy_resample_loops FY_THIS_BUILD(resample_loops) = {resample};
