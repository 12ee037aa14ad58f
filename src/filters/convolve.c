/* ferry_convolve. A complex kernel is two real ones. */
#include <stdlib.h>

#include "filters/convolution.h"
#include "runtime/arguments.h"
#include "runtime/scratch.h"
#include "verbs/compute.h"

typedef struct {
    fy_filter filter;
    fy_convolution part[2]; /* with the kernel's real part, and its imaginary one */
} convolver;

/* The block in which each part of the kernel writes an array of its own. */
static fy_filter_block block_of_part(const fy_filter_block *block, fy_arena *arena) {
    const ferry_view *dst = &block->view[FY_DST], *src = &block->view[FY_SRC];
    const bool is_double = fy_real_work_type(dst->dtype, src->dtype) == FERRY_F64;
    const ferry_dtype real = is_double ? FERRY_F64 : FERRY_F32;
    const ferry_dtype complex_type = is_double ? FERRY_C128 : FERRY_C64;
    const fy_order order = fy_memory_order(dst);
    fy_filter_block own = *block;
    own.view[FY_DST] =
        fy_next_array(arena, fy_is_complex(src->dtype) ? complex_type : real, dst->shape, &order);
    return own;
}

static int64_t scratch_bytes(const fy_filter *filter, const fy_filter_block *block) {
    const convolver *own = (const convolver *)filter;
    fy_arena arena = fy_counting_arena(filter->processor);
    int64_t most = 0;
    for (int i = 0; i < 2; i++) {
        const fy_filter_block part = block_of_part(block, &arena);
        most = fy_max(most, fy_filter_scratch_bytes(&own->part[i].windowed.filter, &part));
    }
    return arena.bytes + most;
}

static ferry_status join_parts(const convolver *own, fy_queue queue, const fy_filter_block *block,
                               fy_arena *arena) {
    ferry_operand sums[] = {{.name = "a"}, {.name = "b"}};
    for (int i = 0; i < 2; i++) {
        const fy_filter_block part = block_of_part(block, arena);
        FY_TRY(fy_apply_filter(&own->part[i].windowed.filter, queue, &part));
        sums[i].view = part.view[FY_DST];
    }
    return fy_compute(queue, &block->view[FY_DST], "a + b * 1j", sums, 2);
}

static ferry_status apply(const fy_filter *filter, fy_queue queue, const fy_filter_block *block) {
    fy_arena counted = fy_counting_arena(queue.place), arena = {.place = queue.place};
    block_of_part(block, &counted);
    FY_TRY(fy_allocate_scratch(queue, 2 * counted.bytes, &arena.memory));
    const ferry_status status = join_parts((const convolver *)filter, queue, block, &arena);
    fy_free_scratch(queue, arena.memory);
    return status;
}

typedef struct {
    fy_window_filter centred;
    const ferry_view *kernel;
    fy_host_kernel copy;
    ferry_method method;
    ferry_stream stream;
} request;

static ferry_status begin_and_run(convolver *own, request *r, fy_queue queue, bool may_transform) {
    const bool is_complex = fy_is_complex(r->kernel->dtype);
    ferry_view weights = fy_mirrored(r->copy.view);
    weights.dtype = FERRY_F64;
    for (int i = 0; i <= is_complex; i++) {
        own->part[i].windowed = r->centred;
        FY_TRY(fy_begin_convolution(&own->part[i], &weights,
                                    is_complex ? fy_part_type(r->kernel->dtype) : r->kernel->dtype,
                                    r->method, may_transform));
        weights.data = (double *)weights.data + is_complex;
    }
    fy_filter *filter = &own->part[0].windowed.filter;
    if (is_complex) {
        own->filter = *filter;
        filter = &own->filter;
        filter->takes_complex = true;
        filter->uploads_weights |= own->part[1].windowed.filter.uploads_weights;
        filter->scratch_bytes = scratch_bytes;
        filter->apply = apply;
    }
    const ferry_status status = fy_run_filter(filter, queue, r->stream);
    r->centred.filter.has_written = filter->has_written;
    return status;
}

static ferry_status run(request *r, fy_queue queue) {
    FY_TRY(fy_read_kernel(&r->copy, r->kernel, queue));
    /* An FFT that Ferry has chosen gives way to sums where its blocks do not fit. */
    for (bool may_transform = true;; may_transform = false) {
        convolver own = {.filter.dst = NULL};
        const ferry_status status =
            fy_end_convolutions(own.part, queue, begin_and_run(&own, r, queue, may_transform));
        const bool has_chosen_fft = own.part[0].method == FERRY_METHOD_FFT && !r->method;
        if (status != FERRY_NO_MEMORY || !has_chosen_fft || r->centred.filter.has_written)
            return status;
    }
}

ferry_status ferry_convolve(ferry_view dst, ferry_view src, ferry_view kernel,
                            const ferry_convolve_options *options, ferry_stream stream) {
    static const ferry_convolve_options defaults;
    fy_name_call(__func__);
    if (!options) options = &defaults;
    request r = {.kernel = &kernel, .method = options->method, .stream = stream};
    FY_TRY(fy_define_filter(&r.centred.filter, &dst, &src, options->mode, options->value,
                            options->place, options->reserved));
    FY_TRY(fy_check_kernel(&kernel, &src, "kernel"));
    FY_TRY(fy_check_same_shape(&dst, &src));
    if (fy_is_complex(kernel.dtype) && !fy_is_complex(dst.dtype))
        return FY_FAIL(FERRY_TYPE_MISMATCH,
                       "the kernel is complex and dst is %s, which would lose the imaginary part",
                       ferry_dtype_name(dst.dtype));
    if (options->method < FERRY_METHOD_AUTO || options->method > FERRY_METHOD_FFT)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "options.method %d is not a method", options->method);
    r.centred.window.taps = kernel.shape;
    FY_TRY(fy_centre_window(&r.centred.window, &r.centred.filter, options->origin, true));
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    fy_queue queue;
    FY_TRY(fy_begin_filter(&queue, &r.centred.filter, kernel.place, stream));
    const ferry_status status = run(&r, queue);
    free(r.copy.memory);
    return fy_end_verb(queue, status);
}
