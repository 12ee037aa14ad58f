// NumPy's rules for which conversions a copy allows.
#pragma once

#include <algorithm>
#include <cstring>

#include "status.hpp"

// NumPy's kinds b, u, i, f and c, in its order for same_kind.
enum class Kind { boolean, unsigned_integer, signed_integer, floating, complex };

inline Kind kind_of(ferry_dtype dtype) {
    if (dtype == FERRY_BOOL) return Kind::boolean;
    if (dtype <= FERRY_U64)
        return (dtype - FERRY_I8) % 2 ? Kind::unsigned_integer : Kind::signed_integer;
    return dtype <= FERRY_F64 ? Kind::floating : Kind::complex;
}

inline bool is_integer(ferry_dtype dtype) { return dtype >= FERRY_I8 && dtype <= FERRY_U64; }

inline bool is_safe_cast(ferry_dtype from, ferry_dtype to) {
    auto part_size = [](ferry_dtype dtype) {
        return ferry_dtype_size(dtype) / (kind_of(dtype) == Kind::complex ? 2 : 1);
    };
    if (from == to || from == FERRY_BOOL) return true;
    if (kind_of(from) > kind_of(to)) return false;
    // NumPy counts 64-bit integers as safe in doubles.
    const bool equal_will_do =
        kind_of(to) == Kind::complex ? !is_integer(from) || part_size(to) == 8 : to == FERRY_F64;
    return part_size(to) > part_size(from) || (part_size(to) == part_size(from) && equal_will_do);
}

inline void check_cast(ferry_dtype from, ferry_dtype to, const char *casting) {
    bool is_allowed = from == to;
    if (!strcmp(casting, "same_kind"))
        is_allowed = kind_of(from) <= kind_of(to);
    else if (!strcmp(casting, "unsafe"))
        is_allowed = true;
    else if (!strcmp(casting, "safe"))
        is_allowed = is_safe_cast(from, to);
    else if (strcmp(casting, "no") != 0 && strcmp(casting, "equiv") != 0)
        fail(PyExc_ValueError,
             std::string("casting must be 'no', 'equiv', 'safe', 'same_kind' or 'unsafe', not '") +
                 casting + "'");
    if (!is_allowed)
        fail(PyExc_TypeError, std::string("cannot cast ") + ferry_dtype_name(from) + " to " +
                                  ferry_dtype_name(to) + " according to the rule '" + casting +
                                  "'");
}

// Under any rule but "unsafe", NumPy's wrapping applies: a narrower integer takes the low bytes.
inline ferry_view cast_source(ferry_view src, ferry_dtype to, const char *casting) {
    check_cast(src.dtype, to, casting);
    if (PY_LITTLE_ENDIAN && is_integer(src.dtype) && is_integer(to) &&
        ferry_dtype_size(to) <= ferry_dtype_size(src.dtype) && strcmp(casting, "unsafe") != 0)
        src.dtype = to;
    return src;
}
