/* ferry_fft: all plans and memory are in hand before the first sweep, so that a transform which is
 * refused has written nothing. */
#include "verbs/fft.h"

#include "blocks/job.h"
#include "plan/sweep_kernel.h"
#include "runtime/arguments.h"
#include "runtime/limit.h"
#include "system/shortage.h"
#include "verbs/verbs.h"

typedef struct {
    fy_fft_problem problem;
    fy_fft_plan plan;
    fy_workspace space;
    ferry_place processor;
    ferry_norm norm;
    fy_work_area work;
    bool is_block;   /* so its scratch is part of a plan that fits the limit */
    bool lacks_room; /* it has failed for want of scratch, and so written nothing */
} job;

static const fy_element zero;

static ferry_status pad_with_zeros(const job *j, const ferry_view *dst, const ferry_view *src) {
    return fy_pad(j->space.queue, dst, src, &(fy_border){.inside = src->shape});
}

static ferry_status prepare(job *j) {
    for (int i = 0; i < j->plan.steps; i++) {
        if (j->plan.step[i].uses_kernel) continue;
        fy_step_views views;
        fy_view_step(&views, &j->plan, &j->problem, i);
        int64_t bytes = 0;
        FY_TRY(FY_RECLAIMING(
            j->space.backend->prepare_transform(j->space.queue, &views.sweep, &bytes)));
        j->work.bytes = fy_max(j->work.bytes, bytes);
    }
    for (int array = 0; array < FY_FFT_ARRAYS; array++)
        if (j->plan.scratch_bytes[array])
            FY_TRY(fy_take_scratch(&j->space, j->plan.scratch_bytes[array], &j->plan.data[array]));
    return j->work.bytes ? fy_take_scratch(&j->space, j->work.bytes, &j->work.data) : FERRY_OK;
}

/* NumPy ignores the imaginary parts of the constant and Nyquist terms. cuFFT may not. */
static ferry_status make_ends_real(const job *j, ferry_view spectrum) {
    int64_t n = j->problem.size.dim[j->problem.halved];
    fy_narrow(&spectrum, j->problem.halved, 0, n % 2 ? 1 : 2, n / 2);
    spectrum.dtype = fy_part_type(spectrum.dtype);
    spectrum.data = (char *)spectrum.data + fy_size(spectrum.dtype);
    return fy_fill(j->space.queue, &spectrum, &zero);
}

static ferry_status run_kernel(const job *j, const fy_sweep *sweep) {
    fy_sweep_plan kernel;
    fy_plan_sweep(&kernel, sweep, j->plan.shared_bytes);
    return fy_gpu.sweep(j->space.queue, &kernel);
}

static ferry_status gather(const job *j, const fy_fft_step *step, const fy_step_views *views) {
    ferry_view given = views->whole[FY_SRC];
    if (step->scales_in_copy[FY_SRC]) {
        const fy_sweep scaling = fy_scaling_copy(views, &j->problem, FY_SRC, &given);
        FY_TRY(run_kernel(j, &scaling));
    }
    return pad_with_zeros(j, &views->swept[FY_SRC], &given);
}

static ferry_status scatter(const job *j, const fy_fft_step *step, const fy_step_views *views) {
    if (!step->scales_in_copy[FY_DST])
        return fy_copy(j->space.queue, &views->whole[FY_DST], &views->swept[FY_DST]);
    const fy_sweep scaling = fy_scaling_copy(views, &j->problem, FY_DST, &(ferry_view){0});
    return run_kernel(j, &scaling);
}

static ferry_status run_sweep(const job *j, const fy_fft_step *step, const fy_step_views *views) {
    const fy_queue queue = j->space.queue;
    if (step->uses_kernel) return run_kernel(j, &views->sweep);
    if (step->kind == FERRY_FFT_REAL_INVERSE && fy_is_gpu(queue.place))
        FY_TRY(make_ends_real(j, views->swept[FY_SRC]));
    return j->space.backend->transform(queue, &views->sweep, j->work);
}

static ferry_status run_steps(const job *j, const ferry_view *dst) {
    for (int i = 0; i < j->plan.steps; i++) {
        const fy_fft_step *step = &j->plan.step[i];
        fy_step_views views;
        fy_view_step(&views, &j->plan, &j->problem, i);
        if (step->gathers) FY_TRY(gather(j, step, &views));
        FY_TRY(run_sweep(j, step, &views));
        if (step->scatters) FY_TRY(scatter(j, step, &views));
    }
    if (!j->plan.scratch_bytes[FY_FFT_RESULT]) return FERRY_OK;
    ferry_view result = j->plan.result;
    result.data = j->plan.data[FY_FFT_RESULT];
    return fy_copy(j->space.queue, dst, &result);
}

/* Returns the part of dst that the steps write. Beyond the source, an axis that is not transformed
 * has only zeros. */
static ferry_view plan(job *j, const ferry_view *dst, const ferry_view *src) {
    ferry_view corner = *dst;
    for (int a = 0; a < dst->shape.rank; a++)
        if (!j->problem.is_transformed[a]) corner.shape.dim[a] = src->shape.dim[a];
    j->plan.steps = 0;
    if (fy_count(&src->shape) > 0)
        fy_plan_fft(&j->plan, &j->problem, &corner, src, j->processor,
                    fy_is_gpu(j->processor) ? fy_gpu.shared_bytes(j->processor) : 0);
    return corner;
}

static ferry_status check_limit(const job *j) {
    if (!fy_has_memory_limit()) return FERRY_OK;
    return fy_check_memory_limit(fy_most_fft_bytes(&j->plan, &j->problem), "the FFT's scratch");
}

static ferry_status transform(job *j, const ferry_view *dst, const ferry_view *src) {
    if (fy_count(&src->shape) == 0) return fy_fill(j->space.queue, dst, &zero);
    const ferry_view corner = plan(j, dst, src);
    if (j->plan.steps == 0) return pad_with_zeros(j, dst, src);
    ferry_status status = j->is_block ? FERRY_OK : check_limit(j);
    if (status == FERRY_OK) status = prepare(j);
    j->lacks_room = status == FERRY_NO_MEMORY;
    FY_TRY(status);
    FY_TRY(run_steps(j, &corner));
    return pad_with_zeros(j, dst, &corner);
}

static ferry_status define(job *j, const ferry_view *dst, const ferry_view *src,
                           const ferry_fft_options *options) {
    static const ferry_fft_options defaults;
    if (!options) options = &defaults;
    FY_TRY(fy_check_pair(dst, src));
    FY_TRY(fy_define_fft(&j->problem, dst, src, options));
    ferry_place place = options->place;
    if (place == FERRY_AUTO && fy_is_gpu(dst->place)) place = dst->place;
    if (place == FERRY_AUTO && fy_is_gpu(src->place)) place = src->place;
    FY_TRY(fy_resolve_place(&place));
    j->processor = fy_processor_of(place);
    j->work = (fy_work_area){NULL, 0};
    j->norm = options->norm;
    j->is_block = j->lacks_room = false;
    return FERRY_OK;
}

static ferry_status run(job *j, fy_queue queue, const ferry_view *dst, const ferry_view *src) {
    FY_TRY(fy_open_workspace(&j->space, queue, j->processor, (const ferry_view *[]){dst, src}, 2));
    return fy_close_workspace(&j->space, transform(j, dst, src));
}

ferry_status fy_fft(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                    const ferry_fft_options *options) {
    job j = {.processor = queue.place, .is_block = true};
    FY_TRY(fy_define_fft(&j.problem, dst, src, options));
    return run(&j, queue, dst, src);
}

int64_t fy_fft_scratch_bytes(ferry_place processor, const ferry_view *dst, const ferry_view *src,
                             const ferry_fft_options *options) {
    job j = {.processor = processor};
    if (fy_define_fft(&j.problem, dst, src, options) != FERRY_OK) return 0;
    plan(&j, dst, src);
    return fy_most_fft_bytes(&j.plan, &j.problem);
}

static fy_fft_request request_of(const job *j, const ferry_view *dst, const ferry_view *src) {
    return (fy_fft_request){dst,          src,
                            &j->problem,  j->norm,
                            j->processor, .is_needed = fy_is_stored(dst) || fy_is_stored(src)};
}

static ferry_status run_whole_or_in_blocks(job *j, fy_queue queue, const ferry_view *dst,
                                           const ferry_view *src, ferry_stream stream) {
    fy_fft_request request = request_of(j, dst, src);
    bool is_done = false;
    if (fy_prefers_blocks((const ferry_view *[]){dst, src}, 2, j->processor, stream))
        FY_TRY(fy_fft_in_blocks(&request, queue, &is_done));
    if (is_done) return FERRY_OK;
    const ferry_status status = run(j, queue, dst, src);
    request.is_needed = true;
    return j->lacks_room ? fy_fft_in_blocks(&request, queue, &is_done) : status;
}

ferry_status ferry_fft(ferry_view dst, ferry_view src, const ferry_fft_options *options,
                       ferry_stream stream) {
    fy_name_call(__func__);
    job j;
    FY_TRY(define(&j, &dst, &src, options));
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    fy_queue queue;
    FY_TRY(fy_begin_verb_in_primary(&queue, (ferry_place[]){j.processor, dst.place, src.place}, 3,
                                    stream));
    return fy_end_verb(queue, run_whole_or_in_blocks(&j, queue, &dst, &src, stream));
}

ferry_status ferry_explain_fft(ferry_view dst, ferry_view src, const ferry_fft_options *options,
                               char *text, size_t size) {
    fy_name_call(__func__);
    FY_TRY(fy_check_text(text, size));
    job j;
    FY_TRY(define(&j, &dst, &src, options));
    plan(&j, &dst, &src);
    fy_fft_request request = request_of(&j, &dst, &src);
    request.text = text;
    request.size = size;
    request.is_needed |= fy_most_fft_bytes(&j.plan, &j.problem) > fy_memory_limit();
    bool is_done = false;
    if (j.plan.steps > 0 &&
        (request.is_needed ||
         fy_prefers_blocks((const ferry_view *[]){&dst, &src}, 2, j.processor, NULL)))
        FY_TRY(fy_fft_in_blocks(&request, (fy_queue){FERRY_HOST, NULL}, &is_done));
    if (!is_done) fy_describe_fft(&j.plan, &j.problem, text, size);
    return FERRY_OK;
}
