/* The values of options. Each function exits on a mistake. */
#pragma once

#include "request.h"

/* The position of `text` among names that ", " separates. The first gives -1 if it is not there. */
int find_word(const char *text, const char *names);
int choose_word(const char *option, const char *text, const char *names);

/* These take 1,2,3 and 1x2x3, and the brackets and spaces of a list that was pasted in. */
ferry_shape parse_list(const char *option, const char *text, int64_t least);
ferry_shape parse_one(const char *option, const char *text, int64_t least);
reals parse_reals(const char *option, const char *text, int most);

/* With a null `is_swapped`, it refuses the other byte order. */
ferry_dtype parse_type(const char *option, const char *text, int32_t *is_swapped);

reals whole_numbers_as_reals(ferry_shape list);

/* From a list with one number for each axis, or one for all. */
double for_axis(const char *option, const reals *list, int axis, int rank);

/* Checks an axis that the option gave, which may count from the end. */
int axis_from(const char *option, int64_t axis, int rank);

/* Replaces what a terminal would take for a command, and returns the text. */
char *printable(char *text);
