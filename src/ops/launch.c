/* The library's share of FERRY_LAUNCH: its checks, and the words for what checked code records. */
#include <ferry/detail/exports.h>
#include <stdio.h>

#include "ops/queue.h"
#include "view/check.h"

static void name_launch(const char *kernel) {
    static _Thread_local char name[96];
    snprintf(name, sizeof name, "FERRY_LAUNCH(%.64s)", kernel ? kernel : "");
    fy_name_call(kernel ? name : "ferry_check_kernels");
}

/* The dtype that a C type's set of them is named after. */
static const char *types_name(uint32_t types) {
    if (types == (1U << FERRY_F16 | 1U << FERRY_BF16)) return "a 16-bit float";
    if (types != 1U << FERRY_BOOL) types &= ~(1U << FERRY_BOOL);
    return types ? ferry_dtype_name(__builtin_ctz(types)) : "a type that matches no dtype";
}

static ferry_status check_span(const ferry_argument_ *span, const char *name) {
    const ferry_view *view = span->view;
    if (!(span->types >> view->dtype & 1))
        return FY_FAIL(FERRY_TYPE_MISMATCH, "%s holds %s, but its span has the element type %s",
                       name, ferry_dtype_name(view->dtype), types_name(span->types));
    if (span->rank != view->shape.rank)
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "%s has shape %s, but its span has rank %d", name,
                       fy_shape_text(&view->shape).text, span->rank);
    if (span->is_written && (view->private_flags & FY_IS_READ_ONLY))
        return FY_FAIL(FERRY_READ_ONLY, "%s is read-only, but its span is not of const", name);
    return FERRY_OK;
}

static ferry_status check_view(const ferry_argument_ *argument, const char *name) {
    const ferry_view *view = argument->view;
    FY_TRY(fy_check_view(view, name));
    if (argument->rank > 0) FY_TRY(check_span(argument, name));
    int64_t count = fy_count(&view->shape), longest = 1;
    if (count == 0) return FERRY_OK;
    if (!fy_is_aligned(view))
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "%s has an address or a stride that is misaligned for %s; "
                       "copy it to memory from ferry_alloc",
                       name, ferry_dtype_name(view->dtype));
    for (int a = 0; a < view->shape.rank; a++) longest = fy_max(longest, view->shape.dim[a]);
    if (count / longest <= INT32_MAX) return FERRY_OK;
    return FY_FAIL(FERRY_UNSUPPORTED,
                   "%s %s is too large: without its longest axis, the limit is 2^31 - 1 elements",
                   name, fy_shape_text(&view->shape).text);
}

static ferry_status check_argument(const ferry_argument_ *argument, int number, ferry_place where) {
    char name[32] = "the view to cover";
    if (number > 0) snprintf(name, sizeof name, "argument %d", number);
    FY_TRY(argument->view ? check_view(argument, name) : fy_check_texture(argument->texture, name));
    ferry_place place = argument->view ? argument->view->place : argument->texture->place;
    if (fy_processor_of(place) == fy_processor_of(where)) return FERRY_OK;
    return FY_FAIL(FERRY_BAD_ARGUMENT,
                   "%s is a %s in %s, but the kernel runs on %s, where the view to cover is; "
                   "copy it there first",
                   name, argument->view ? "view" : "texture", fy_place_text(place).text,
                   fy_is_gpu(where) ? fy_place_text(where).text : "the CPU");
}

ferry_status ferry_begin_launch_(const char *kernel, const ferry_argument_ *arguments, int count,
                                 ferry_stream stream, bool has_gpu_code) {
    name_launch(kernel);
    ferry_place where = arguments[0].view->place;
    ferry_place places[2] = {where, where};
    for (int i = 0; i < count; i++) {
        if (arguments[i].view || arguments[i].texture)
            FY_TRY(check_argument(&arguments[i], i, where));
        if (arguments[i].view && arguments[i].view->place == FERRY_PINNED) places[1] = FERRY_PINNED;
    }
    if (fy_is_gpu(where) && !has_gpu_code)
        return FY_FAIL(FERRY_UNSUPPORTED,
                       "the view to cover is on %s, but nvcc did not compile this launch; "
                       "build the file with nvcc, or use a view on the host",
                       fy_place_text(where).text);
    fy_queue queue;
    FY_TRY(fy_begin_verb(&queue, places, 2, stream));
    if (queue.place == fy_processor_of(where)) return FERRY_OK;
    return FY_FAIL(FERRY_BAD_ARGUMENT, "the stream is of %s, but the view to cover is on %s",
                   fy_place_text(queue.place).text, fy_place_text(where).text);
}

static ferry_status report_index(const ferry_fault_ *fault) {
    const ferry_shape *index = &fault->index, *shape = &fault->shape;
    int axis = 0;
    while (index->dim[axis] >= 0 && index->dim[axis] < shape->dim[axis]) axis++;
    bool fits_another = false;
    for (int a = 0; a < shape->rank; a++)
        fits_another |= index->dim[axis] >= 0 && index->dim[axis] < shape->dim[a] &&
                        index->dim[a] < shape->dim[axis];
    return FY_FAIL(FERRY_OUT_OF_RANGE,
                   "%s: index %" PRId64 " is out of range on axis %d, which has length %" PRId64
                   " (element %s of shape %s)%s",
                   fault->site, index->dim[axis], axis, shape->dim[axis], fy_shape_text(index).text,
                   fy_shape_text(shape).text, fits_another ? "; are the axes swapped?" : "");
}

ferry_status ferry_report_fault_(const char *kernel, const ferry_fault_ *fault) {
    name_launch(kernel);
    if (fault->kind != 0 && !fy_is_dtype(fault->dtype))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s: the array is zeroed, freed or failed", fault->site);
    switch (fault->kind) {
    case FERRY_WRONG_TYPE_:
        return FY_FAIL(FERRY_TYPE_MISMATCH,
                       "%s: wrong element type: the array holds %s, but is accessed as %s",
                       fault->site, ferry_dtype_name(fault->dtype), types_name(fault->types));
    case FERRY_WRONG_RANK_:
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "%s: shape %s has rank %d, but it is indexed with %d",
                       fault->site, fy_shape_text(&fault->shape).text, fault->shape.rank,
                       fault->index.rank);
    case FERRY_WRONG_PLACE_:
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s: the array is in %s, but this code runs on %s",
                       fault->site, fy_place_text(fault->place).text,
                       fy_is_gpu(fault->place) ? "the CPU" : "a GPU");
    case FERRY_WRONG_INDEX_: return report_index(fault);
    default:
        if (fault->unfinished_loops == 0) return FERRY_OK;
        return FY_FAIL(FERRY_BAD_ARGUMENT, "a `return` or `goto` left FERRY_FOR_EACH, which skips "
                                           "other indices; use `continue`");
    }
}

ferry_status ferry_report_cuda_(const char *kernel, const char *error) {
    name_launch(kernel);
    return FY_FAIL(FERRY_DEVICE_FAILED, "CUDA reports: %s", error);
}
