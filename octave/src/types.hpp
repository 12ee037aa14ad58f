// Ferry's element types as Octave's classes.
#pragma once

#include <ferry/ferry.h>

#include "interpreter.hpp"

namespace gpu {

inline bool is_complex(ferry_dtype dtype) { return dtype >= FERRY_C64; }
inline bool is_float(ferry_dtype dtype) { return dtype >= FERRY_F32; }
inline bool is_integer(ferry_dtype dtype) { return dtype >= FERRY_I8 && dtype <= FERRY_U64; }
inline bool is_64_bit_integer(ferry_dtype dtype) {
    return dtype == FERRY_I64 || dtype == FERRY_U64;
}

inline bool is_unsigned(ferry_dtype dtype) {
    return dtype == FERRY_BOOL || dtype == FERRY_U8 || dtype == FERRY_U16 || dtype == FERRY_U32 ||
           dtype == FERRY_U64;
}

// A class is named by its real type.
inline ferry_dtype class_of(ferry_dtype dtype) {
    return is_complex(dtype) ? dtype - FERRY_C64 + FERRY_F32 : dtype;
}

inline ferry_dtype with_parts(ferry_dtype dtype, bool has_imaginary_part) {
    return has_imaginary_part ? class_of(dtype) - FERRY_F32 + FERRY_C64 : class_of(dtype);
}

inline const char *class_name_of(ferry_dtype dtype) {
    switch (class_of(dtype)) {
    case FERRY_BOOL: return "logical";
    case FERRY_F32: return "single";
    case FERRY_F64: return "double";
    default: return ferry_dtype_name(dtype);
    }
}

inline int64_t size_of(ferry_dtype dtype) { return static_cast<int64_t>(ferry_dtype_size(dtype)); }

// 0 for anything but a full numeric or logical host array.
inline ferry_dtype dtype_of(const octave_value &host) {
    static const ferry_dtype by_builtin_type[] = {
        FERRY_F64, FERRY_F32, FERRY_C128, FERRY_C64, FERRY_I8,  FERRY_I16, FERRY_I32,
        FERRY_I64, FERRY_U8,  FERRY_U16,  FERRY_U32, FERRY_U64, FERRY_BOOL};
    const builtin_type_t type = host.builtin_type();
    return type <= btyp_bool && !host.issparse() ? by_builtin_type[type] : 0;
}

// Calls `visit` with an empty Octave array of the type.
template <class Visit>
auto with_array_type(ferry_dtype dtype, Visit visit) {
    switch (dtype) {
    case FERRY_BOOL: return visit(boolNDArray());
    case FERRY_I8: return visit(int8NDArray());
    case FERRY_U8: return visit(uint8NDArray());
    case FERRY_I16: return visit(int16NDArray());
    case FERRY_U16: return visit(uint16NDArray());
    case FERRY_I32: return visit(int32NDArray());
    case FERRY_U32: return visit(uint32NDArray());
    case FERRY_I64: return visit(int64NDArray());
    case FERRY_U64: return visit(uint64NDArray());
    case FERRY_F32: return visit(FloatNDArray());
    case FERRY_C64: return visit(FloatComplexNDArray());
    case FERRY_C128: return visit(ComplexNDArray());
    default: return visit(NDArray());
    }
}

} // namespace gpu
