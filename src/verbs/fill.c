/* ferry_fill. */
#include "runtime/arguments.h"
#include "verbs/verbs.h"

ferry_status ferry_fill(ferry_view dst, double value, ferry_stream stream) {
    fy_name_call(__func__);
    FY_TRY(fy_check_destination(&dst));
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    fy_element element = fy_element_of(value, dst.dtype);
    fy_queue queue;
    FY_TRY(fy_begin_verb(&queue, &dst.place, 1, stream));
    return fy_end_verb(queue, fy_fill(queue, &dst, &element));
}
