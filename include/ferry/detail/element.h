/* The address of an element, and the dtypes that a C or C++ type can stand for. */
#ifndef FERRY_DETAIL_ELEMENT_H
#define FERRY_DETAIL_ELEMENT_H

#include "races.h"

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

namespace ferry {
// A view or a span.
template <class T>
constexpr bool is_view_ =
    std::is_convertible_v<T, ferry_view> &&std::is_convertible_v<ferry_view, T>;
} // namespace ferry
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

/* A hash of what decides a view's addresses. */
FERRY_INLINE_ uint64_t ferry_signature_(FERRY_PASSED_(ferry_view) view) {
#define FERRY_MIX_(hash, field) (((hash) ^ (uint64_t)view.field) * 0x9e3779b97f4a7c15U)
    uint64_t hash = FERRY_MIX_(FERRY_MIX_(0, dtype), shape.rank);
    hash = FERRY_MIX_(FERRY_MIX_(FERRY_MIX_(FERRY_MIX_(hash, stride[0]), stride[1]), stride[2]),
                      stride[3]);
    return FERRY_MIX_(FERRY_MIX_(FERRY_MIX_(FERRY_MIX_(hash, stride[4]), stride[5]), stride[6]),
                      stride[7]);
}

/* A launch on the CPU marks its views. Where the kernel is inlined and leaves their strides alone,
 * the compiler then knows the density, and neither function costs anything. */
FERRY_INLINE_ ferry_view ferry_with_density_(ferry_view view, int32_t density) {
    view.private_reserved[0] = ferry_signature_(view);
    view.private_reserved[1] = (uint64_t)density;
    return view;
}

#ifndef __CUDA_ARCH__
FERRY_INLINE_ int32_t ferry_density_of_(FERRY_PASSED_(ferry_view) view) {
    const uint64_t density = view.private_reserved[1];
    if (density == FERRY_UNKNOWN_VIEW_ || FERRY_IS_CHECKED_ || !FERRY_MAY_FOLD_(density))
        return FERRY_UNKNOWN_VIEW_;
    return view.private_reserved[0] == ferry_signature_(view) ? (int32_t)density
                                                              : FERRY_UNKNOWN_VIEW_;
}
#endif

/* Written out, so that the axes beyond the rank fold away before any loop could be unrolled. */
FERRY_INLINE_ void *ferry_locate_(FERRY_PASSED_(ferry_view) view, FERRY_PASSED_(ferry_shape) index,
                                  int32_t size) {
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
#define FERRY_BYTES_(a) (index.dim[a] * view.stride[a])
#else
    const int32_t density = ferry_density_of_(view);
    const int dense = density == FERRY_FIRST_IS_DENSE_  ? 0
                      : density == FERRY_LAST_IS_DENSE_ ? index.rank - 1
                                                        : -1;
#define FERRY_BYTES_(a) (index.dim[a] * ((a) == dense ? size : view.stride[a]))
#endif
    return (char *)view.data +
           (FERRY_BYTES_(0) + FERRY_BYTES_(1) + FERRY_BYTES_(2) + FERRY_BYTES_(3) +
            FERRY_BYTES_(4) + FERRY_BYTES_(5) + FERRY_BYTES_(6) + FERRY_BYTES_(7));
}

FERRY_INLINE_ void *ferry_address_(FERRY_PASSED_(ferry_view) view, FERRY_PASSED_(ferry_shape) index,
                                   uint32_t types, int32_t size, const char *site) {
    if (FERRY_IS_CHECKED_) {
        const ferry_access_ access = {view.shape, index, view.dtype, view.place, types, true};
        if (!ferry_permits_(&access, site)) return ferry_outside_()->spare_element;
        if (FERRY_FINDS_RACES_ && !(view.private_flags & FERRY_IS_LOCAL_))
            ferry_note_touch_(&access.shape, ferry_locate_(view, index, size), size, site);
    } else {
        ferry_check_form_(view.dtype, types, view.shape.rank, index.rank, FERRY_MARK_OF_(view),
                          site);
    }
    return ferry_locate_(view, index, size);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot have them */
#define FERRY_ELEMENT_(type, view, index, site)                                                    \
    (*(type *)ferry_address_(view, index, FERRY_TYPES_OF_(type), sizeof(type), site))

#endif
