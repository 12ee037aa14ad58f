#include "blocks/copy.h"

#include "runtime/stores.h"
#include "transfer/fill.h"

/* A copy in memory reports its progress after this much, which takes under a second. Each cut
 * empties the ring, so shorter blocks would slow it. */
enum { REPORTED_BYTES = 1024 * FY_MIB };

static const fy_processors host = {1, {FERRY_HOST}};

static int64_t reported_elements(const ferry_view *dst) {
    return fy_reported_bytes(REPORTED_BYTES) / fy_size(dst->dtype);
}

bool fy_copies_in_blocks(const ferry_view *dst, const ferry_view *src, ferry_stream stream) {
    if (fy_is_stored(dst) || fy_is_stored(src)) return true;
    return !stream && fy_reports_progress() && !(fy_is_gpu(dst->place) && fy_is_gpu(src->place)) &&
           fy_count(&src->shape) > reported_elements(dst) && !fy_views_meet(dst, src);
}

/* Only a copy between two stores needs memory to hold its block. */
static void define_copy(fy_block_call *call, const ferry_view *dst, const ferry_view *src) {
    fy_block_job *job = fy_new_job(call, dst);
    job->view[job->arrays++] = *src;
    job->unbuffered = fy_is_stored(dst) && fy_is_stored(src) ? 1 : 3;
    if (!fy_is_stored(dst) && !fy_is_stored(src)) job->most_elements = reported_elements(dst);
}

ferry_status fy_copy_blocks(fy_block_call *call, const ferry_view *dst, const ferry_view *src,
                            double share) {
    if (fy_count(&dst->shape) == 0 || (fy_is_same_array(dst, src) && fy_views_meet(dst, src)))
        return FERRY_OK;
    define_copy(call, dst, src);
    return fy_run_job(call, share);
}

typedef struct {
    fy_block_call *call;
    double share_per_element;
} border_writer;

static ferry_status write_part(const ferry_view *part, const ferry_view *from,
                               const fy_element *value, void *context) {
    const border_writer *writer = context;
    const ferry_view repeated = {
        .data = (void *)value, .shape = part->shape, .dtype = part->dtype, .place = FERRY_HOST};
    return fy_copy_blocks(writer->call, part, from ? from : &repeated,
                          writer->share_per_element * (double)fy_count(&part->shape));
}

ferry_status fy_pad_blocks(fy_block_call *call, const ferry_view *dst, const ferry_view *src,
                           const fy_border *border, double share) {
    const int64_t inside = fy_count(&border->inside), all = fy_count(&dst->shape);
    border_writer writer = {call, share / (double)all};
    const ferry_view interior = fy_interior(dst, border);
    if (inside > 0) FY_TRY(write_part(&interior, src, NULL, &writer));
    if (inside == all) return FERRY_OK;
    if (fy_is_stored(dst)) return fy_walk_border(dst, border, write_part, &writer);
    return fy_write_border((fy_queue){FERRY_HOST, NULL}, dst, border);
}

ferry_status fy_pad_in_blocks(const ferry_view *dst, const ferry_view *src, const fy_border *border,
                              ferry_stream stream) {
    fy_queue queue;
    FY_TRY(fy_begin_verb_in_primary(&queue, (ferry_place[]){dst->place, src->place}, 2, stream));
    fy_block_call *call = NULL;
    FY_TRY(fy_begin_blocks(&call, queue, &host, fy_is_shared(dst)));
    return fy_end_verb(queue, fy_end_blocks(call, fy_pad_blocks(call, dst, src, border, 1)));
}

ferry_status fy_explain_copy_in_blocks(const ferry_view *dst, const ferry_view *src, char *text,
                                       size_t size) {
    fy_block_call *call = NULL;
    FY_TRY(fy_begin_blocks(&call, (fy_queue){FERRY_HOST, NULL}, &host, false));
    define_copy(call, dst, src);
    const ferry_status status = fy_plan_job(call);
    if (status == FERRY_OK) fy_describe_blocks(&call->plan, &call->memory, text, size);
    return fy_end_blocks(call, status);
}
