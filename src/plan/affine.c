#include "plan/affine.h"

#include <ferry/detail/fold.h>
#include <math.h>

#include "plan/stencil.h"

void fy_define_affine_map(fy_affine_map *map, const ferry_shape *source, const double *matrix,
                          const ferry_affine_options *options, ferry_dtype work) {
    *map = (fy_affine_map){.source = *source,
                           .mode = options->is_bounded ? FERRY_REFLECT : options->mode,
                           .is_bounded = options->is_bounded,
                           .spline_radius = options->is_prefiltered ? 0 : fy_spline_radius(work)};
    for (int a = 0; a < source->rank; a++) {
        bool is_whole = options->filter != FERRY_CUBIC || !options->is_prefiltered;
        for (int b = 0; b <= source->rank; b++, matrix++) {
            *(b < source->rank ? &map->row[a][b] : &map->shift[a]) = *matrix;
            is_whole &= *matrix == floor(*matrix);
        }
        map->taps[a] = is_whole || options->filter == FERRY_NEAREST ? 1
                       : options->filter == FERRY_CUBIC             ? 4
                                                                    : 2;
    }
}

/* How far the taps, and the elements that make a spline's coefficients, lie from floor(index). */
static int64_t reach_before(const fy_affine_map *map, int a) {
    return map->taps[a] == 4 ? 1 + map->spline_radius : 0;
}

static bool reads_whole_indices(const fy_affine_map *map, int a) {
    bool is_whole = map->shift[a] == floor(map->shift[a]);
    for (int b = 0; b < map->source.rank; b++) is_whole &= map->row[a][b] == floor(map->row[a][b]);
    return is_whole;
}

static int64_t reach_after(const fy_affine_map *map, int a) {
    return reach_before(map, a) + (map->taps[a] > 1 || !reads_whole_indices(map, a));
}

/* The kernels add in this order too, so rounding takes no index beyond those of the corners. */
static double extreme_index(const fy_affine_map *map, int a, const fy_region *block, bool is_high) {
    double index = map->shift[a];
    for (int b = 0; b < block->shape.rank; b++) {
        const int64_t last = (map->row[a][b] > 0) == is_high ? block->shape.dim[b] - 1 : 0;
        index += (double)(block->origin[b] + last) * map->row[a][b];
    }
    return floor(index);
}

/* A reflection that turns within the range takes it to an end of the array. */
static void fold_range(int64_t range[2], int64_t n, ferry_mode mode) {
    const int64_t period = mode == FERRY_REFLECT ? 2 * n - 2 : 2 * n, width = range[1] - range[0];
    const int64_t phase = ferry_fold_(range[0], period, FERRY_WRAP);
    const int64_t low = ferry_fold_(range[0], n, mode), high = ferry_fold_(range[1], n, mode);
    const bool meets_last = phase + width >= (phase < n ? n - 1 : period + n - 1);
    range[0] = phase + width >= period ? 0 : fy_min(low, high);
    range[1] = meets_last ? n - 1 : fy_max(low, high);
}

fy_region fy_mapped_region(const fy_affine_map *map, const fy_region *block) {
    const double far = 0x1p52;
    fy_region region = {.shape = map->source};
    for (int a = 0; a < region.shape.rank; a++) {
        const int64_t n = map->source.dim[a];
        const double low = extreme_index(map, a, block, false);
        const double high = extreme_index(map, a, block, true);
        if (n == 1 || !(low > -far && high < far)) continue;
        int64_t range[2] = {(int64_t)low - reach_before(map, a),
                            (int64_t)high + reach_after(map, a)};
        if (map->mode == FERRY_WRAP) {
            if (range[1] - range[0] + 1 >= n) continue;
            const int64_t periods = ferry_fold_(range[0], n, FERRY_WRAP) - range[0];
            range[0] += periods;
            range[1] += periods;
        } else if (map->is_bounded || map->mode == FERRY_CONSTANT || map->mode == FERRY_EDGE) {
            range[0] = fy_clamp(range[0], 0, n - 1);
            range[1] = fy_clamp(range[1], 0, n - 1);
        } else {
            fold_range(range, n, map->mode);
        }
        region.origin[a] = range[0];
        region.shape.dim[a] = range[1] - range[0] + 1;
    }
    return region;
}

ferry_shape fy_largest_mapped_shape(const fy_affine_map *map, const ferry_shape *block,
                                    const ferry_shape *space) {
    ferry_shape shape = map->source;
    for (int a = 0; a < shape.rank; a++) {
        double span = 0, size = fabs(map->shift[a]);
        for (int b = 0; b < shape.rank; b++) {
            span += fabs(map->row[a][b]) * (double)(block->dim[b] - 1);
            size += fabs(map->row[a][b]) * (double)space->dim[b];
        }
        const double rounding = reads_whole_indices(map, a) ? 0 : size * 0x1p-47;
        const double length =
            ceil(span + rounding) + (double)(reach_before(map, a) + 1 + reach_after(map, a));
        if (size < 0x1p51 && length < (double)shape.dim[a]) shape.dim[a] = (int64_t)length;
    }
    return shape;
}

void fy_define_resampling(fy_resampling *resampling, const fy_affine_map *map,
                          const ferry_view *dst, const int64_t *dst_first, const ferry_view *src,
                          const int64_t *src_first) {
    *resampling = (fy_resampling){.dst = dst->data,
                                  .src = src->data,
                                  .dst_type = dst->dtype,
                                  .src_type = src->dtype,
                                  .work = fy_real_work_type(dst->dtype, src->dtype),
                                  .rank = map->source.rank,
                                  .mode = map->mode,
                                  .is_bounded = map->is_bounded};
    for (int a = 0; a < resampling->rank; a++) {
        resampling->target[a] =
            (fy_target_axis){dst->shape.dim[a], dst_first[a], dst->stride[a] / fy_size(dst->dtype)};
        fy_source_axis *axis = &resampling->source[a];
        *axis = (fy_source_axis){
            .shift = map->shift[a],
            .length = map->source.dim[a],
            .margin = map->taps[a] == 4 ? fy_spline_margin(map->mode, map->spline_radius) : 0,
            .first = src_first[a],
            .stride = src->stride[a] / fy_size(src->dtype),
            .taps = map->taps[a]};
        for (int b = 0; b < resampling->rank; b++) axis->row[b] = map->row[a][b];
        const int64_t end = fy_min(axis->first + src->shape.dim[a], axis->length + axis->margin);
        axis->inner[0] = (double)(axis->first + (axis->taps == 4));
        axis->inner[1] = axis->taps == 1 ? nextafter((double)(end - 1), INFINITY)
                                         : (double)(end - 1 - (axis->taps == 4));
    }
}

fy_order fy_order_of_target(const fy_resampling *resampling) {
    ferry_view keys = {.shape.rank = resampling->rank};
    for (int a = 0; a < resampling->rank; a++) {
        const fy_target_axis *axis = &resampling->target[a];
        keys.shape.dim[a] = axis->length;
        keys.stride[a] =
            axis->length < FY_LEAST_ROW ? 2 * FY_MAX_BYTES - axis->length : axis->stride;
    }
    return fy_memory_order(&keys);
}
