/* FFTs and interpolation. */
#include "commands.h"

/* An FFT shorter than its input takes the input's start. */
static ferry_view cropped(ferry_view view, ferry_shape most) {
    for (int a = 0; a < most.rank; a++)
        if (view.shape.dim[a] > most.dim[a]) view = ferry_slice(view, a, 0, most.dim[a], 1);
    return view;
}

static ferry_dtype spectrum_type(ferry_dtype dtype) {
    return dtype == FERRY_F32 || dtype == FERRY_C64 ? FERRY_C64 : FERRY_C128;
}

static bool is_empty(ferry_shape shape) { return ferry_byte_count(FERRY_U8, shape) == 0; }

/* fft(array, size, dimensions, kind) */
void fft_command(const ferry_mex_call *call) {
    const ferry_shape size = numbers_input(call, 2), axes = numbers_input(call, 3);
    ferry_view array = ferry_mex_input(call, 1, 0, size.rank);
    ferry_fft_options options = {.kind = (ferry_fft_kind)ferry_mex_scalar(call, 4),
                                 .naxes = axes.rank};
    int64_t lengths[FERRY_MAX_RANK] = {0};
    for (int i = 0; i < axes.rank; i++) {
        options.axes[i] = (int32_t)axes.dim[i];
        lengths[i] = size.dim[axes.dim[i]];
    }
    ferry_dtype dtype = spectrum_type(array.dtype);
    if (options.kind == FERRY_FFT_REAL_INVERSE) dtype = dtype == FERRY_C64 ? FERRY_F32 : FERRY_F64;
    const ferry_view out = array_output(call, dtype, size, array.place);
    if (is_empty(size)) return;
    ferry_shape result;
    ferry_mex_check(ferry_fft_shapes(&result, &array.shape, lengths, &options));
    ferry_mex_check(ferry_fft(out, array, &options, NULL));
}

static ferry_status transform_frame(ferry_view dst, ferry_view src, ferry_stream stream,
                                    void *user) {
    return ferry_fft(dst, src, NULL, stream);
}

/* fftstack(stack, size) */
void fftstack_command(const ferry_mex_call *call) {
    const ferry_shape size = numbers_input(call, 2);
    const ferry_view stack = cropped(ferry_mex_input(call, 1, 0, size.rank), size);
    const ferry_view out = ferry_mex_output(call, 0, spectrum_type(stack.dtype), size);
    if (is_empty(size)) return;
    ferry_pipeline *pipeline = NULL;
    ferry_mex_check(ferry_pipeline_create(&pipeline, transform_frame, NULL, NULL));
    /* A stage's frames are row-major, so with the axes reversed nothing is transposed. */
    ferry_mex_check(
        ferry_pipeline_run(pipeline, ferry_permute(out, NULL), ferry_permute(stack, NULL), 0));
}

/* Subscripts become indices from 0, or NaN outside the array, by a look-up in NaN, 0, ..., n - 1.
 */
static void find_indices(ferry_view indices, ferry_view subscripts, int64_t n) {
    const ferry_view table =
        ferry_alloc(FERRY_F64, FERRY_SHAPE(n + 1), FERRY_COL_MAJOR, FERRY_HOST);
    ferry_mex_check(table.status);
    for (int64_t i = 0; i <= n; i++) ((double *)table.data)[i] = i ? (double)(i - 1) : mxGetNaN();
    const ferry_texture_options options = {
        FERRY_LINEAR_EXACT, FERRY_CONSTANT, mxGetNaN(), indices.place, {0}};
    ferry_texture texture;
    ferry_mex_check(ferry_texture_create(&texture, table, &options));
    ferry_mex_check(ferry_sample(
        indices, texture, ferry_select(ferry_broadcast(subscripts, indices.shape), "None"), NULL));
}

/* interpolate(array, its size, filter, outside value, result's size, type, subscripts...) */
void interpolate_command(const ferry_mex_call *call) {
    enum { FIRST_SUBSCRIPT = 7 };
    const ferry_view array = reshaped(array_input(call, 1), numbers_input(call, 2));
    const ferry_shape size = numbers_input(call, 5);
    const ferry_view out = array_output(call, type_input(call, 6), size, array.place);
    if (size.rank == FERRY_MAX_RANK)
        ferry_mex_check(ferry_fail(FERRY_OUT_OF_RANGE, "query points have at most 7 dimensions"));
    ferry_shape stacked = size;
    stacked.dim[stacked.rank++] = array.shape.rank;
    const ferry_view indices = ferry_alloc(FERRY_F64, stacked, FERRY_COL_MAJOR, array.place);
    ferry_mex_check(indices.status);
    for (int a = 0; a < array.shape.rank; a++)
        find_indices(ferry_index(indices, -1, a),
                     ferry_mex_input(call, FIRST_SUBSCRIPT + a, 0, size.rank), array.shape.dim[a]);

    const ferry_texture_options options = {(ferry_filter)ferry_mex_scalar(call, 3),
                                           FERRY_CONSTANT,
                                           ferry_mex_scalar(call, 4),
                                           array.place,
                                           {0}};
    ferry_texture texture;
    int last_first[FERRY_MAX_RANK] = {size.rank};
    for (int a = 0; a < size.rank; a++) last_first[a + 1] = a;
    ferry_mex_check(ferry_texture_create(&texture, array, &options));
    ferry_mex_check(ferry_sample(out, texture, ferry_permute(indices, last_first), NULL));
}
