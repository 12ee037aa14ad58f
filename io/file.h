/* Opening a file, and choosing and opening one of its arrays. */
#pragma once

#include <limits.h>

#include "format.h"

/* A path, and the array that it names after a colon, if any. */
typedef struct {
    char path[PATH_MAX];
    const char *name;
} io_address;

/* `name` is one that was given apart from the text, or null. */
ferry_status io_parse_address(io_address *address, const char *text, const char *name);

/* `raw` may be null. With a descriptor other than -1, it takes that over, and the path is only its
 * name. Close the file even if this fails. */
ferry_status io_open_file(io_file **file, const char *path, int descriptor,
                          const ferry_open_options *raw);
void io_close_file(io_file *file);

/* With no name, it takes the only array or the one obvious volume. */
ferry_status io_choose(io_file *file, const char *name, io_array *array);

/* Takes over the file, even if it fails. */
ferry_view io_open_array(io_file *file, const io_array *array);

/* HDF5 and Zarr take a name with or without its first slash. */
bool io_is_same_name(const char *a, const char *b);

ferry_status io_check_reserved(const int64_t reserved[4]);
