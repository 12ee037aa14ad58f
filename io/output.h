/* An array that is being written. */
#pragma once

#include "draft.h"
#include "file.h"
#include "mapping.h"

struct io_output {
    io_address address;
    char full_path[PATH_MAX]; /* the target, until a plan turns that to a node inside it */
    const io_format *format;
    ferry_array_info info; /* a format's plan may change its name, order and chunks */
    io_draft draft;
    bool holds_lock;        /* on the target */
    const char *inner_name; /* the end of the name, for groups that a Zarr draft holds */

    io_file *old;    /* the file that it replaces, if that has names */
    io_words others; /* the names of that file's other arrays */
    int old_arrays;
    bool keeps_old; /* as the format's plan decides */

    /* Of all the values, or of the first chunk, which the others follow in row-major order. */
    io_extent extent;
    io_access access;
    io_mapping mapping;
};

typedef struct {
    const char *shown_name; /* in messages, in place of the path; may be null */
    const io_team *team;    /* null for a file of this process's own */
    bool holds_lock;        /* from io_lock_target */
    const io_output **made; /* if not null, receives what lasts until the view is freed */
} io_create_extras;

ferry_view io_create(const char *path, ferry_dtype dtype, ferry_shape shape,
                     const ferry_create_options *options, const io_create_extras *extras);

/* Finds what the target holds besides the array that is written. */
ferry_status io_find_old_arrays(io_output *out);

/* Fails, and names the old file's other arrays. */
ferry_status io_refuse_to_lose(const io_output *out, const char *why);

/* For a plan: refuses a name, which the format has no place for. */
ferry_status io_refuse_name(const io_output *out);

/* For a plan: refuses the array's type, which `owner`, such as "NumPy", does not have. */
ferry_status io_refuse_type(const io_output *out, const char *owner);

/* Makes the draft end with the output's values, which lie densely from `offset` on. */
ferry_status io_reserve_values(io_output *out, int64_t offset);
