/* ferry_median. */
#include <stdlib.h>

#include "filters/windows.h"
#include "system/shortage.h"
#include "view/check.h"

static ferry_status define(fy_window_filter *own, const int64_t *size, const int64_t *origin) {
    const ferry_view *src = own->filter.src;
    FY_TRY(fy_check_same_shape(own->filter.dst, src));
    if (fy_is_complex(src->dtype))
        return FY_FAIL(FERRY_TYPE_MISMATCH, "src is %s, whose values have no order",
                       ferry_dtype_name(src->dtype));
    if (!size && src->shape.rank > 0) return FY_FAIL(FERRY_BAD_ARGUMENT, "size is null");
    own->window = (fy_window){.kind = FY_MEDIAN, .taps.rank = src->shape.rank};
    double taps = 1;
    for (int a = 0; a < src->shape.rank; a++) {
        if (size[a] < 1)
            return FY_FAIL(FERRY_BAD_ARGUMENT, "size[%d] is %" PRId64 "; it must be 1 or more", a,
                           size[a]);
        own->window.taps.dim[a] = size[a];
        taps *= (double)size[a];
    }
    if (taps > FY_MOST_TAPS)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "the window %s has more than the limit of 2^24 elements",
                       fy_shape_text(&own->window.taps).text);
    return fy_centre_window(&own->window, &own->filter, origin, false);
}

/* Sets `weights` for free(), even if it fails. */
static ferry_status read_footprint(double **weights, const uint8_t *footprint, int64_t taps) {
    *weights = fy_calloc((size_t)taps * sizeof **weights);
    if (!*weights) return FY_FAIL(FERRY_NO_MEMORY, "no memory for the footprint");
    bool is_empty = true;
    for (int64_t i = 0; i < taps; i++) {
        (*weights)[i] = footprint[i] != 0;
        is_empty &= !footprint[i];
    }
    return is_empty ? FY_FAIL(FERRY_BAD_ARGUMENT, "the footprint omits every element") : FERRY_OK;
}

static ferry_status run(fy_window_filter *own, ferry_stream stream) {
    if (fy_count(&own->filter.dst->shape) == 0) return FERRY_OK;
    fy_use_window(own);
    fy_queue queue;
    FY_TRY(fy_begin_filter(&queue, &own->filter, 0, stream));
    return fy_end_verb(queue, fy_run_filter(&own->filter, queue, stream));
}

ferry_status ferry_median(ferry_view dst, ferry_view src, const int64_t *size,
                          const ferry_median_options *options, ferry_stream stream) {
    static const ferry_median_options defaults;
    fy_name_call(__func__);
    if (!options) options = &defaults;
    fy_window_filter own = {.keeps_value = false};
    FY_TRY(fy_define_filter(&own.filter, &dst, &src, options->mode, options->value, options->place,
                            options->reserved));
    FY_TRY(define(&own, size, options->origin));
    double *weights = NULL;
    ferry_status status = FERRY_OK;
    if (options->footprint)
        status = read_footprint(&weights, options->footprint, fy_count(&own.window.taps));
    own.window.weights = weights;
    if (status == FERRY_OK) status = run(&own, stream);
    free(weights);
    return status;
}
