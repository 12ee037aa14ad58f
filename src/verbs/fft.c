/* ferry_fft: moves the source into a dense array, runs the passes, and moves the result out.
 * A dry run comes first, which only plans and allocates, so that a transform which is refused has
 * written nothing. */
#include "runtime/arguments.h"
#include "system/shortage.h"
#include "verbs/verbs.h"

typedef struct {
    fy_fft_problem problem;
    fy_fft_plan plan;
    fy_workspace space;
    bool is_dry_run;
    fy_work_area work;
} job;

static const fy_element zero;

/* cuFFT wants real arrays aligned as complex ones are. */
static fy_needs pass_needs(const job *j, ferry_dtype dtype) {
    return (fy_needs){dtype, &j->plan.order, fy_size(j->problem.complex_type)};
}

static bool is_ready(const job *j, const ferry_view *view, ferry_dtype dtype) {
    return fy_is_usable(&j->space, view, pass_needs(j, dtype));
}

static ferry_status work_array(job *j, ferry_dtype dtype, ferry_shape shape, ferry_view *array) {
    return fy_stand_in(&j->space, shape, pass_needs(j, dtype), array);
}

static ferry_status load(const job *j, const ferry_view *array, const ferry_view *src) {
    if (j->is_dry_run) return FERRY_OK;
    return fy_pad(j->space.queue, array, src, &(fy_border){.inside = src->shape});
}

static ferry_status clear(const job *j, const ferry_view *array) {
    return j->is_dry_run ? FERRY_OK : fy_fill(j->space.queue, array, &zero);
}

static ferry_status run_groups(job *j, int first, int end, const ferry_shape *spectrum, char *out,
                               char *in) {
    for (int g = first; g < end; g++, in = out) {
        fy_fft_pass pass = fy_group_pass(&j->problem, &j->plan, g, spectrum);
        int64_t work_bytes = 0;
        FY_TRY(j->is_dry_run
                   ? FY_RECLAIMING(
                         j->space.backend->prepare_transform(j->space.queue, &pass, &work_bytes))
                   : j->space.backend->transform(j->space.queue, &pass, out, in, j->work));
        j->work.bytes = fy_max(j->work.bytes, work_bytes);
    }
    return FERRY_OK;
}

static ferry_shape input_shape(const job *j, const ferry_view *out) {
    ferry_shape shape = out->shape;
    int halved = j->problem.halved;
    if (halved >= 0) shape.dim[halved] = j->problem.size.dim[halved];
    return shape;
}

static ferry_dtype input_type(const job *j) {
    return j->problem.halved >= 0 ? fy_part_type(j->problem.complex_type) : j->problem.complex_type;
}

static bool can_read_directly(const job *j, const ferry_view *out, const ferry_view *src) {
    ferry_shape shape = input_shape(j, out);
    if (j->plan.groups == 0 || fy_count(&shape) != fy_count(&src->shape)) return false;
    /* cuFFT may overwrite the input of a strided real transform. */
    bool is_strided = fy_group_pass(&j->problem, &j->plan, 0, &out->shape).inner > 1;
    return is_ready(j, src, input_type(j)) && !(j->problem.halved >= 0 && is_strided);
}

/* Fills `out` with the first `groups` passes over the padded source. A real transform's input goes
 * to `*real`, which is allocated on first use. */
static ferry_status load_and_transform(job *j, const ferry_view *out, const ferry_view *src,
                                       int groups, char **real) {
    if (can_read_directly(j, out, src))
        return run_groups(j, 0, groups, &out->shape, out->data, src->data);
    ferry_view in = *out;
    if (j->problem.halved >= 0) {
        in = fy_stand_in_at(&j->space, *real, input_shape(j, out), pass_needs(j, input_type(j)));
        if (!*real) FY_TRY(work_array(j, in.dtype, in.shape, &in));
        *real = in.data;
    }
    FY_TRY(load(j, &in, src));
    return run_groups(j, 0, groups, &out->shape, out->data, in.data);
}

static ferry_view planes_of(ferry_view view, int axis, int64_t start, int64_t count) {
    fy_narrow(&view, axis, start, count, 1);
    return view;
}

static ferry_status transform_in_slabs(job *j, const ferry_view *spectrum, const ferry_view *src) {
    int axis = j->plan.order.axis[spectrum->shape.rank - 1];
    int64_t planes = src->shape.dim[axis], step = planes;
    ferry_view given = planes_of(*spectrum, axis, 0, planes);
    /* A transfer is quickest in one piece, and a source that needs no load has no slab to cache. */
    if (fy_processor_of(src->place) == j->space.queue.place && !can_read_directly(j, &given, src)) {
        int64_t most = fy_max(j->space.backend->slab_bytes / spectrum->stride[axis], 1);
        step = fy_ceil_div(planes, fy_ceil_div(planes, most));
    }
    char *real = NULL;
    for (int64_t start = 0; start < planes; start += step) {
        int64_t count = fy_min(step, planes - start);
        ferry_view out = planes_of(*spectrum, axis, start, count);
        ferry_view in = planes_of(*src, axis, start, count);
        FY_TRY(load_and_transform(j, &out, &in, j->plan.early, &real));
    }
    ferry_view padding = planes_of(*spectrum, axis, planes, spectrum->shape.dim[axis] - planes);
    FY_TRY(clear(j, &padding));
    return run_groups(j, j->plan.early, j->plan.groups, &spectrum->shape, spectrum->data,
                      spectrum->data);
}

static ferry_status transform_to_complex(job *j, const ferry_view *dst, const ferry_view *src,
                                         ferry_view *result) {
    bool is_in_place = dst->data == src->data && is_ready(j, src, dst->dtype) &&
                       fy_count(&src->shape) == fy_count(&dst->shape);
    *result = *dst;
    if (!is_ready(j, dst, dst->dtype) ||
        (!is_in_place && fy_ranges_meet(fy_view_range(dst), fy_view_range(src))))
        FY_TRY(work_array(j, dst->dtype, dst->shape, result));
    if (j->plan.early > 0) return transform_in_slabs(j, result, src);
    return load_and_transform(j, result, src, j->plan.groups, &(char *){NULL});
}

/* NumPy ignores the imaginary parts of the constant and Nyquist terms. cuFFT may not. */
static ferry_status make_ends_real(const job *j, ferry_view spectrum) {
    int64_t n = j->problem.size.dim[j->problem.halved];
    fy_narrow(&spectrum, j->problem.halved, 0, n % 2 ? 1 : 2, n / 2);
    spectrum.dtype = fy_part_type(spectrum.dtype);
    spectrum.data = (char *)spectrum.data + fy_size(spectrum.dtype);
    return clear(j, &spectrum);
}

static ferry_status transform_to_real(job *j, const ferry_view *dst, const ferry_view *src,
                                      ferry_view *result) {
    ferry_view spectrum;
    FY_TRY(work_array(j, j->problem.complex_type, j->problem.spectrum, &spectrum));
    *result = *dst;
    if (!is_ready(j, dst, dst->dtype)) FY_TRY(work_array(j, dst->dtype, dst->shape, result));
    FY_TRY(load(j, &spectrum, src));
    int last = j->plan.groups - 1;
    FY_TRY(run_groups(j, 0, last, &spectrum.shape, spectrum.data, spectrum.data));
    FY_TRY(make_ends_real(j, spectrum));
    return run_groups(j, last, last + 1, &spectrum.shape, result->data, spectrum.data);
}

static ferry_status transform(job *j, const ferry_view *dst, const ferry_view *src) {
    if (fy_count(&src->shape) == 0) return clear(j, dst);
    bool gives_real = j->problem.kind == FERRY_FFT_REAL_INVERSE;
    ferry_view result;
    FY_TRY((gives_real ? transform_to_real : transform_to_complex)(j, dst, src, &result));
    if (j->is_dry_run) return FERRY_OK;
    if (j->problem.factor != 1)
        FY_TRY(j->space.backend->scale(
            j->space.queue, result.data, fy_part_type(j->problem.complex_type),
            fy_count(&result.shape) * (gives_real ? 1 : 2), j->problem.factor));
    return fy_copy(j->space.queue, dst, &result);
}

static ferry_status dry_run_and_transform(job *j, const ferry_view *dst, const ferry_view *src) {
    j->is_dry_run = true;
    FY_TRY(transform(j, dst, src));
    if (j->work.bytes) FY_TRY(fy_take_scratch(&j->space, j->work.bytes, &j->work.data));
    j->is_dry_run = false;
    fy_rewind_workspace(&j->space);
    return transform(j, dst, src);
}

static ferry_status run(job *j, fy_queue queue, ferry_place place, const ferry_view *dst,
                        const ferry_view *src) {
    FY_TRY(fy_open_workspace(&j->space, queue, place, (const ferry_view *[]){dst, src}, 2));
    return fy_close_workspace(&j->space, dry_run_and_transform(j, dst, src));
}

ferry_status ferry_fft(ferry_view dst, ferry_view src, const ferry_fft_options *options,
                       ferry_stream stream) {
    static const ferry_fft_options defaults;
    fy_name_call(__func__);
    if (!options) options = &defaults;
    job j = {.is_dry_run = false};
    FY_TRY(fy_check_pair(&dst, &src));
    FY_TRY(fy_define_fft(&j.problem, &dst, &src, options));
    ferry_place place = options->place;
    if (place == FERRY_AUTO && fy_is_gpu(dst.place)) place = dst.place;
    if (place == FERRY_AUTO && fy_is_gpu(src.place)) place = src.place;
    FY_TRY(fy_resolve_place(&place));
    if (fy_count(&dst.shape) == 0) return FERRY_OK;

    place = fy_processor_of(place);
    FY_TRY(fy_backend_of(place)->can_transform());
    j.plan = fy_plan_fft(&j.problem, &dst);
    fy_queue queue;
    FY_TRY(
        fy_begin_verb_in_primary(&queue, (ferry_place[]){place, dst.place, src.place}, 3, stream));
    return fy_end_verb(queue, run(&j, queue, place, &dst, &src));
}
