#include "mat.h"

mat_type mat_type_of(ferry_dtype dtype) {
    static const mat_type types[FERRY_F64 + 1] = {
        [FERRY_BOOL] = {9, 2, "logical"}, [FERRY_I8] = {8, 1, "int8"},
        [FERRY_U8] = {9, 2, "uint8"},     [FERRY_I16] = {10, 3, "int16"},
        [FERRY_U16] = {11, 4, "uint16"},  [FERRY_I32] = {12, 5, "int32"},
        [FERRY_U32] = {13, 6, "uint32"},  [FERRY_I64] = {14, 12, "int64"},
        [FERRY_U64] = {15, 13, "uint64"}, [FERRY_F32] = {7, 7, "single"},
        [FERRY_F64] = {6, 9, "double"}};
    return types[io_part_type(dtype)];
}

const char *mat_class_kind(uint32_t class_number) {
    static const char *const kinds[] = {[MAT_CELL] = "a cell array",
                                        [MAT_STRUCT] = "a struct",
                                        [MAT_TEXT] = "text",
                                        [MAT_SPARSE] = "a sparse array",
                                        [MAT_HANDLE] = "a function handle"};
    return class_number <= MAT_HANDLE && kinds[class_number] ? kinds[class_number] : "an object";
}

void mat_describe(io_array *array, ferry_dtype class_type, ferry_shape shape, bool is_complex) {
    if (shape.rank > FERRY_MAX_RANK) {
        io_set_kind(array, "an array with more than 8 axes");
        array->may_be_numeric = true;
        return;
    }
    ferry_array_info *info = &array->info;
    *info->kind = '\0';
    info->shape = shape;
    info->order = FERRY_COL_MAJOR;
    info->dtype = class_type;
    if (is_complex && class_type != FERRY_BOOL)
        info->dtype = class_type == FERRY_F32 || io_size(class_type) <= 2 ? FERRY_C64 : FERRY_C128;
}

void mat_describe_damage(io_array *array) {
    io_set_kind(array, "a damaged variable");
    array->may_be_numeric = true;
}

io_array mat_member(const io_array *outer, int64_t element, int64_t count, const char *field) {
    io_array member = {.where = {outer->where[0], outer->where[1]}};
    IO_PRINT(member.info.name, "%s", outer->info.name);
    if (!field) IO_APPEND(member.info.name, "{%" PRId64 "}", element + 1);
    if (field && count > 1) IO_APPEND(member.info.name, "(%" PRId64 ")", element + 1);
    if (field) IO_APPEND(member.info.name, ".%s", field);
    return member;
}
