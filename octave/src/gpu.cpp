#include "gpu.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <map>

namespace gpu {
namespace {

ferry_status checked(cudaError_t error) {
    return error == cudaSuccess ? FERRY_OK
                                : ferry_fail(FERRY_DEVICE_FAILED, cudaGetErrorString(error));
}

// cuBLAS is large and slow to load, so it is opened at the first product, and needs no header.
struct Cublas {
    static constexpr int lacks_memory = 3;
    using Create = int(void **handle);
    using Multiply = int(void *handle, int transposes_a, int transposes_b, int64_t rows,
                         int64_t columns, int64_t inner, const void *alpha, const void *a,
                         int64_t a_step, const void *b, int64_t b_step, const void *beta, void *c,
                         int64_t c_step);
    void *library = nullptr;
    std::map<ferry_place, void *> handles;

    ferry_status open() {
        const std::string name = "libcublas.so." + std::to_string(CUDART_VERSION / 1000);
        if (!library) library = dlopen(name.c_str(), RTLD_NOW);
        if (!library) library = dlopen((CUDA_LIBRARY_DIR "/" + name).c_str(), RTLD_NOW);
        if (library) return FERRY_OK;
        const std::string advice =
            "a matrix product on a GPU needs cuBLAS. Put its folder in LD_LIBRARY_PATH: ";
        return ferry_fail(FERRY_UNSUPPORTED, (advice + dlerror()).c_str());
    }

    template <class Function>
    Function *find(const char *name) const {
        return reinterpret_cast<Function *>(dlsym(library, name));
    }
};

} // namespace

ferry_status select_gpu(int number) { return checked(cudaSetDevice(number)); }

ferry_status read_properties(int number, Properties &properties) {
    cudaDeviceProp device{};
    int clock_khz = 0;
    cudaError_t error = cudaGetDeviceProperties(&device, number);
    if (!error) error = cudaDeviceGetAttribute(&clock_khz, cudaDevAttrClockRate, number);
    properties = {device.name, std::to_string(device.major) + "." + std::to_string(device.minor),
                  static_cast<double>(device.totalGlobalMem),
                  static_cast<double>(device.multiProcessorCount), static_cast<double>(clock_khz)};
    return checked(error);
}

ferry_status read_free_bytes(int64_t &bytes) {
    size_t free = 0, total = 0;
    const cudaError_t error = cudaMemGetInfo(&free, &total);
    bytes = static_cast<int64_t>(free);
    return checked(error);
}

ferry_status multiply_matrices(const ferry_view &dst, Factor a, Factor b, int64_t inner) {
    static Cublas cublas;
    if (const ferry_status status = cublas.open()) return status;
    void *&handle = cublas.handles[dst.place];
    int failure = 0;
    if (!handle) {
        ferry_free_cached();
        failure = cublas.find<Cublas::Create>("cublasCreate_v2")(&handle);
    }
    static const char *const names[] = {"cublasSgemm_v2_64", "cublasDgemm_v2_64",
                                        "cublasCgemm_v2_64", "cublasZgemm_v2_64"};
    alignas(16) const ferry_c64 single_one = {1, 0};
    alignas(16) const ferry_c128 double_one = {1, 0}, zero = {0, 0};
    const bool is_single = dst.dtype == FERRY_F32 || dst.dtype == FERRY_C64;
    const void *one = is_single ? static_cast<const void *>(&single_one) : &double_one;
    const int64_t rows = dst.shape.dim[0], columns = dst.shape.dim[1];
    if (!failure)
        failure = cublas.find<Cublas::Multiply>(names[dst.dtype - FERRY_F32])(
            handle, a.is_transposed, b.is_transposed, rows, columns, inner, one, a.data,
            a.is_transposed ? inner : rows, b.data, b.is_transposed ? columns : inner, &zero,
            dst.data, rows);
    if (!failure) return FERRY_OK;
    if (failure == Cublas::lacks_memory)
        return ferry_fail(FERRY_NO_MEMORY, "the GPU has no memory left for cuBLAS");
    return ferry_fail(FERRY_DEVICE_FAILED,
                      ("cuBLAS failed with status " + std::to_string(failure)).c_str());
}

} // namespace gpu
