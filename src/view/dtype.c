#include "view/dtype.h"

#include "view/convert.h"

size_t ferry_dtype_size(ferry_dtype dtype) {
    return fy_is_dtype(dtype) ? (size_t)fy_size(dtype) : 0;
}

const char *ferry_dtype_name(ferry_dtype dtype) {
    static const char *const names[FY_DTYPE_END] = {
        NULL,    "bool",   "int8",    "uint8",    "int16",   "uint16",  "int32",     "uint32",
        "int64", "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};
    return fy_is_dtype(dtype) ? names[dtype] : NULL;
}

ferry_dtype fy_raw_type(int64_t bytes) {
    switch (bytes) {
    case 1: return FERRY_U8;
    case 2: return FERRY_U16;
    case 4: return FERRY_U32;
    case 8: return FERRY_U64;
    default: return FERRY_C128;
    }
}

ferry_dtype fy_floating_type(ferry_dtype dtype) {
    if (dtype == FERRY_F32 || fy_is_complex(dtype)) return dtype;
    return fy_size(dtype) <= 2 ? FERRY_F32 : FERRY_F64;
}

fy_element fy_element_of(double value, ferry_dtype dtype) {
    fy_element element = {{0}};
#define CONVERT(to, from, wide)                                                                    \
    if (dtype == FERRY_##to) {                                                                     \
        const fy_##to converted = FY_CONVERT(to, from, wide, value);                               \
        memcpy(&element, &converted, sizeof converted);                                            \
    }
    FY_EACH_TARGET(CONVERT, F64, double)
    return element;
}
