#pragma once

#include "sink.h"

/* Transforms the frames along an axis, in bounded memory, and closes the sink. */
void stream_frames(input *in, sink *out, int axis, const ferry_fft_options *options);
