/* The commands of ferry.internal.core. Input 0 is the command's name. Dimensions and subscripts
 * count from 0, and the M files have checked them. */
#pragma once

#include <ferry/mex.h>

typedef void command(const ferry_mex_call *call);

command describe_command, delete_command, gather_command, convert_command, zeros_command,
    read_command, write_command, permute_command, part_command, pad_command;
command fft_command, fftstack_command, interpolate_command;

static inline ferry_view array_input(const ferry_mex_call *call, int index) {
    return ferry_mex_input(call, index, 0, 0);
}

static inline ferry_view array_output(const ferry_mex_call *call, ferry_dtype dtype,
                                      ferry_shape shape, ferry_place place) {
    /* With no inputs to go by, it is a ferry.Array even if it is made from a gpuArray. */
    const ferry_mex_call outputs = {call->nlhs, call->plhs, 0, NULL};
    return ferry_mex_output_array(&outputs, 0, dtype, shape, place);
}

/* A vector of up to FERRY_MAX_RANK whole numbers. */
static inline ferry_shape numbers_input(const ferry_mex_call *call, int index) {
    const ferry_view given = ferry_mex_input(call, index, FERRY_F64, 1);
    if (given.shape.dim[0] > FERRY_MAX_RANK)
        ferry_mex_check(ferry_fail(FERRY_OUT_OF_RANGE, "a ferry.Array has at most 8 dimensions"));
    ferry_shape numbers = {(int32_t)given.shape.dim[0], {0}};
    ferry_mex_check(ferry_copy(
        ferry_wrap(numbers.dim, FERRY_I64, given.shape, FERRY_COL_MAJOR, FERRY_HOST), given, NULL));
    return numbers;
}

/* A type is passed as an array that has it. */
static inline ferry_dtype type_input(const ferry_mex_call *call, int index) {
    return array_input(call, index).dtype;
}

static inline ferry_view reshaped(ferry_view view, ferry_shape shape) {
    return ferry_reshape(view, shape, FERRY_COL_MAJOR);
}
