#pragma once

#include "pipes.h"

/* The transforms of the frames along an axis. `from` is null unless they come from a pipe. */
typedef struct {
    const request *request;
    const input *in;
    inflow *from;
    int axis;
    ferry_array_info out;
    ferry_fft_options options;
} frames;

/* A limit that lets whole frames stream in blocks, and is the same for any number of ranks. */
int64_t frames_memory_limit(const frames *f);

/* Whether a pipe at either end takes them one after another. */
bool frames_go_through_pipe(const frames *f);

/* Transforms them as they come, and writes OUT. */
void frames_stream(frames *f);
