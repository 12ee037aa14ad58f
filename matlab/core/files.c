/* ferry.internal.files, which is apart from the core so that only its callers load HDF5. */
#include <ferry/io.h>

#include "commands.h"

static const char *text_input(const ferry_mex_call *call, int index) {
    const char *text = mxArrayToString(call->prhs[index]);
    if (!text || strlen(text) < mxGetNumberOfElements(call->prhs[index]))
        ferry_mex_check(
            ferry_fail(FERRY_BAD_ARGUMENT, "a path, a name or a unit must be one row of text"));
    return text;
}

/* [values, spacing, unit] = files(path, name) */
static void read_file(const ferry_mex_call *call) {
    ferry_array_info info;
    const ferry_view file = ferry_open(
        text_input(call, 0), &(ferry_open_options){.name = text_input(call, 1), .info = &info});
    ferry_mex_check(file.status);
    const ferry_dtype dtype =
        file.dtype == FERRY_F16 || file.dtype == FERRY_BF16 ? FERRY_F32 : file.dtype;
    ferry_mex_check(ferry_copy(ferry_mex_output(call, 0, dtype, file.shape), file, NULL));
    const ferry_view spacing =
        ferry_mex_output(call, 1, FERRY_F64, FERRY_SHAPE(1, file.shape.rank));
    for (int a = 0; a < file.shape.rank; a++) ((double *)spacing.data)[a] = info.spacing[a];
    if (call->nlhs > 2) call->plhs[2] = mxCreateString(info.unit);
}

/* files(path, name, values, spacing, unit), with a spacing for each dimension. */
static void write_file(const ferry_mex_call *call) {
    const ferry_view values = array_input(call, 2);
    ferry_create_options options = {
        .name = text_input(call, 1), .order = FERRY_COL_MAJOR, .unit = text_input(call, 4)};
    ferry_mex_check(
        ferry_copy(ferry_wrap(options.spacing, FERRY_F64, FERRY_SHAPE(values.shape.rank),
                              FERRY_COL_MAJOR, FERRY_HOST),
                   ferry_mex_input(call, 3, FERRY_F64, 1), NULL));
    ferry_view file = ferry_create(text_input(call, 0), values.dtype, values.shape, &options);
    ferry_mex_check(ferry_copy(file, values, NULL));
    ferry_mex_check(ferry_commit(&file));
}

FERRY_MEX(call) {
    if (call->nrhs != 2 && call->nrhs != 5)
        ferry_mex_check(
            ferry_fail(FERRY_BAD_ARGUMENT, "this function is private to the ferry package"));
    (call->nrhs == 2 ? read_file : write_file)(call);
}
