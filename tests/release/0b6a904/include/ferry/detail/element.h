/* The address of an element, and the dtypes that a C or C++ type can stand for. */
#ifndef FERRY_DETAIL_ELEMENT_H
#define FERRY_DETAIL_ELEMENT_H

#include "fault.h"

/* Set only inside a launch, as a constant, where a view's indices and offsets fit in 31 bits. */
#define FERRY_IS_NARROW_ 0x80000000U

#define FERRY_BIT_(name) (1U << FERRY_##name)
#define FERRY_BY_SIZE_(type, one, two, four, eight, sixteen)                                       \
    (sizeof(type) == 1    ? (one)                                                                  \
     : sizeof(type) == 2  ? (two)                                                                  \
     : sizeof(type) == 4  ? (four)                                                                 \
     : sizeof(type) == 8  ? (eight)                                                                \
     : sizeof(type) == 16 ? (sixteen)                                                              \
                          : 0U)
#define FERRY_HALVES_ (FERRY_BIT_(F16) | FERRY_BIT_(BF16))
#define FERRY_SIGNED_(type)                                                                        \
    FERRY_BY_SIZE_(type, FERRY_BIT_(I8), FERRY_BIT_(I16), FERRY_BIT_(I32), FERRY_BIT_(I64), 0U)
#define FERRY_UNSIGNED_(type)                                                                      \
    FERRY_BY_SIZE_(type, FERRY_BIT_(U8) | FERRY_BIT_(BOOL), FERRY_BIT_(U16) | FERRY_HALVES_,       \
                   FERRY_BIT_(U32), FERRY_BIT_(U64), 0U)
#define FERRY_FLOATING_(type) FERRY_BY_SIZE_(type, 0U, 0U, FERRY_BIT_(F32), FERRY_BIT_(F64), 0U)
/* Such as __half, float2 and ferry_c64, for the dtypes that have no arithmetic type. */
#define FERRY_OPAQUE_(type)                                                                        \
    FERRY_BY_SIZE_(type, 0U, FERRY_HALVES_, 0U, FERRY_BIT_(C64), FERRY_BIT_(C128))

#ifdef __cplusplus
#include <type_traits>

template <class T>
struct ferry_element_type_ {
    static_assert(std::is_arithmetic_v<T> || std::is_class_v<T>,
                  "an element is a number or a struct; in place of _Complex, use ferry_c64");
    static constexpr uint32_t types = std::is_same_v<const T, const bool> ? FERRY_BIT_(BOOL)
                                      : std::is_floating_point_v<T>       ? FERRY_FLOATING_(T)
                                      : std::is_signed_v<T>               ? FERRY_SIGNED_(T)
                                      : std::is_unsigned_v<T>             ? FERRY_UNSIGNED_(T)
                                                                          : FERRY_OPAQUE_(T);
    static_assert(types != 0, "no ferry_dtype matches this type");
};
#define FERRY_TYPES_OF_(type) (ferry_element_type_<type>::types)
#else
/* clang-format off */
#define FERRY_TYPES_OF_(type)                                                                      \
    _Generic(*(type *)0, bool: FERRY_BIT_(BOOL),                                                   \
             float: FERRY_FLOATING_(type), double: FERRY_FLOATING_(type), long double: 0U,         \
             char: FERRY_SIGNED_(type), signed char: FERRY_SIGNED_(type),                          \
             short: FERRY_SIGNED_(type), int: FERRY_SIGNED_(type), long: FERRY_SIGNED_(type),      \
             long long: FERRY_SIGNED_(type), unsigned char: FERRY_UNSIGNED_(type),                 \
             unsigned short: FERRY_UNSIGNED_(type), unsigned: FERRY_UNSIGNED_(type),               \
             unsigned long: FERRY_UNSIGNED_(type), unsigned long long: FERRY_UNSIGNED_(type),      \
             default: FERRY_OPAQUE_(type))
/* clang-format on */
#endif

/* Written out, so that the axes beyond the rank fold away before any loop could be unrolled. */
FERRY_INLINE_ void *ferry_address_(FERRY_PASSED_(ferry_view) view, FERRY_PASSED_(ferry_shape) index,
                                   uint32_t types, int32_t size, const char *site) {
    if (FERRY_IS_CHECKED_) {
        const ferry_access_ access = {view.shape, index, view.dtype, view.place, types, true};
        if (!ferry_permits_(&access, site)) return ferry_own_record_()->spare_element;
    }
#ifdef __CUDA_ARCH__
#define FERRY_TERM_(a) (uint32_t) index.dim[a] * (uint32_t)(view.stride[a] >> (31 - __clz(size)))
    if (view.private_flags & FERRY_IS_NARROW_) {
        const uint32_t elements = FERRY_TERM_(0) + FERRY_TERM_(1) + FERRY_TERM_(2) +
                                  FERRY_TERM_(3) + FERRY_TERM_(4) + FERRY_TERM_(5) +
                                  FERRY_TERM_(6) + FERRY_TERM_(7);
        int64_t bytes; /* the compiler would make three instructions of this one */
        asm("mul.wide.s32 %0, %1, %2;" : "=l"(bytes) : "r"(elements), "r"(size));
        return (char *)view.data + bytes;
    }
#else
    (void)size;
#endif
    return (char *)view.data + (index.dim[0] * view.stride[0] + index.dim[1] * view.stride[1] +
                                index.dim[2] * view.stride[2] + index.dim[3] * view.stride[3] +
                                index.dim[4] * view.stride[4] + index.dim[5] * view.stride[5] +
                                index.dim[6] * view.stride[6] + index.dim[7] * view.stride[7]);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot have them */
#define FERRY_ELEMENT_(type, view, index, site)                                                    \
    (*(type *)ferry_address_(view, index, FERRY_TYPES_OF_(type), sizeof(type), site))

#endif
