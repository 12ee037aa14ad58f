/* ferry_copy and ferry_explain, which read the same plan. */
#include <stdio.h>

#include "blocks/copy.h"
#include "runtime/arguments.h"
#include "transfer/copy.h"

ferry_status ferry_copy(ferry_view dst, ferry_view src, ferry_stream stream) {
    fy_name_call(__func__);
    FY_TRY(fy_check_copy(&dst, &src));
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    if (fy_copies_in_blocks(&dst, &src, stream))
        return fy_pad_in_blocks(&dst, &src, &(fy_border){.inside = dst.shape}, stream);
    fy_queue queue;
    FY_TRY(fy_begin_verb(&queue, (ferry_place[]){dst.place, src.place}, 2, stream));
    return fy_end_verb(queue, fy_copy(queue, &dst, &src));
}

ferry_status ferry_explain(ferry_view dst, ferry_view src, char *text, size_t size) {
    fy_name_call(__func__);
    FY_TRY(fy_check_copy(&dst, &src));
    FY_TRY(fy_check_text(text, size));
    if (fy_count(&dst.shape) == 0) {
        snprintf(text, size, "nothing to do: the arrays are empty");
        return FERRY_OK;
    }
    if (fy_is_stored(&dst) || fy_is_stored(&src))
        return fy_explain_copy_in_blocks(&dst, &src, text, size);
    fy_copy_plan plan;
    fy_plan_copy_here(&plan, &dst, &src, dst.place);
    fy_describe_copy(&plan, text, size);
    return FERRY_OK;
}
