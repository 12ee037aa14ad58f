/* MATLAB's files, through matio. Each function exits on failure. */
#pragma once

#include "input.h"

void mat_list(const input *in);

/* With no name it takes the only numeric array. */
void mat_choose(input *in, const char *name);
ferry_view mat_read(input *in);
void mat_read_slab(input *in, ferry_view slab, int axis, int64_t start);

/* Version 7.3, for arrays that are too large for version 5. The slabs come in order. */
void mat_create_large(const char *path, const char *name);
void mat_append(const char *variable, ferry_view slab, int axis);
void mat_close_large(void);

/* MATLAB's numbers for a type's class and its storage, or zeros if it has no such type. */
typedef struct {
    uint32_t class_number, storage_number;
} mat_type;

static inline mat_type mat_type_of(ferry_dtype dtype) {
    static const mat_type types[FERRY_F64 + 1] = {
        [FERRY_BOOL] = {9, 2}, [FERRY_I8] = {8, 1},    [FERRY_U8] = {9, 2},
        [FERRY_I16] = {10, 3}, [FERRY_U16] = {11, 4},  [FERRY_I32] = {12, 5},
        [FERRY_U32] = {13, 6}, [FERRY_I64] = {14, 12}, [FERRY_U64] = {15, 13},
        [FERRY_F32] = {7, 7},  [FERRY_F64] = {6, 9}};
    return types[part_type(dtype)];
}

/* The real or imaginary parts of a complex view of any rank. */
static inline ferry_view plane_of(ferry_view view, int part) {
    view.dtype = part_type(view.dtype);
    if (view.data) view.data = (char *)view.data + (size_t)part * ferry_dtype_size(view.dtype);
    return view;
}
