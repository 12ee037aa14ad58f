/* The command line. A list that was not given has rank 0, and anything else is 0. */
#pragma once

#include "form.h"

enum { INFO = 1, CONVERT = 2, FFT = 4, SHOW = 8, BENCH = 16 };
typedef enum { NPY = 1, MAT, RAW } file_format;

typedef struct {
    int command;
    const char *in, *out, *variable, *slice;
    form raw;
    int64_t raw_offset;
    file_format format;
    ferry_shape permute, pad, size, axes, frames_axis;
    ferry_mode pad_mode;
    ferry_dtype dtype;
    ferry_layout order;
    bool is_real, is_inverse, in_decibels, is_alone, is_quiet;
} request;

/* Exits on a mistake, and after --help or --version. */
request parse_request(int argc, char **argv);
