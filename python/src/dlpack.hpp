// The layouts that DLPack 1.x specifies, under its own names.
#pragma once

#include <cstdint>
#include <ferry/ferry.h>

enum DLDeviceType : int32_t { kDLCPU = 1, kDLCUDA = 2, kDLCUDAHost = 3, kDLCUDAManaged = 13 };

enum DLDataTypeCode : uint8_t {
    kDLInt = 0,
    kDLUInt = 1,
    kDLFloat = 2,
    kDLBfloat = 4,
    kDLComplex = 5,
    kDLBool = 6
};

constexpr uint64_t DLPACK_FLAG_BITMASK_READ_ONLY = 1, DLPACK_FLAG_BITMASK_IS_COPIED = 2;

struct DLDataType {
    uint8_t code, bits;
    uint16_t lanes;

    bool operator==(const DLDataType &other) const {
        return code == other.code && bits == other.bits && lanes == other.lanes;
    }
};

inline DLDataType dlpack_type(ferry_dtype dtype) {
    constexpr uint8_t codes[] = {0,        kDLBool,  kDLInt,     kDLUInt,   kDLInt,   kDLUInt,
                                 kDLInt,   kDLUInt,  kDLInt,     kDLUInt,   kDLFloat, kDLBfloat,
                                 kDLFloat, kDLFloat, kDLComplex, kDLComplex};
    return {codes[dtype], static_cast<uint8_t>(8 * ferry_dtype_size(dtype)), 1};
}

struct DLTensor {
    void *data;
    int32_t device_type, device_id, ndim;
    DLDataType dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
};

struct DLManagedTensor {
    static constexpr const char *name = "dltensor", *used_name = "used_dltensor";
    DLTensor dl_tensor;
    void *manager_ctx;
    void (*deleter)(DLManagedTensor *);
};

struct DLManagedTensorVersioned {
    static constexpr const char *name = "dltensor_versioned",
                                *used_name = "used_dltensor_versioned";
    uint32_t major, minor;
    void *manager_ctx;
    void (*deleter)(DLManagedTensorVersioned *);
    uint64_t flags;
    DLTensor dl_tensor;
};

// What a type's __dlpack_c_exchange_api__ points to.
struct DLPackExchangeAPI {
    uint32_t major, minor;
    void *prev_api, *managed_tensor_allocator;
    int (*managed_tensor_from_py_object_no_sync)(void *object, DLManagedTensorVersioned **out);
    void *managed_tensor_to_py_object_no_sync, *dltensor_from_py_object_no_sync;
    int (*current_work_stream)(int32_t device_type, int32_t device_id, void **stream);
};
