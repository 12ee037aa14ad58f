/* What the versions of MATLAB's format share. */
#pragma once

#include "format.h"

/* The header of versions 5 and 7.3: text, the offset of the objects' innards, the version, and a
 * mark of the byte order. */
enum { MAT_TEXT_BYTES = 116, MAT_VERSION_OFFSET = 124, MAT_HEADER_BYTES = 128 };
enum { MAT_ORDER_MARK = 'M' << 8 | 'I', MAT_VERSION_5 = 0x0100, MAT_VERSION_7_3 = 0x0200 };

/* Version 5 is a list of elements, each with a tag of its type and length. */
enum { MAT_TAG_BYTES = 8 };
enum { MI_INT8 = 1, MI_INT32 = 5, MI_UINT32 = 6, MI_MATRIX = 14, MI_COMPRESSED = 15 };
enum { MAT_LOGICAL_FLAG = 0x200, MAT_COMPLEX_FLAG = 0x800 };
enum {
    MAT_CELL = 1,
    MAT_STRUCT = 2,
    MAT_TEXT = 4,
    MAT_SPARSE = 5,
    MAT_HANDLE = 16,
    MAT_OPAQUE = 17
};

/* Structs and cells are followed this far down. */
enum { MAT_MOST_DEPTH = 24 };

/* MATLAB's numbers for a type's class and its storage, or zeros if it has no such type. */
typedef struct {
    uint32_t class_number, storage_number;
    const char *class_name;
} mat_type;

mat_type mat_type_of(ferry_dtype dtype);

/* Words for a class that is not numeric. */
const char *mat_class_kind(uint32_t class_number);

/* Makes it a dense array of a class's type. A complex integer becomes a complex real. */
void mat_describe(io_array *array, ferry_dtype class_type, ferry_shape shape, bool is_complex);

void mat_describe_damage(io_array *array);

bool mat_is_variable_name(const char *name);

/* The name of a cell's element or a struct's field, as MATLAB's own notation has it. `field` is
 * null for a cell. Elements count from 0 here, and `count` is all of them. */
io_array mat_member(const io_array *outer, int64_t element, int64_t count, const char *field);

/* Version 5's variables, and the element with no name that holds the innards of objects. Each has
 * its element's offset and bytes in `where`. */
ferry_status mat5_list_elements(io_file *file, const io_listing *listing);

/* Adds the output's variable to a new or a kept file of version 7.3. */
IO_OPTIONAL io_writer mat73_lay_out;
