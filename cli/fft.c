#include "commands.h"
#include "fail.h"
#include "frames.h"

static ferry_fft_options choose_axes(const request *r, const input *in, int frames_axis) {
    const int rank = in->form.shape.rank;
    ferry_fft_options options = {.kind = (r->is_real ? FERRY_FFT_REAL_FORWARD : FERRY_FFT_FORWARD) +
                                         r->is_inverse};
    for (int a = 0; a < rank && !r->axes.rank; a++)
        if (a != frames_axis) options.axes[options.naxes++] = a;
    for (int i = 0, seen = 0; i < r->axes.rank; i++) {
        int axis = options.axes[options.naxes++] = axis_from("--axes", r->axes.dim[i], rank);
        if (axis == frames_axis)
            errx(EXIT_FAILED, "axis %d is in both --axes and --frames-axis", axis);
        if (seen >> axis & 1) errx(EXIT_FAILED, "--axes has axis %d twice", axis);
        seen |= 1 << axis;
    }
    if (options.naxes == 0) errx(EXIT_FAILED, "%s has no axis to transform", in->name);
    return options;
}

/* --size has a length for each transformed axis, or for each axis. Null if it was not given. */
static const int64_t *read_size(const request *r, const input *in, const ferry_fft_options *options,
                                int64_t *lengths) {
    const ferry_shape given = in->form.shape;
    if (!r->size.rank) return NULL;
    if (r->size.rank == options->naxes) return r->size.dim;
    if (r->size.rank != given.rank)
        errx(EXIT_FAILED, "--size has %d lengths, but %s has %d axes to transform", r->size.rank,
             in->name, options->naxes);
    ferry_shape untouched = r->size;
    for (int i = 0; i < options->naxes; i++) {
        lengths[i] = r->size.dim[options->axes[i]];
        untouched.dim[options->axes[i]] = given.dim[options->axes[i]];
    }
    for (int a = 0; a < given.rank; a++)
        if (untouched.dim[a] != given.dim[a])
            errx(EXIT_FAILED, "--size changes axis %d, which is not transformed", a);
    return lengths;
}

static ferry_shape result_shape(const request *r, const input *in, ferry_fft_options *options) {
    const ferry_shape given = in->form.shape;
    int64_t listed[FERRY_MAX_RANK] = {0};
    const int64_t *lengths = read_size(r, in, options, listed);
    ferry_shape read = given, result;
    for (int a = 0; a < given.rank; a++) {
        if (given.dim[a] == 0) errx(EXIT_FAILED, "axis %d of %s is empty", a, in->name);
        if (given.dim[a] == UNKNOWN) read.dim[a] = 1;
    }
    const int last = options->axes[options->naxes - 1];
    if (options->kind == FERRY_FFT_REAL_INVERSE && !lengths && given.dim[last] == 1)
        errx(EXIT_FAILED, "axis %d of %s has one value, so give --size", last, in->name);
    require(ferry_fft_shapes(&result, &read, lengths, options));
    for (int i = 0; lengths && i < options->naxes; i++) {
        const int a = options->axes[i];
        if (read.dim[a] < given.dim[a])
            errx(EXIT_FAILED,
                 "--size gives axis %d the length %" PRId64 ", but it has %" PRId64
                 " in %s; the size can only pad",
                 a, lengths[i], given.dim[a], in->name);
    }
    const int slowest = slowest_axis(&in->form);
    if (has_unknown_length(&in->form)) result.dim[slowest] = UNKNOWN;
    return result;
}

static ferry_dtype result_type(const request *r, const input *in) {
    const bool gives_real = r->is_real && r->is_inverse;
    if (r->is_real && !r->is_inverse && is_complex(in->form.dtype))
        errx(EXIT_FAILED, "--real needs real values, but %s is %s", in->name,
             ferry_dtype_name(in->form.dtype));
    const ferry_dtype precision = part_type(r->dtype ? r->dtype : in->form.dtype);
    if (r->dtype && ((precision != FERRY_F32 && precision != FERRY_F64) ||
                     (gives_real && is_complex(r->dtype))))
        errx(EXIT_USAGE, "--dtype is %s, but this transform gives %s", ferry_dtype_name(r->dtype),
             gives_real ? "float32 or float64" : "complex64 or complex128");
    if (gives_real) return precision == FERRY_F64 ? FERRY_F64 : FERRY_F32;
    return precision == FERRY_F64 ? FERRY_C128 : FERRY_C64;
}

void fft_command(const request *r) {
    input in = input_open(&r->in);
    const int axis = r->frames_axis.rank
                         ? axis_from("--frames-axis", r->frames_axis.dim[0], in.form.shape.rank)
                         : -1;
    ferry_fft_options options = choose_axes(r, &in, axis);
    const ferry_view whole = axis < 0 ? input_map(&in) : (ferry_view){0};
    sink out = sink_plan(r, &in, result_type(r, &in), result_shape(r, &in, &options));
    if (axis >= 0) {
        stream_frames(&in, &out, axis, &options);
        return;
    }
    ferry_view result = ferry_alloc(out.form.dtype, out.form.shape, out.form.layout, FERRY_HOST);
    require(ferry_fft(result, input_native(&in, whole), &options, NULL));
    input_check_unchanged(&in);
    sink_write_whole(&out, result);
    ferry_free(&result);
}
