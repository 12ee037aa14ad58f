/* What Octave's text and binary formats share. */
#pragma once

#include "mat.h"

typedef enum {
    OCTAVE_UNKNOWN,
    OCTAVE_SCALAR,
    OCTAVE_MATRIX,
    OCTAVE_RANGE,
    OCTAVE_DIAGONAL,
    OCTAVE_PERMUTATION,
    OCTAVE_SPARSE,
    OCTAVE_STRING,
    OCTAVE_CELL,
    OCTAVE_STRUCT,
    OCTAVE_STRUCT_ARRAY,
    OCTAVE_OBJECT,
    OCTAVE_HANDLE,
    OCTAVE_WRAPPER /* one matrix inside it, which stands for it */
} octave_kind;

typedef struct {
    octave_kind kind;
    ferry_dtype dtype;
} octave_type;

/* Takes a name such as "float complex matrix". */
octave_type octave_type_of(const char *name);

/* Where a variable stands, which gives it its name. */
typedef struct {
    const io_array *outer; /* null at the top */
    octave_kind kind;      /* the outer one's */
    int64_t element, count;
    const char *field; /* for the cell that holds one field of a struct array */
    bool is_listed;
    int depth;
} octave_place;

io_array octave_name(const octave_place *place, const char *own_name);

/* The place of an array's members, whose `element` is left to set. `own_name` must outlive it. */
octave_place octave_inside(const octave_place *place, const io_listing *listing,
                           const io_array *array, octave_kind kind, const char *own_name,
                           int64_t count);

/* Lists it, unless it is only a holder of others, or the listing does not want it. */
ferry_status octave_take(const octave_place *place, const io_listing *listing, io_array *array,
                         octave_kind kind);

/* A range is stored as its base, limit and step, and is read as a row of doubles. */
void octave_describe_range(io_array *array, const double range[3]);
ferry_status octave_open_range(io_file *file, const io_array *array, io_access *access);

/* Marks an array whose `where` holds a range. */
enum { OCTAVE_RANGE_OFFSET = -1 };
