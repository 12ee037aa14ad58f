/* NumPy's .npy files, and raw ones, which are the same without the header. */
#pragma once

#include "format.h"

/* The magic number, the version and the length of the text, which version 1 ends 2 bytes early. */
enum { NPY_PREFIX_BYTES = 12, NPY_MOST_HEADER_BYTES = 1 << 20 };

/* Every header that Ferry writes has this length, so that it can be written again in place. */
enum { NPY_HEADER_BYTES = 256 };

/* Gives where the header's text starts, and its length. */
ferry_status npy_parse_prefix(const unsigned char *prefix, const char *name, int64_t *start,
                              int64_t *bytes);

/* Reads the header's dictionary. On failure it says what the file "has" or "holds" instead. */
bool npy_parse(const char *text, ferry_array_info *info, io_words *problem);

void npy_format(const ferry_array_info *info, char header[NPY_HEADER_BYTES]);

/* Describes a source's array, or sets `problem` if that is not one that Ferry takes. */
ferry_status npy_read_header(io_source *source, io_array *array, io_words *problem);

/* Checks the bytes that follow a header or an offset, and finds a length of -1 from them. */
ferry_status npy_settle_size(ferry_array_info *info, bool is_raw, int64_t present, bool is_exact,
                             const char *name);

ferry_status npy_describe_raw(ferry_array_info *info, const ferry_open_options *raw,
                              const char *name);
