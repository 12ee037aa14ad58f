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

/* NOLINTNEXTLINE(readability-function-size): it counts the expanded table */
fy_element fy_convert_element(fy_element element, ferry_dtype to, ferry_dtype from) {
    fy_element result = {{0}};
#define CASE(TO, FROM, wide)                                                                       \
    case FERRY_##TO *FY_DTYPE_END + FERRY_##FROM: {                                                \
        fy_##FROM given;                                                                           \
        memcpy(&given, &element, sizeof given);                                                    \
        const fy_##TO converted = FY_CONVERT(TO, FROM, wide, given);                               \
        memcpy(&result, &converted, sizeof converted);                                             \
        return result;                                                                             \
    }
    switch (to * FY_DTYPE_END + from) {
        FY_EACH_CONVERSION(CASE)
    default: return element;
    }
}

fy_element fy_element_of(double value, ferry_dtype dtype) {
    fy_element element = {{0}};
    memcpy(&element, &value, sizeof value);
    return fy_convert_element(element, dtype, FERRY_F64);
}
