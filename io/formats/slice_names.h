/* The TIFF files of a folder or a pattern, sorted into stacks by their names. */
#pragma once

#include "types.h"

typedef struct {
    char **paths; /* those of one stack follow each other, in the order of their numbers */
    int64_t count;
    bool is_pattern;
    bool is_one_stack; /* whatever their names */
} slice_names;

/* Free them even if this fails. */
ferry_status slices_find(slice_names *names, const char *path);
void slices_free(slice_names *names);

/* The number of files in the stack that starts at `first`. */
int64_t slices_in_stack(const slice_names *names, int64_t first);

/* The stack's name, such as "proj_*.tif". */
void slices_name(char *name, size_t size, const char *path);

/* Fails where 1.5 and 1.25 might be either fractions or pairs of counts. */
ferry_status slices_check_points(char *const *paths, int64_t count);

/* Fails if a few numbers are missing from an even series. */
ferry_status slices_check_numbers(char *const *paths, int64_t count, const char *folder);
