/* Between views and the interpreter's arrays. */
#ifndef FERRY_DETAIL_MX_H
#define FERRY_DETAIL_MX_H

#if __has_include(<mexproto.h>)
#define FERRY_IS_OCTAVE_
#ifndef MX_HAS_INTERLEAVED_COMPLEX
#define MX_HAS_INTERLEAVED_COMPLEX 1
#endif
#endif

#include <mex.h>
#include <stdio.h>
#include <string.h>

#include "exports.h"

#ifdef __cplusplus
#define FERRY_C_LINKAGE_ extern "C"
#else
#define FERRY_C_LINKAGE_ extern
#endif

/* Octave looks for these. Without the first it would quietly pass separate complex parts. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name */
#define FERRY_MARK_(name)                                                                          \
    FERRY_C_LINKAGE_ __attribute__((weak)) FERRY_API const int name;                               \
    const int name = 1;
/* NOLINTEND(bugprone-macro-parentheses) */
#if defined(FERRY_IS_OCTAVE_) && MX_HAS_INTERLEAVED_COMPLEX
#define FERRY_MARKS_                                                                               \
    FERRY_MARK_(__mx_has_interleaved_complex__) FERRY_MARK_(__octave_mex_soversion__)
#else
#define FERRY_MARKS_
#endif

static inline __attribute__((noreturn)) void ferry_raise_(ferry_status status,
                                                          const char *message) {
    static const char *const ids[] = {
        "ferry:failed",       "ferry:badArgument", "ferry:shapeMismatch", "ferry:typeMismatch",
        "ferry:outOfRange",   "ferry:readOnly",    "ferry:noMemory",      "ferry:noDevice",
        "ferry:deviceFailed", "ferry:unsupported", "ferry:ioFailed",      "ferry:cancelled"};
    ferry_release_(NULL); /* now, since MATLAB does not say how an error unwinds */
    mexErrMsgIdAndTxt(ids[status > 0 && status <= FERRY_CANCELLED ? status : 0], "%s", message);
    __builtin_trap();
}

#define FERRY_RAISE_(status, ...)                                                                  \
    do {                                                                                           \
        char ferry_message_[1024];                                                                 \
        snprintf(ferry_message_, sizeof ferry_message_, __VA_ARGS__);                              \
        ferry_raise_(status, ferry_message_);                                                      \
    } while (0)

typedef struct ferry_class_ {
    mxClassID id;
    const char *name;
} ferry_class_;

static inline ferry_class_ ferry_class_of_(ferry_dtype dtype) {
    static const ferry_class_ classes[] = {{mxUNKNOWN_CLASS, "an unknown type"},
                                           {mxLOGICAL_CLASS, "logical"},
                                           {mxINT8_CLASS, "int8"},
                                           {mxUINT8_CLASS, "uint8"},
                                           {mxINT16_CLASS, "int16"},
                                           {mxUINT16_CLASS, "uint16"},
                                           {mxINT32_CLASS, "int32"},
                                           {mxUINT32_CLASS, "uint32"},
                                           {mxINT64_CLASS, "int64"},
                                           {mxUINT64_CLASS, "uint64"},
                                           {mxUNKNOWN_CLASS, "float16"},
                                           {mxUNKNOWN_CLASS, "bfloat16"},
                                           {mxSINGLE_CLASS, "single"},
                                           {mxDOUBLE_CLASS, "double"},
                                           {mxSINGLE_CLASS, "complex single"},
                                           {mxDOUBLE_CLASS, "complex double"}};
    return classes[dtype > 0 && dtype <= FERRY_C128 ? dtype : 0];
}

static inline ferry_dtype ferry_real_twin_(ferry_dtype dtype) {
    if (dtype == FERRY_C64) return FERRY_F32;
    return dtype == FERRY_C128 ? (ferry_dtype)FERRY_F64 : dtype;
}

static inline void ferry_need_interleaved_(void) {
#if !MX_HAS_INTERLEAVED_COMPLEX
    ferry_raise_(FERRY_UNSUPPORTED,
                 "complex data needs a MEX file that is built with ferry.mex or -R2018a");
#endif
}

/* A ferry.Array's handle is the view that owns its memory. */
static inline ferry_view ferry_handle_of_(const mxArray *object) {
    const mxArray *handle = mxGetProperty(object, 0, "Handle");
    ferry_view view;
    memset(&view, 0, sizeof view);
    if (handle && mxIsUint8(handle) && mxGetNumberOfElements(handle) == sizeof view)
        memcpy(&view, mxGetData(handle), sizeof view);
    return view;
}

static inline ferry_view ferry_view_of_object_(const mxArray *object, int number) {
    ferry_view view = ferry_handle_of_(object);
    const bool is_wild = view.data && !view.private_ticket;
    view = ferry_select(view, "...");
    if (is_wild || view.status != FERRY_OK)
        FERRY_RAISE_(FERRY_BAD_ARGUMENT,
                     "input %d is a stale ferry.Array: it was deleted, or loaded from a file",
                     number);
    ferry_shape shape = view.shape;
    while (shape.rank < 2) shape.dim[shape.rank++] = 1;
    while (shape.rank > 2 && shape.dim[shape.rank - 1] == 1) shape.dim[--shape.rank] = 0;
    return ferry_reshape(view, shape, FERRY_COL_MAJOR);
}

/* Ferry's own, in Octave. There a range may have no class name. */
static inline bool ferry_is_gpu_array_(const mxArray *array) {
#ifdef FERRY_IS_OCTAVE_
    const char *name = mxGetClassName(array);
    return name && strcmp(name, "gpuArray") == 0;
#else
    return false;
#endif
}

static inline mxArray *ferry_ask_gpu_array_(const char *action, const mxArray *argument) {
    mxArray *arguments[] = {mxCreateString(action), (mxArray *)argument}, *answer = NULL;
    mexCallMATLAB(1, &answer, 2, arguments, "__gpuArray__");
    return answer;
}

static inline mxArray *ferry_handle_for_(ferry_view owner) {
    mxArray *handle = mxCreateNumericMatrix(1, sizeof owner, mxUINT8_CLASS, mxREAL);
    memcpy(mxGetData(handle), &owner, sizeof owner);
    return handle;
}

/* Hands the memory over to a new ferry.Array. */
static inline mxArray *ferry_create_object_(ferry_view owner) {
    const char *field = "ferryHandle";
    mxArray *argument = mxCreateStructMatrix(1, 1, 1, &field), *object = NULL;
    mxSetField(argument, 0, field, ferry_handle_for_(owner));
    mexCallMATLAB(1, &object, 1, &argument, "ferry.Array");
    ferry_hand_over_(owner.private_ticket, NULL, NULL);
    return object;
}

static inline ferry_dtype ferry_dtype_of_mx_(const mxArray *array, int number) {
    if (!mxIsNumeric(array) && !mxIsLogical(array))
        FERRY_RAISE_(FERRY_TYPE_MISMATCH, "input %d must be numeric or logical, but it is %s",
                     number, mxGetClassName(array));
    if (mxIsSparse(array))
        FERRY_RAISE_(FERRY_UNSUPPORTED, "input %d is sparse; make it full first", number);
    if (mxIsComplex(array)) ferry_need_interleaved_();
    for (ferry_dtype dtype = mxIsComplex(array) ? FERRY_C64 : FERRY_BOOL; dtype <= FERRY_C128;
         dtype++)
        if (ferry_class_of_(dtype).id == mxGetClassID(array)) return dtype;
    FERRY_RAISE_(FERRY_UNSUPPORTED, "input %d holds complex integers; cast it to single", number);
}

static inline ferry_view ferry_view_of_mx_(const mxArray *array, int number) {
    if (ferry_is_gpu_array_(array)) {
        ferry_view view;
        memcpy(&view, mxGetData(ferry_ask_gpu_array_("view", array)), sizeof view);
        return view;
    }
    if (!mxIsNumeric(array) && mxIsClass(array, "ferry.Array"))
        return ferry_view_of_object_(array, number);
    const ferry_dtype dtype = ferry_dtype_of_mx_(array, number);
    ferry_shape shape = {(int32_t)mxGetNumberOfDimensions(array), {0}};
    if (shape.rank > FERRY_MAX_RANK)
        FERRY_RAISE_(FERRY_OUT_OF_RANGE, "input %d has %d dimensions; the limit is %d", number,
                     shape.rank, FERRY_MAX_RANK);
    for (int a = 0; a < shape.rank; a++) shape.dim[a] = (int64_t)mxGetDimensions(array)[a];
    return ferry_wrap(mxGetData(array), dtype, shape, FERRY_COL_MAJOR, FERRY_HOST);
}

static inline ferry_view ferry_with_form_(ferry_view view, ferry_dtype dtype, int rank,
                                          int number) {
    if (dtype && view.dtype != dtype)
        FERRY_RAISE_(FERRY_TYPE_MISMATCH, "input %d must be %s, but it is %s", number,
                     ferry_class_of_(dtype).name, ferry_class_of_(view.dtype).name);
    ferry_shape shape = view.shape;
    if (rank < 0 || rank > FERRY_MAX_RANK)
        FERRY_RAISE_(FERRY_BAD_ARGUMENT, "ferry_mex_input: rank is %d; the limit is 0 to %d", rank,
                     FERRY_MAX_RANK);
    if (rank == 0 || rank == shape.rank) return view;
    if (rank == 1 && shape.rank == 2 && (shape.dim[0] <= 1 || shape.dim[1] <= 1))
        return ferry_reshape(view, FERRY_SHAPE(shape.dim[0] * shape.dim[1]), FERRY_COL_MAJOR);
    if (shape.rank > rank)
        FERRY_RAISE_(FERRY_SHAPE_MISMATCH, "input %d has %d dimensions, but may have only %d",
                     number, shape.rank, rank);
    while (shape.rank < rank) shape.dim[shape.rank++] = 1;
    return ferry_reshape(view, shape, FERRY_COL_MAJOR);
}

static inline void ferry_check_output_(int index, ferry_dtype dtype, ferry_shape shape) {
    if (index < 0)
        FERRY_RAISE_(FERRY_BAD_ARGUMENT, "an output's index is %d; the first is 0", index);
    if (ferry_byte_count(dtype, shape) < 0)
        FERRY_RAISE_(FERRY_BAD_ARGUMENT, "output %d: %s", index + 1, ferry_error());
    if (ferry_class_of_(dtype).id == mxUNKNOWN_CLASS)
        FERRY_RAISE_(FERRY_TYPE_MISMATCH,
                     "output %d is %s, which MATLAB and Octave have no class for", index + 1,
                     ferry_class_of_(dtype).name);
}

static inline mxArray *ferry_create_mx_(ferry_dtype dtype, ferry_shape shape) {
    mwSize dims[FERRY_MAX_RANK] = {1, 1};
    const size_t bytes = (size_t)ferry_byte_count(dtype, shape);
    for (int a = 0; a < shape.rank; a++) dims[a] = (mwSize)shape.dim[a];
    const mwSize rank = (mwSize)(shape.rank < 2 ? 2 : shape.rank);
    const mxClassID id = ferry_class_of_(dtype).id;
    const bool is_complex = dtype != ferry_real_twin_(dtype);
    if (!is_complex && dtype != FERRY_BOOL)
        return mxCreateUninitNumericArray(rank, dims, id, mxREAL);
    if (is_complex) ferry_need_interleaved_();
    /* Octave 7 would allocate half the bytes of a complex array, and logical ones are zeroed. */
    mxArray *array =
        is_complex ? mxCreateNumericMatrix(0, 0, id, mxCOMPLEX) : mxCreateLogicalMatrix(0, 0);
    if (bytes > 0) mxSetData(array, mxMalloc(bytes));
    mxSetDimensions(array, dims, rank);
    return array;
}

#endif
