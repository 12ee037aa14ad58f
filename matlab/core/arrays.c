/* Making, moving and rearranging arrays. */
#include "commands.h"

static const char *class_name(ferry_dtype dtype) {
    static const char *const names[FERRY_C128 + 1] = {[FERRY_BOOL] = "logical",
                                                      [FERRY_F32] = "single",
                                                      [FERRY_F64] = "double",
                                                      [FERRY_C64] = "complex single",
                                                      [FERRY_C128] = "complex double"};
    return names[dtype] ? names[dtype] : ferry_dtype_name(dtype);
}

/* [size, class, place] = describe(array) */
void describe_command(const ferry_mex_call *call) {
    const ferry_view array = array_input(call, 1);
    const ferry_view size = ferry_mex_output(call, 0, FERRY_F64, FERRY_SHAPE(1, array.shape.rank));
    for (int a = 0; a < array.shape.rank; a++)
        ((double *)size.data)[a] = (double)array.shape.dim[a];
    char place[32] = "the CPU";
    if (array.place >= FERRY_GPU(0))
        snprintf(place, sizeof place, "GPU %d", array.place - FERRY_GPU(0));
    if (call->nlhs > 1) call->plhs[1] = mxCreateString(class_name(array.dtype));
    if (call->nlhs > 2) call->plhs[2] = mxCreateString(place);
}

/* delete(array). Its handle holds the bytes of the view that owns it, and may be stale. */
void delete_command(const ferry_mex_call *call) {
    const mxArray *handle = mxGetProperty(call->prhs[1], 0, "Handle");
    ferry_view owner;
    if (!handle || !mxIsUint8(handle) || mxGetNumberOfElements(handle) != sizeof owner) return;
    memcpy(&owner, mxGetData(handle), sizeof owner);
    ferry_free(&owner);
}

/* gather(array) */
void gather_command(const ferry_mex_call *call) {
    const ferry_view array = array_input(call, 1);
    ferry_mex_check(ferry_copy(ferry_mex_output(call, 0, array.dtype, array.shape), array, NULL));
}

static void give(const ferry_mex_call *call, ferry_view values, ferry_shape size) {
    ferry_mex_check(values.status);
    const ferry_view out = array_output(call, values.dtype, size, values.place);
    ferry_mex_check(ferry_copy(reshaped(out, values.shape), values, NULL));
}

/* convert(values, type) */
void convert_command(const ferry_mex_call *call) {
    const ferry_view values = array_input(call, 1);
    const ferry_place place = !mxIsNumeric(call->prhs[1]) && mxIsClass(call->prhs[1], "ferry.Array")
                                  ? values.place
                                  : FERRY_AUTO;
    ferry_mex_check(
        ferry_copy(array_output(call, type_input(call, 2), values.shape, place), values, NULL));
}

/* zeros(size, type) */
void zeros_command(const ferry_mex_call *call) {
    ferry_mex_check(ferry_fill(
        array_output(call, type_input(call, 2), numbers_input(call, 1), FERRY_AUTO), 0, NULL));
}

/* Inputs 2 to 5 are a size to see the array in, and each dimension's start, count and step. */
static ferry_view selection(const ferry_mex_call *call, ferry_view array) {
    const ferry_shape start = numbers_input(call, 3), count = numbers_input(call, 4),
                      step = numbers_input(call, 5);
    ferry_view view = reshaped(array, numbers_input(call, 2));
    for (int a = 0; a < start.rank; a++) {
        const int64_t stop = start.dim[a] + count.dim[a] * step.dim[a];
        const bool runs_out = stop < 0 || stop > view.shape.dim[a];
        view = ferry_slice(view, a, start.dim[a], runs_out ? FERRY_END : stop, step.dim[a]);
    }
    ferry_mex_check(view.status);
    return view;
}

/* read(array, selection..., size) */
void read_command(const ferry_mex_call *call) {
    give(call, selection(call, array_input(call, 1)), numbers_input(call, 6));
}

/* write(array, selection..., values), with one value or as many as are selected. */
void write_command(const ferry_mex_call *call) {
    const ferry_view values = array_input(call, 6);
    const ferry_view dst = selection(call, ferry_mex_in_place(call, 1, 0, 0));
    const bool is_scalar = values.shape.rank == 2 && values.shape.dim[0] * values.shape.dim[1] == 1;
    const ferry_view src = is_scalar ? ferry_broadcast(reshaped(values, FERRY_SHAPE()), dst.shape)
                                     : reshaped(values, dst.shape);
    ferry_mex_check(ferry_copy(dst, src, NULL));
}

/* permute(array, order) */
void permute_command(const ferry_mex_call *call) {
    const ferry_shape order = numbers_input(call, 2);
    int axes[FERRY_MAX_RANK] = {0};
    for (int a = 0; a < order.rank; a++) axes[a] = (int)order.dim[a];
    const ferry_view permuted = ferry_permute(ferry_mex_input(call, 1, 0, order.rank), axes);
    give(call, permuted, permuted.shape);
}

/* part(array, 0 or 1) */
void part_command(const ferry_mex_call *call) {
    const ferry_view array = array_input(call, 1);
    const int64_t count = ferry_byte_count(FERRY_U8, array.shape);
    const ferry_view pairs = ferry_parts(reshaped(array, FERRY_SHAPE(count)));
    give(call, ferry_index(pairs, 1, (int64_t)ferry_mex_scalar(call, 2)), array.shape);
}

/* pad(array, size, before, mode, value) */
void pad_command(const ferry_mex_call *call) {
    const ferry_shape size = numbers_input(call, 2), before = numbers_input(call, 3);
    const ferry_view array = ferry_mex_input(call, 1, 0, size.rank);
    const ferry_view out = array_output(call, array.dtype, size, array.place);
    ferry_pad_options options = {.mode = (ferry_mode)ferry_mex_scalar(call, 4)};
    memcpy(options.before, before.dim, sizeof options.before);
    ferry_mex_check(options.mode == FERRY_CONSTANT
                        ? ferry_pad_constant(out, array, before.dim, array_input(call, 5), NULL)
                        : ferry_pad(out, array, &options, NULL));
}
