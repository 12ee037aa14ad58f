/* The header of NumPy's .npy files. */
#pragma once

#include "form.h"

#define NPY_MAGIC "\x93NUMPY"

/* Reads the header's dictionary. On failure it says what the file "has" or "holds" instead. */
bool npy_parse(const char *text, form *f, words *problem);

/* Every header that Ferry writes has this length, so that it can be written again in place. */
enum { NPY_HEADER_BYTES = 256 };
void npy_format(const form *f, char header[NPY_HEADER_BYTES]);
