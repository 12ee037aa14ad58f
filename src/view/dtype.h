/* Facts about element types. */
#pragma once

#include <ferry/ferry.h>
#include <stdbool.h>

enum { FY_DTYPE_END = FERRY_C128 + 1, FY_MAX_ELEMENT = 16 };

/* `dtype` must be valid. */
static inline int64_t fy_size(ferry_dtype dtype) {
    static const int8_t sizes[FY_DTYPE_END] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 8, 16};
    return sizes[dtype];
}

static inline bool fy_is_dtype(ferry_dtype dtype) { return dtype > 0 && dtype < FY_DTYPE_END; }
static inline bool fy_is_complex(ferry_dtype dtype) {
    return dtype == FERRY_C64 || dtype == FERRY_C128;
}

static inline bool fy_is_double(ferry_dtype dtype) {
    return dtype == FERRY_F64 || dtype == FERRY_C128;
}

static inline ferry_dtype fy_part_type(ferry_dtype complex_type) {
    return complex_type == FERRY_C64 ? FERRY_F32 : FERRY_F64;
}

/* The narrowest of F32, F64, C64 and C128 that holds the type's values, 64-bit integers aside. */
ferry_dtype fy_floating_type(ferry_dtype dtype);

/* A type that stands for `bytes` raw bytes in a copy that does not convert. */
ferry_dtype fy_raw_type(int64_t bytes);

/* One element of any type. */
typedef struct {
    uint64_t bits[2];
} fy_element;

/* Both convert as a copy would. Only a complex type can take a complex element. */
fy_element fy_convert_element(fy_element element, ferry_dtype to, ferry_dtype from);
fy_element fy_element_of(double value, ferry_dtype dtype);
