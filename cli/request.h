/* The command line. A list that was not given has rank 0, and anything else is 0. */
#pragma once

#include "input.h"

enum { INFO = 1, CONVERT = 2, FFT = 4, SHOW = 8, BENCH = 16 };

typedef struct {
    int command;
    input_source in;
    const char *out, *slice;
    file_format format;
    ferry_shape permute, pad, size, axes, frames_axis;
    ferry_mode pad_mode;
    ferry_dtype dtype;
    ferry_layout order;
    bool is_real, is_inverse, in_decibels, is_alone, is_quiet;
} request;

/* Exits on a mistake, and after --help or --version. */
request parse_request(int argc, char **argv);

/* Checks an axis that the option gave, which may count from the end. */
int axis_from(const char *option, int64_t axis, int rank);

/* The input's array after --slice and --permute. */
ferry_view select_input(input *in, const request *r);
