/* IN and OUT as the library's stores. Their callbacks exit on failure. */
#pragma once

#include "sink.h"

/* For an input that can seek. */
ferry_view input_store(input *in);

/* For a sink that is open. An unknown length becomes the longest that an array can have. A pipe
 * takes only whole frames of the slowest axis, in order. */
ferry_view sink_store(sink *s);
