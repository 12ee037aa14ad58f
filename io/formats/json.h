/* JSON as Python writes it, through Jansson. */
#pragma once

#include <jansson.h>

#include "text.h"
#include "types.h"

/* A value that is freed at the end of its scope. It may be null. */
#define JSON json_auto_t *

/* Python's NaN and Infinity, and integers of 19 digits or more, come as strings. Gives null for
 * damaged text, and the reason in `problem` unless that is null. */
json_t *json_parse_python(const char *text, size_t length, io_words *problem);

/* A member's string, or else `usual`. */
const char *json_text_of(const json_t *object, const char *key, const char *usual);

/* False unless it is a list of up to 8 integers from 0 up. */
bool json_to_shape(const json_t *list, ferry_shape *shape);

/* Takes the members "spacing" and "spacing_unit", as Ferry writes them. */
void json_read_spacing(const json_t *object, ferry_array_info *info);
