/* MATLAB's files. Each function exits on failure. */
#pragma once

#include "input.h"

typedef enum { MAT_4, MAT_5, MAT_7_3 } mat_version;

typedef struct {
    char name[256];        /* empty for the element that holds the innards of objects */
    const char *kind;      /* such as "a struct"; null for a dense numeric array that Ferry takes */
    bool is_numeric;       /* even if it has too many axes */
    struct form form;      /* of such an array */
    ferry_dtype stored;    /* its class's type, which is a part's for a complex array */
    int64_t offset, bytes; /* of its element, in version 5 */
} mat_variable;

/* Every variable of a file, whatever its class, in the order that its library counts them. */
typedef struct mat_file {
    const char *name;
    int descriptor;
    mat_version version;
    bool is_swapped;
    int count, chosen;
    mat_variable *variables;
    ferry_view whole; /* the chosen one's values, once they have been read */
} mat_file;

/* False for a file with no header, which may still be of version 4. */
bool mat_has_header(int descriptor);
mat_file *mat_open(const char *name, int descriptor);

/* For the readers of each version: a new last variable, of no known kind. */
mat_variable *mat_add_variable(mat_file *file, const char *name, size_t length);

/* Makes it a dense array. `stored` is 0 for a class that is not numeric. */
void mat_describe_array(mat_variable *variable, ferry_dtype stored, ferry_shape shape,
                        bool has_imaginary_parts, bool is_logical);

/* The names of all variables but one, with commas between. */
words mat_names_except(const mat_file *file, const char *name);

void mat_list(const input *in);

/* With no name it takes the only numeric array. */
void mat_choose(input *in, const char *name);
ferry_view mat_read(input *in);

/* Only from version 7.3. Earlier ones are read whole. */
void mat_read_box(input *in, ferry_view box, const int64_t *origin);

/* MATLAB's numbers for a type's class and its storage, or zeros if it has no such type. */
typedef struct {
    uint32_t class_number, storage_number;
    const char *class_name;
} mat_type;

static inline mat_type mat_type_of(ferry_dtype dtype) {
    static const mat_type types[FERRY_F64 + 1] = {
        [FERRY_BOOL] = {9, 2, "logical"}, [FERRY_I8] = {8, 1, "int8"},
        [FERRY_U8] = {9, 2, "uint8"},     [FERRY_I16] = {10, 3, "int16"},
        [FERRY_U16] = {11, 4, "uint16"},  [FERRY_I32] = {12, 5, "int32"},
        [FERRY_U32] = {13, 6, "uint32"},  [FERRY_I64] = {14, 12, "int64"},
        [FERRY_U64] = {15, 13, "uint64"}, [FERRY_F32] = {7, 7, "single"},
        [FERRY_F64] = {6, 9, "double"}};
    return types[part_type(dtype)];
}

/* The type of a numeric class, or 0; and words for any other class. */
ferry_dtype mat_class_type(uint32_t class_number);
const char *mat_class_kind(uint32_t class_number);

/* The real or imaginary parts of a complex view of any rank. */
static inline ferry_view plane_of(ferry_view view, int part) {
    view.dtype = part_type(view.dtype);
    if (view.data) view.data = (char *)view.data + (size_t)part * ferry_dtype_size(view.dtype);
    return view;
}
