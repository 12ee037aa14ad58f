#include "backend/cpu/resample_loops.h"

#include "backend/common/taps.h"
#include "backend/cpu/loops.h"
#include "backend/cpu/simd.h"
#include "view/convert.h"

/* Near a border, where each tap must be folded. */
FY_SPECIALISED void fold_taps(fy_run_taps *own, int point, double x, const fy_source_axis *axis,
                              ferry_mode mode, int taps) {
    const int64_t first = fy_first_tap(axis, mode, x, taps);
    for (int k = 0; k < taps; k++) {
        const int64_t position = fy_position_of(axis, mode, first + k);
        own->offset[k][point] = position < 0 ? FY_OUTSIDE : position * axis->stride;
    }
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

/* Adding this leaves a whole number below 2^51 in the low bits, which vectorises without
 * AVX-512. */
static const double rounder = 0x1.8p52;

/* Moves the points that need src to the front of the run's indices, and returns their number. */
static int keep_points_within_reach(fy_run *run, int count, const fy_resampling *r) {
    int64_t is_beyond[FY_RUN_POINTS] = {0}, within = 0;
    for (int a = 0; a < r->rank && (r->is_bounded || r->mode == FERRY_CONSTANT); a++) {
        const fy_source_axis *axis = &r->source[a];
        const double reach = r->is_bounded ? 0 : (double)axis->margin + 2;
        const double last = (double)(axis->length - 1) + reach;
        for (int i = 0; i < count; i++)
            is_beyond[i] |= !((run->x[a][i] >= -reach) & (run->x[a][i] <= last));
    }
    for (int i = 0; i < count; i++) within += !is_beyond[i];
    if (within == count) return count;
    for (int i = 0, kept = 0; i < count; kept += !is_beyond[i++]) {
        run->kept[kept] = (uint8_t)i;
        for (int a = 0; a < r->rank; a++) run->x[a][kept] = run->x[a][i];
    }
    return (int)within;
}

FY_SPECIALISED void find_taps(fy_run *run, int count, const fy_resampling *r, int a, int taps) {
    const fy_source_axis axis = r->source[a];
    fy_run_taps *restrict own = &run->taps[a];
    double *restrict x = run->x[a];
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
        fold_taps(own, i, x[i], &axis, r->mode, taps);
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
FY_SPECIALISED void pick(char *picked, const int64_t *offset, int count, const char *src,
                         int64_t size) {
    for (int i = 0; i < count; i++)
        memcpy(picked + i * size, src + (is_outside(offset[i]) ? 0 : offset[i]) * size,
               (size_t)size);
}

static void find_values(char *results, fy_run *run, int count, const fy_resampling *r) {
    int axes[FERRY_MAX_RANK] = {0}, levels = 0;
    int64_t *base = memset(run->base[0], 0, sizeof run->base[0]);
    for (int a = 0; a < r->rank; a++) {
        switch (r->source[a].taps) {
        case 1: find_taps(run, count, r, a, 1); break;
        case 2: find_taps(run, count, r, a, 2); break;
        default: find_taps(run, count, r, a, 4);
        }
        if (r->source[a].taps > 1) axes[levels++] = a;
        for (int i = 0; i < count && r->source[a].taps == 1; i++)
            base[i] += run->taps[a].offset[0][i];
    }
    char *values = (char *)run->sum[0];
    switch (levels ? 0 : fy_size(r->src_type)) {
    case 0: mix(run, count, r, axes, levels, 0); break;
    case 1: pick(values, base, count, r->src, 1); break;
    case 2: pick(values, base, count, r->src, 2); break;
    case 4: pick(values, base, count, r->src, 4); break;
    default: pick(values, base, count, r->src, 8);
    }
    FY_THIS_BUILD(kernels).converters[r->dst_type][levels ? FERRY_F64 : r->src_type](results,
                                                                                     values, count);
    const int64_t size = fy_size(r->dst_type);
    for (int i = 0; i < count && r->mode == FERRY_CONSTANT; i++)
        if (is_outside(base[i])) memcpy(results + i * size, &run->constant, (size_t)size);
}

FY_SPECIALISED void put_back(fy_run *run, int count, int within, int64_t size) {
    char *results = (char *)run->result;
    for (int i = 0; i < count; i++) memcpy(results + i * size, &run->constant, (size_t)size);
    for (int i = 0; i < within; i++)
        memcpy(results + run->kept[i] * size, (const char *)run->kept_result + i * size,
               (size_t)size);
}

static void resample(fy_run *run, int count, const fy_resampling *r) {
    for (int a = 0; a < r->rank; a++) find_indices(run->x[a], run, count, &r->source[a], r->rank);
    const int within = keep_points_within_reach(run, count, r);
    if (within > 0)
        find_values((char *)(within == count ? run->result : run->kept_result), run, within, r);
    switch (within == count ? 0 : fy_size(r->dst_type)) {
    case 0: break;
    case 1: put_back(run, count, within, 1); break;
    case 2: put_back(run, count, within, 2); break;
    case 4: put_back(run, count, within, 4); break;
    default: put_back(run, count, within, 8);
    }
}

const fy_resample_loops FY_THIS_BUILD(resample_loops) = {resample};
