/* The command line. A list that was not given is empty, and anything else is 0. */
#pragma once

#include "format.h"

enum {
    INFO = 1,
    CONVERT = 2,
    FFT = 4,
    SHOW = 8,
    BENCH = 16,
    COMPUTE = 32,
    FILTER = 64,
    RESAMPLE = 128,
    DECONVOLVE = 256
};
enum { WRITERS = CONVERT | FFT | COMPUTE | FILTER | RESAMPLE | DECONVOLVE };

typedef struct {
    int count;
    double value[(FERRY_MAX_RANK + 1) * (FERRY_MAX_RANK + 1)];
} reals;

typedef struct {
    int command;
    const char *in, *out, *kernel, *formula, *slice, *unit;
    const char *operands[FERRY_MAX_OPERANDS]; /* each is NAME=FILE */
    int operand_count;
    ferry_open_options open; /* of IN */
    const io_format *format;
    ferry_shape permute, pad, size, axes, frames_axis, median, chunks;
    reals gaussian, zoom, rotate, matrix, spacing;
    ferry_mode pad_mode, mode;
    double fill;
    ferry_dtype dtype;
    ferry_layout order;
    ferry_filter filter;
    int32_t iterations;
    bool has_mode, is_real, is_inverse, in_decibels, is_alone, is_quiet;
} request;

/* Exits on a mistake, and after --help or --version. */
request parse_request(int argc, char **argv);
