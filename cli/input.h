/* An array that the command reads. Each function exits on failure. */
#pragma once

#include <string.h>

#include "file.h"
#include "values.h"

typedef struct {
    const char *text; /* as it was given */
    const char *name; /* for messages */
    ferry_view view;  /* after any --slice and --permute, as are the info's shape and spacing */
    ferry_array_info info;
    bool has_names;
} input;

static inline bool is_standard(const char *name) { return strcmp(name, "-") == 0; }

static inline int64_t input_bytes(const input *in) {
    return io_bytes_of(in->view.dtype, in->view.shape);
}

/* For IN, which --var and the --raw options describe. Sets the name of the array, or null. */
io_file *input_open_file(const request *r, const char **array_name);

/* IN, after --slice and --permute. */
input input_open(const request *r);

/* Any other file, such as a kernel. */
input input_open_other(const char *text);

/* Puts axes of length 1 before its own, as NumPy does to line arrays up. */
ferry_view with_rank(ferry_view view, int rank);

/* Such as "(2, 3) int16, C order". `is_full` adds the chunks, the compression and the spacing. */
io_words array_words(const ferry_array_info *info, bool is_full);
