/* MEX files for MATLAB and Octave. Include this in place of mex.h, and build with ferry.mex.
 *
 *     FERRY_MEX(call) {
 *         ferry_view in = ferry_mex_input(call, 0, FERRY_I16, 3);
 *         ferry_mex_check(ferry_copy(ferry_mex_output(call, 0, FERRY_F32, in.shape), in, NULL));
 *     }
 *
 * Each function here either succeeds or raises an error such as ferry:typeMismatch. Call them only
 * on the interpreter's thread, and not from a pipeline's stage. */
#ifndef FERRY_MEX_H
#define FERRY_MEX_H

#include <ferry/ferry.h>

#include "detail/kept.h"
#include "detail/mx.h"

/* The arguments of mexFunction. */
typedef struct ferry_mex_call {
    int nlhs;
    mxArray **plhs;
    int nrhs;
    const mxArray **prhs;
} ferry_mex_call;

/* Defines the MEX file's function; `call` names its ferry_mex_call *. The arrays, textures and
 * pipelines that the thread creates inside it are freed however it ends. */
#define FERRY_MEX(call)                                                                            \
    static void ferry_mex_body_(ferry_mex_call *);                                                 \
    static void ferry_mex_run_(void *argument) {                                                   \
        ferry_mex_body_((ferry_mex_call *)argument);                                               \
        ferry_release_(NULL);                                                                      \
        ferry_mex_check(ferry_take_fault_("FERRY_MEX", false));                                    \
    }                                                                                              \
    FERRY_MARKS_                                                                                   \
    ferry_mex_file_ ferry_this_file_;                                                              \
    void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[]) {                 \
        ferry_mex_call arguments = {nlhs, plhs, nrhs, prhs};                                       \
        ferry_run_scope_(ferry_mex_run_, &arguments);                                              \
    }                                                                                              \
    static void ferry_mex_body_(__attribute__((unused)) struct ferry_mex_call *const call)

/* Unless the status is FERRY_OK, raises it with ferry_error() as the message. For an error of your
 * own: ferry_mex_check(ferry_fail(FERRY_BAD_ARGUMENT, "why")). */
static inline void ferry_mex_check(ferry_status status) {
    if (status != FERRY_OK) FERRY_RAISE_(status, "%s", ferry_error());
}

static inline const mxArray *ferry_mex_argument_(const ferry_mex_call *call, int index) {
    if (index < 0 || index >= call->nrhs)
        FERRY_RAISE_(FERRY_BAD_ARGUMENT, "input %d is missing: the call has %d", index + 1,
                     call->nrhs);
    return call->prhs[index];
}

/* A read-only, dense, column-major view of an input, counted from 0. It may be a ferry.Array or
 * Octave's gpuArray, which stays where it is. Its class must be `dtype`, and its shape is given
 * `rank` axes by adding or dropping lengths of 1; zero accepts any class, or any rank. Rank 1 takes
 * a row or a column. Nothing is copied, except a real input where `dtype` is its complex twin.
 * Under FERRY_CHECKED, a write to it is undone and raises an error. */
static inline ferry_view ferry_mex_input(const ferry_mex_call *call, int index, ferry_dtype dtype,
                                         int rank) {
    ferry_view view = ferry_view_of_mx_(ferry_mex_argument_(call, index), index + 1);
#ifdef FERRY_CHECKED
    ferry_mex_check(ferry_watch_input_(view, index + 1));
#endif
    /* The interpreter drops imaginary parts that are all zero. */
    if (view.dtype != dtype && view.dtype == ferry_real_twin_(dtype)) {
        const ferry_view real = view;
        view = ferry_alloc(dtype, real.shape, FERRY_COL_MAJOR, real.place);
        ferry_mex_check(ferry_copy(view, real, NULL));
    }
    view = ferry_read_only(ferry_with_form_(view, dtype, rank, index + 1));
    ferry_mex_check(view.status);
    return view;
}

/* The same view, but writable, to update a ferry.Array in place. That class is a handle, so every
 * variable that names the array sees the change. Any other array is refused. */
static inline ferry_view ferry_mex_in_place(const ferry_mex_call *call, int index,
                                            ferry_dtype dtype, int rank) {
    const mxArray *array = ferry_mex_argument_(call, index);
    if (mxIsNumeric(array) || !mxIsClass(array, "ferry.Array"))
        FERRY_RAISE_(FERRY_READ_ONLY, "input %d must be a ferry.Array to be changed in place",
                     index + 1);
    const ferry_view view =
        ferry_with_form_(ferry_view_of_object_(array, index + 1), dtype, rank, index + 1);
    ferry_mex_check(view.status);
    return view;
}

/* An input that is one real number, of any class. */
static inline double ferry_mex_scalar(const ferry_mex_call *call, int index) {
    const ferry_view view = ferry_mex_input(call, index, 0, 0);
    if (view.shape.rank != 2 || view.shape.dim[0] != 1 || view.shape.dim[1] != 1 ||
        view.dtype != ferry_real_twin_(view.dtype))
        FERRY_RAISE_(FERRY_BAD_ARGUMENT, "input %d must be one real number", index + 1);
    double value = 0;
    ferry_mex_check(ferry_copy(
        ferry_wrap(&value, FERRY_F64, view.shape, FERRY_COL_MAJOR, FERRY_HOST), view, NULL));
    return value;
}

/* Creates an output, not initialised, and gives a dense, column-major view of it. An output that
 * the caller did not ask for is discarded. */
static inline ferry_view ferry_mex_output(const ferry_mex_call *call, int index, ferry_dtype dtype,
                                          ferry_shape shape) {
    ferry_check_output_(index, dtype, shape);
    mxArray *array = ferry_create_mx_(dtype, shape);
    if (index == 0 || index < call->nlhs) call->plhs[index] = array;
    return ferry_wrap(mxGetData(array), dtype, shape, FERRY_COL_MAJOR, FERRY_HOST);
}

/* The same, but the output is a ferry.Array in `place`. If an input is a gpuArray, it is one too,
 * provided that `place` is where gpuArrays lie. */
static inline ferry_view ferry_mex_output_array(const ferry_mex_call *call, int index,
                                                ferry_dtype dtype, ferry_shape shape,
                                                ferry_place place) {
    ferry_check_output_(index, dtype, shape);
    const ferry_view owner = ferry_alloc(dtype, shape, FERRY_COL_MAJOR, place);
    ferry_mex_check(owner.status);
    bool is_gpu_array = false;
    for (int i = 0; i < call->nrhs && !is_gpu_array; i++)
        is_gpu_array = ferry_is_gpu_array_(call->prhs[i]) &&
                       ferry_view_of_mx_(call->prhs[i], i + 1).place == owner.place;
    if (index == 0 || index < call->nlhs)
        call->plhs[index] = is_gpu_array
                                ? ferry_ask_gpu_array_("adopt view", ferry_handle_for_(owner))
                                : ferry_create_object_(owner);
    return ferry_select(owner, "...");
}

/* ferry_mex_keep(&x) holds a view, a texture or a pipeline from call to call, until it is freed or
 * the MEX file is cleared. Clearing also zeroes x if it is static. mexAtExit works as usual. */
#define ferry_mex_keep(pointer) FERRY_KEEP_(pointer)

#endif
