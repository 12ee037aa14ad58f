/* What each version of the .mat format needs of its own. Each function exits on failure. */
#pragma once

#include "mat.h"

/* The header of versions 5 and 7.3: text, the offset of the objects' innards, the version, and a
 * mark of the byte order. */
enum { MAT_TEXT_BYTES = 116, MAT_VERSION_OFFSET = 124, MAT_HEADER_BYTES = 128 };
enum { MAT_ORDER_MARK = 'M' << 8 | 'I', MAT_VERSION_5 = 0x0100, MAT_VERSION_7_3 = 0x0200 };

/* Version 5 is a list of elements, each with a tag of its type and length. */
enum { MAT_TAG_BYTES = 8 };
enum { MI_INT8 = 1, MI_INT32 = 5, MI_UINT32 = 6, MI_MATRIX = 14, MI_COMPRESSED = 15 };
enum { MAT_LOGICAL_FLAG = 0x200, MAT_COMPLEX_FLAG = 0x800 };

void mat5_find_variables(mat_file *file);

/* Refuses damage to the chosen variable that matio would read as zeros or as wrong values. */
void mat5_check(const mat_file *file);

/* Version 4's variables, and the values in versions 4 and 5, come through matio. False, with words
 * that follow the file's name, if it is not a sound file of version 4. */
bool mat4_find_variables(mat_file *file, words *problem);
ferry_view matio_read(const mat_file *file);

/* Version 7.3 is HDF5. */
void mat73_find_variables(mat_file *file);
void mat73_read_box(const mat_file *file, ferry_view box, const int64_t *origin);

/* Gives a new file, or an existing one, a variable with room for its values, and returns their
 * offset. They lie there densely, with complex parts interleaved. `name` is for messages. */
int64_t mat73_reserve(const char *path, const char *name, bool is_new, const char *variable,
                      const form *f);
