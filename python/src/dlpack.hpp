// The layouts that DLPack 1.x specifies.
#pragma once

#include <cstdint>
#include <ferry/ferry.h>

namespace dl {

enum : int32_t { cpu = 1, cuda = 2, pinned = 3, managed = 13 };
constexpr uint64_t read_only_flag = 1, copied_flag = 2;

struct Type {
    uint8_t code, bits;
    uint16_t lanes;

    bool operator==(const Type &other) const {
        return code == other.code && bits == other.bits && lanes == other.lanes;
    }
};

inline Type type_of(ferry_dtype dtype) {
    enum : uint8_t { whole = 0, natural = 1, real = 2, brain = 4, complex = 5, truth = 6 };
    constexpr uint8_t codes[] = {0,     truth,   whole, natural, whole, natural, whole,   natural,
                                 whole, natural, real,  brain,   real,  real,    complex, complex};
    return {codes[dtype], static_cast<uint8_t>(8 * ferry_dtype_size(dtype)), 1};
}

struct Tensor {
    void *data;
    int32_t device_type, device_id, rank;
    Type type;
    int64_t *shape, *strides;
    uint64_t byte_offset;
};

struct Legacy {
    static constexpr const char *name = "dltensor", *used_name = "used_dltensor";
    Tensor tensor;
    void *manager;
    void (*deleter)(Legacy *);
};

struct Versioned {
    static constexpr const char *name = "dltensor_versioned",
                                *used_name = "used_dltensor_versioned";
    uint32_t major, minor;
    void *manager;
    void (*deleter)(Versioned *);
    uint64_t flags;
    Tensor tensor;
};

// What a type's __dlpack_c_exchange_api__ points to.
struct Exchange {
    uint32_t major, minor;
    void *older, *allocate;
    int (*from_object)(void *object, Versioned **out);
    void *to_object, *borrow;
    int (*current_stream)(int32_t device_type, int32_t device_id, void **stream);
};

} // namespace dl
