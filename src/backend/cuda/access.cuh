/* What the kernels share: raw elements, division and conversion. All of it also compiles as host
 * C++, where the tests run the kernels one thread at a time. */
#pragma once

#include <type_traits>

#include "view/convert.h"
extern "C" {
#include "plan/gpu_kernels.h"
}

#ifdef __CUDACC__
#define FY_DEVICE __device__ __forceinline__
#define FY_UNROLL _Pragma("unroll")
#define FY_NO_UNROLL _Pragma("unroll 1")
#else
#define FY_DEVICE inline
#define FY_UNROLL
#define FY_NO_UNROLL
#endif

namespace fy {

struct alignas(16) Bits128 {
    uint64_t low, high;
};

template <int Bytes>
using Bits = std::conditional_t<
    Bytes == 1, uint8_t,
    std::conditional_t<Bytes == 2, uint16_t,
                       std::conditional_t<Bytes == 4, uint32_t,
                                          std::conditional_t<Bytes == 8, uint64_t, Bits128>>>>;

/* The sizes that a kernel is compiled for. */
template <int DstBytes, int SrcBytes, bool Converts>
struct Sizes {
    static constexpr int dst = DstBytes, src = SrcBytes;
    static constexpr bool converts = Converts;
};

template <class To, class From>
FY_DEVICE To same_bits(const From &from) {
    static_assert(sizeof(To) <= sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <int Bytes>
FY_DEVICE Bits<Bytes> load(const char *at) {
    return *reinterpret_cast<const Bits<Bytes> *>(at);
}

template <int Bytes>
FY_DEVICE void store(char *at, Bits<Bytes> value) {
    *reinterpret_cast<Bits<Bytes> *>(at) = value;
}

/* For an address whose space the compiler cannot see. */
template <int Bytes>
FY_DEVICE void store_global(char *at, Bits<Bytes> value) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(at));
#endif
    store<Bytes>(at, value);
}

template <int Bytes>
FY_DEVICE Bits<Bytes> load_global(const char *at) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(at));
#endif
    return load<Bytes>(at);
}

/* Global to shared memory. From sm_80 on, cp.async passes through no register, so a whole tile is
 * in flight at once. */
template <int Bytes>
FY_DEVICE void fetch(char *shared, const char *global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    auto to = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    if constexpr (Bytes == 16)
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(to), "l"(global));
    else if constexpr (Bytes >= 4)
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(global),
                     "n"(Bytes));
    else
#endif
        store<Bytes>(shared, load<Bytes>(global));
}

FY_DEVICE void await_fetches() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

template <class Entry>
FY_DEVICE Entry &table_entry(char *shared, uint32_t start, uint32_t index) {
    return *reinterpret_cast<Entry *>(shared + (start + index * uint32_t{sizeof(Entry)}));
}

FY_DEVICE uint32_t low_bits(const char *at, uint32_t unit) {
    return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(at)) & (unit - 1);
}

FY_DEVICE bool holds(const fy_range &range, const char *at, int64_t bytes) {
    auto address = reinterpret_cast<uintptr_t>(at);
    return address >= range.begin && address + bytes <= range.end;
}

/* Divides `number` in place, and returns the remainder. */
FY_DEVICE uint32_t take_digit(uint32_t &number, const fy_divisor &base) {
#ifdef __CUDACC__
    uint32_t high = __umulhi(number, base.multiplier);
#else
    auto high = static_cast<uint32_t>(uint64_t{number} * base.multiplier >> 32);
#endif
    uint32_t quotient = (high + number) >> base.shift, digit = number - quotient * base.value;
    number = quotient;
    return digit;
}

/* Calls `body` with a function from the source's bits to the destination's. */
template <class Size, class Body>
// NOLINTNEXTLINE(readability-function-size): it counts the expanded table
FY_DEVICE void with_conversion(const ferry_dtype (&type)[2], Body body) {
    if constexpr (!Size::converts) {
        body([](Bits<Size::src> bits) { return bits; });
    } else {
#define FY_CASE(to, from, wide)                                                                    \
    if constexpr (sizeof(fy_##to) == Size::dst && sizeof(fy_##from) == Size::src &&                \
                  FERRY_##to != FERRY_##from) {                                                    \
        if (pair == FERRY_##to * FY_DTYPE_END + FERRY_##from)                                      \
            return body([](Bits<Size::src> bits) {                                                 \
                return same_bits<Bits<Size::dst>>(                                                 \
                    FY_CONVERT(to, from, wide, same_bits<fy_##from>(bits)));                       \
            });                                                                                    \
    }
        const int pair = type[FY_DST] * FY_DTYPE_END + type[FY_SRC];
        FY_EACH_CONVERSION(FY_CASE)
#undef FY_CASE
    }
}

template <class Body>
void with_size(int64_t bytes, Body body) {
    switch (bytes) {
    case 1: return body(std::integral_constant<int, 1>{});
    case 2: return body(std::integral_constant<int, 2>{});
    case 4: return body(std::integral_constant<int, 4>{});
    case 8: return body(std::integral_constant<int, 8>{});
    default: return body(std::integral_constant<int, 16>{});
    }
}

/* Calls `body` with the Sizes for two types. */
template <class Body>
void with_sizes(const ferry_dtype (&type)[2], Body body) {
    with_size(fy_size(type[FY_DST]), [&](auto dst) {
        constexpr int D = decltype(dst)::value;
        if (type[FY_DST] == type[FY_SRC]) return body(Sizes<D, D, false>{});
        with_size(fy_size(type[FY_SRC]), [&](auto src) {
            constexpr int S = decltype(src)::value;
            if constexpr (S < 16 || D == 8) body(Sizes<D, S, true>{});
        });
    });
}

/* Calls `body` with every pair of types that can convert. */
template <class Body>
void for_each_pair(Body body) {
#define FY_CALL(to, from, wide) body(FERRY_##to, FERRY_##from);
    FY_EACH_CONVERSION(FY_CALL)
#undef FY_CALL
    body(FERRY_C128, FERRY_C128);
}

} // namespace fy
