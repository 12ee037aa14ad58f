#include "commands.h"
#include "fail.h"
#include "frames.h"

static ferry_fft_options choose_axes(const request *r, const input *in, int frames_axis) {
    const int rank = in->info.shape.rank;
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
    const ferry_shape given = in->info.shape;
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

static ferry_shape spectrum_shape(const request *r, const input *in, int frames_axis,
                                  ferry_fft_options *options) {
    const ferry_shape given = in->info.shape;
    int64_t listed[FERRY_MAX_RANK] = {0};
    const int64_t *lengths = read_size(r, in, options, listed);
    ferry_shape read = given, shape;
    for (int a = 0; a < given.rank; a++) {
        if (given.dim[a] == 0) errx(EXIT_FAILED, "axis %d of %s is empty", a, in->name);
        if (given.dim[a] == UNKNOWN && a != frames_axis)
            errx(EXIT_FAILED, "frames from a pipe must lie on the slowest axis, which is %d", a);
        if (given.dim[a] == UNKNOWN) read.dim[a] = 1;
    }
    const int last = options->axes[options->naxes - 1];
    if (options->kind == FERRY_FFT_REAL_INVERSE && !lengths && given.dim[last] == 1)
        errx(EXIT_FAILED, "axis %d of %s has one value, so give --size", last, in->name);
    require(ferry_fft_shapes(&shape, &read, lengths, options));
    for (int i = 0; lengths && i < options->naxes; i++) {
        const int a = options->axes[i];
        if (read.dim[a] < given.dim[a])
            errx(EXIT_FAILED,
                 "--size gives axis %d the length %" PRId64 ", but it has %" PRId64
                 " in %s; the size can only pad",
                 a, lengths[i], given.dim[a], in->name);
    }
    require(io_check_size(FERRY_C128, shape, r->out));
    if (frames_axis >= 0) shape.dim[frames_axis] = given.dim[frames_axis];
    return shape;
}

static ferry_dtype spectrum_type(const request *r, const input *in) {
    const bool gives_real = r->is_real && r->is_inverse;
    if (r->is_real && !r->is_inverse && io_is_complex(in->info.dtype))
        errx(EXIT_FAILED, "--real needs real values, but %s is %s", in->name,
             ferry_dtype_name(in->info.dtype));
    const ferry_dtype precision = io_part_type(r->dtype ? r->dtype : in->info.dtype);
    if (r->dtype && ((precision != FERRY_F32 && precision != FERRY_F64) ||
                     (gives_real && io_is_complex(r->dtype))))
        errx(EXIT_USAGE, "--dtype is %s, but this transform gives %s", ferry_dtype_name(r->dtype),
             gives_real ? "float32 or float64" : "complex64 or complex128");
    if (gives_real) return precision == FERRY_F64 ? FERRY_F64 : FERRY_F32;
    return precision == FERRY_F64 ? FERRY_C128 : FERRY_C64;
}

typedef struct {
    ferry_view dst, src;
    const ferry_fft_options *options;
} transform;

static ferry_status run(void *user) {
    const transform *t = user;
    return ferry_fft(t->dst, t->src, t->options, NULL);
}

void fft_command(const request *r) {
    /* Other threads may still be using these while one exits. */
    static inflow from;
    static frames f;
    const bool is_inflow = r->frames_axis.rank && is_pipe(r->in);
    if (is_inflow)
        from = inflow_open(r);
    else
        from.in = input_open(r);
    input *in = &from.in;
    const int rank = in->info.shape.rank;
    const int axis =
        r->frames_axis.rank ? axis_from("--frames-axis", r->frames_axis.dim[0], rank) : -1;
    f = (frames){r, in, is_inflow ? &from : NULL, axis, .options = choose_axes(r, in, axis)};
    f.out = (ferry_array_info){.dtype = spectrum_type(r, in),
                               .shape = spectrum_shape(r, in, axis, &f.options),
                               .order = in->info.order};
    /* A spectrum's axes are not lengths. */
    for (int i = 0; i < f.options.naxes; i++) in->info.spacing[f.options.axes[i]] = 0;
    if (axis >= 0 && frames_go_through_pipe(&f)) {
        frames_stream(&f);
        return;
    }
    const int64_t usual_limit = result_usual_limit(FERRY_AUTO, USUAL_MEBIBYTES);
    result out = result_create(r, in, f.out.dtype, f.out.shape);
    f.out.order = out.info.order;
    transform t = {out.view, in->view, &f.options};
    result_work(r, &(block_work){run, &t, input_bytes(in),
                                 axis >= 0 ? frames_memory_limit(&f) : usual_limit});
    result_commit(&out);
}
