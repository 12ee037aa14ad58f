/* ferry_fill. */
#include "blocks/copy.h"
#include "runtime/arguments.h"
#include "verbs/verbs.h"

ferry_status fy_fill_verb(const ferry_view *dst, double value, ferry_stream stream) {
    fy_element element = fy_element_of(value, dst->dtype);
    if (fy_is_stored(dst)) {
        const ferry_view repeated = {
            .data = &element, .shape = dst->shape, .dtype = dst->dtype, .place = FERRY_HOST};
        return fy_pad_in_blocks(dst, &repeated, &(fy_border){.inside = dst->shape}, stream);
    }
    fy_queue queue;
    FY_TRY(fy_begin_verb(&queue, &dst->place, 1, stream));
    return fy_end_verb(queue, fy_fill(queue, dst, &element));
}

ferry_status ferry_fill(ferry_view dst, double value, ferry_stream stream) {
    fy_name_call(__func__);
    FY_TRY(fy_check_destination(&dst));
    return fy_count(&dst.shape) == 0 ? FERRY_OK : fy_fill_verb(&dst, value, stream);
}
