/* How FERRY_COMPUTE turns its variables into operands. ferry.h includes it. */
#ifndef FERRY_DETAIL_OPERANDS_H
#define FERRY_DETAIL_OPERANDS_H

#include "map.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `names` is the text of the stream and then the operands, with commas between. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_compute_listed_(ferry_view dst, const char *formula,
                                                              const char *names,
                                                              const ferry_view *views, int count,
                                                              ferry_stream stream);

#ifdef __cplusplus
}
#endif

/* The 0 at the end lets the list of operands be empty. */
#define FERRY_COMPUTE_(dst, formula, length, names, ...)                                           \
    FERRY_COMPUTE_WITH_(dst, formula, (length)-1, names, __VA_ARGS__, 0)
#define FERRY_COMPUTE_WITH_(dst, formula, count, names, stream, ...)                               \
    ferry_compute_listed_(dst, formula, names,                                                     \
                          FERRY_VIEWS_(FERRY_MAP_(FERRY_OPERAND_, __VA_ARGS__)), count, stream)

#define FERRY_NUMBER_OF_(name, type, dtype)                                                        \
    static inline ferry_view name(type value) { return ferry_number(&value, dtype); }

#ifdef __cplusplus

extern "C++" {
#define FERRY_OPERAND_(count, left, x) ferry_operand_(x)
#define FERRY_VIEWS_(...) ferry_views_({__VA_ARGS__})

template <size_t Count>
const ferry_view *ferry_views_(const ferry_view (&views)[Count]) {
    return views;
}

static inline ferry_view ferry_operand_(const ferry_view &view) { return view; }
FERRY_NUMBER_OF_(ferry_operand_, bool, FERRY_BOOL)
FERRY_NUMBER_OF_(ferry_operand_, int, FERRY_I32)
FERRY_NUMBER_OF_(ferry_operand_, unsigned, FERRY_U32)
FERRY_NUMBER_OF_(ferry_operand_, long, FERRY_I64)
FERRY_NUMBER_OF_(ferry_operand_, unsigned long, FERRY_U64)
FERRY_NUMBER_OF_(ferry_operand_, long long, FERRY_I64)
FERRY_NUMBER_OF_(ferry_operand_, unsigned long long, FERRY_U64)
FERRY_NUMBER_OF_(ferry_operand_, double, FERRY_F64)
FERRY_NUMBER_OF_(ferry_operand_, ferry_c64, FERRY_C64)
FERRY_NUMBER_OF_(ferry_operand_, ferry_c128, FERRY_C128)

/* A pointer would otherwise pass for a bool. */
ferry_view ferry_operand_(const volatile void *) = delete;
}

#else

#define FERRY_VIEWS_(...) ((const ferry_view[]){__VA_ARGS__})
/* clang-format off */
#define FERRY_OPERAND_(count, left, x)                                                             \
    _Generic((x), ferry_view: ferry_same_view_, _Bool: ferry_bool_,                                \
             char: ferry_signed_, signed char: ferry_signed_, short: ferry_signed_,                \
             int: ferry_signed_, long: ferry_signed_, long long: ferry_signed_,                    \
             unsigned char: ferry_unsigned_, unsigned short: ferry_unsigned_,                      \
             unsigned: ferry_unsigned_, unsigned long: ferry_unsigned_,                            \
             unsigned long long: ferry_unsigned_, float: ferry_float_, double: ferry_double_,      \
             float _Complex: ferry_native_complex_, double _Complex: ferry_native_complex_,        \
             ferry_c64: ferry_pair_of_floats_, ferry_c128: ferry_pair_of_doubles_)(x)
/* clang-format on */

static inline ferry_view ferry_same_view_(ferry_view view) { return view; }
FERRY_NUMBER_OF_(ferry_bool_, _Bool, FERRY_BOOL)
FERRY_NUMBER_OF_(ferry_signed_, int64_t, FERRY_I64)
FERRY_NUMBER_OF_(ferry_unsigned_, uint64_t, FERRY_U64)
FERRY_NUMBER_OF_(ferry_float_, float, FERRY_F32)
FERRY_NUMBER_OF_(ferry_double_, double, FERRY_F64)
FERRY_NUMBER_OF_(ferry_native_complex_, double _Complex, FERRY_C128)
FERRY_NUMBER_OF_(ferry_pair_of_floats_, ferry_c64, FERRY_C64)
FERRY_NUMBER_OF_(ferry_pair_of_doubles_, ferry_c128, FERRY_C128)

#endif

#endif
