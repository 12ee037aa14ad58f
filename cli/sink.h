/* The array that the command writes, in its file's format. Each function exits on failure. */
#pragma once

#include "mat_sink.h"
#include "request.h"

typedef struct {
    const request *request;
    file_format format;
    form form;
    mat_sink mat;
    int64_t start[2]; /* of the data, and of a .mat file's imaginary parts */
} sink;

/* Settles the format and the memory order, and writes nothing. */
sink sink_plan(const request *r, const input *in, ferry_dtype dtype, ferry_shape shape);

/* For an output that is not a .mat file: refuses to replace an input with other variables. */
void refuse_to_lose_variables(const request *r, const input *in);

/* Refuses an axis whose frames cannot be written one after another. */
void sink_check_frames(const sink *s, int axis);

void sink_open(sink *s);

/* The box is dense, in the sink's order. Only a file can be read back. */
void sink_write(sink *s, ferry_view box, const int64_t *origin);
void sink_read(sink *s, ferry_view box, const int64_t *origin);

/* An unknown length must have been filled in. */
void sink_close(sink *s);

void sink_write_whole(sink *s, ferry_view array);
