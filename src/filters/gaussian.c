/* ferry_gaussian: a separable window. */
#include <math.h>
#include <stdlib.h>

#include "filters/windows.h"
#include "plan/weights.h"
#include "system/shortage.h"
#include "view/check.h"

/* As in SciPy, a smaller sigma counts as 0. */
static const double least_sigma = 1e-15;

static ferry_status count_taps(int64_t *taps, double sigma, const ferry_gaussian_options *options,
                               int axis) {
    const int64_t size = options->size[axis];
    if (!(sigma >= 0) || isinf(sigma))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "sigma[%d] is %g; it must be finite, and 0 or more",
                       axis, sigma);
    if (options->order[axis] < 0 || options->order[axis] > FY_MOST_GAUSSIAN_ORDER)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "options.order[%d] is %d; the limit is 0 to %d", axis,
                       options->order[axis], FY_MOST_GAUSSIAN_ORDER);
    if (size < 0 || (size > 0 && size % 2 == 0))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "options.size[%d] is %" PRId64 "; it must be odd, or 0",
                       axis, size);
    const double truncate = options->truncate == 0 ? 4 : options->truncate;
    const double length = size ? (double)size : 2 * floor(truncate * sigma + 0.5) + 1;
    if (length > FY_MOST_TAPS)
        return FY_FAIL(FERRY_OUT_OF_RANGE,
                       "with sigma %g, the kernel has %.0f taps on axis %d; the limit is 2^24",
                       sigma, length, axis);
    *taps = sigma > least_sigma ? (int64_t)length : 1;
    return FERRY_OK;
}

static ferry_status define(fy_window_filter *own, const double *sigma,
                           const ferry_gaussian_options *options) {
    const int rank = own->filter.src->shape.rank;
    FY_TRY(fy_check_same_shape(own->filter.dst, own->filter.src));
    if (!sigma && rank > 0) return FY_FAIL(FERRY_BAD_ARGUMENT, "sigma is null");
    if (!(options->truncate >= 0) || isinf(options->truncate))
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "options.truncate is %g; it must be finite, and 0 or more",
                       options->truncate);
    own->window = (fy_window){.kind = FY_SEPARABLE, .taps.rank = rank};
    for (int a = 0; a < FERRY_MAX_RANK; a++) {
        FY_TRY(fy_check_unused_axis(&own->filter, "order", a, options->order[a]));
        FY_TRY(fy_check_unused_axis(&own->filter, "size", a, options->size[a]));
        if (a < rank) FY_TRY(count_taps(&own->window.taps.dim[a], sigma[a], options, a));
    }
    return fy_centre_window(&own->window, &own->filter, (int64_t[FERRY_MAX_RANK]){0}, true);
}

static ferry_status weigh_and_run(fy_window_filter *own, const double *sigma, const int32_t *order,
                                  fy_queue queue, ferry_stream stream) {
    const ferry_shape *taps = &own->window.taps;
    int64_t count = 1;
    for (int a = 0; a < taps->rank; a++) count += taps->dim[a];
    double *lines = fy_calloc((size_t)count * sizeof *lines), *line = lines;
    if (!lines) return FY_FAIL(FERRY_NO_MEMORY, "no memory for the kernel");
    for (int a = 0; a < taps->rank; line += taps->dim[a++]) {
        if (sigma[a] <= least_sigma || (taps->dim[a] == 1 && order[a] == 0)) continue;
        fy_write_gaussian(line, taps->dim[a], sigma[a], order[a]);
        own->window.line[a] = line;
    }
    fy_use_window(own);
    const ferry_status status = fy_run_filter(&own->filter, queue, stream);
    free(lines);
    return status;
}

ferry_status ferry_gaussian(ferry_view dst, ferry_view src, const double *sigma,
                            const ferry_gaussian_options *options, ferry_stream stream) {
    static const ferry_gaussian_options defaults;
    fy_name_call(__func__);
    if (!options) options = &defaults;
    fy_window_filter own = {.keeps_value = true};
    FY_TRY(fy_define_filter(&own.filter, &dst, &src, options->mode, options->value, options->place,
                            options->reserved));
    FY_TRY(define(&own, sigma, options));
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    fy_queue queue;
    FY_TRY(fy_begin_filter(&queue, &own.filter, 0, stream));
    return fy_end_verb(queue, weigh_and_run(&own, sigma, options->order, queue, stream));
}
