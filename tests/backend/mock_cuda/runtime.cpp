#include "runtime.hpp"

#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <list>
#include <map>
#include <mutex>
#include <string>

struct CUstream_st {
    int gpu;
};

mock::Gpu mock::gpus[2];

namespace {

using mock::gpus;

struct Allocation {
    int gpu;
    size_t pinned_bytes;
};

// A context's handle is its GPU's address.
thread_local mock::Gpu *current;
std::recursive_mutex mutex;
auto &allocations = *new std::map<void *, Allocation>;
auto &streams = *new std::list<CUstream_st>;

mock::Gpu *gpu_of(CUcontext context) { return reinterpret_cast<mock::Gpu *>(context); }

cudaError_t start(mock::Gpu &gpu) {
    const std::lock_guard lock(mutex);
    gpu.was_asked_for = true;
    gpu.is_active = !gpu.is_taken;
    return gpu.is_taken ? cudaErrorDevicesUnavailable : cudaSuccess;
}

// As in CUDA, a call on a thread with no context starts that of GPU 0.
cudaError_t use_context() {
    if (!current) current = gpus;
    return start(*current);
}

cudaError_t allocate(void **memory, size_t bytes, bool is_pinned) {
    const std::lock_guard lock(mutex);
    if (const cudaError_t error = use_context()) return error;
    *memory = aligned_alloc(256, (bytes / 256 + 1) * 256);
    allocations[*memory] = {mock::current_gpu(), is_pinned ? bytes : 0};
    return cudaSuccess;
}

cudaError_t release(void *memory) {
    const std::lock_guard lock(mutex);
    if (!allocations.erase(memory)) abort();
    free(memory);
    return use_context();
}

template <class Box>
cudaError_t copy_box(const Box &box) {
    auto row = [](const cudaPitchedPtr &side, size_t y, size_t z) {
        return static_cast<char *>(side.ptr) + (z * side.ysize + y) * side.pitch;
    };
    for (size_t z = 0; z < box.extent.depth; z++)
        for (size_t y = 0; y < box.extent.height; y++)
            memcpy(row(box.dstPtr, y, z), row(box.srcPtr, y, z), box.extent.width);
    return use_context();
}

template <class Function>
void *entry(Function function) {
    return reinterpret_cast<void *>(+function);
}

void *driver_entry(const std::string &name) {
    const std::map<std::string, void *> entries = {
        {"cuCtxGetCurrent", entry([](mock::Gpu **context) { return *context = current, 0; })},
        {"cuCtxSetCurrent", entry([](CUcontext context) { return current = gpu_of(context), 0; })},
        {"cuDevicePrimaryCtxRetain",
         entry([](mock::Gpu **context, int n) { return start(*(*context = &gpus[n])); })},
        {"cuDevicePrimaryCtxGetState", entry([](int n, unsigned *, int *is_active) {
             return *is_active = gpus[n].is_active, 0;
         })},
        {"cuCtxGetId", entry([](CUcontext context, unsigned long long *id) {
             return *id = gpu_of(context)->context_id, 0;
         })},
        {"cuModuleLoadData", entry([](void **module, const void *code) {
             return *module = current, current->modules++, memcmp(code, "\177ELF", 4) ? 200 : 0;
         })},
        {"cuModuleUnload", entry([](mock::Gpu *module) { return module->modules--, 0; })},
        {"cuModuleGetFunction",
         entry([](void **function, void *module) { return *function = module, 0; })},
        {"cuLaunchKernelEx", entry([](const CUlaunchConfig *, mock::Gpu *function) {
             return function->launches++, function == current ? 0 : 400;
         })},
        {"cuStreamGetCtx", entry([](CUstream stream, mock::Gpu **context) {
             return *context = &gpus[stream->gpu], 0;
         })}};
    return entries.at(name);
}

} // namespace

int mock::current_gpu() { return current ? static_cast<int>(current - gpus) : -1; }

void mock::reset(int gpu) {
    gpus[gpu].context_id++;
    gpus[gpu].is_active = false;
    streams.remove_if([&](const CUstream_st &stream) { return stream.gpu == gpu; });
    for (auto at = allocations.begin(); at != allocations.end();) {
        const bool is_lost = at->second.gpu == gpu;
        if (is_lost) free(at->first);
        at = is_lost ? allocations.erase(at) : std::next(at);
    }
}

size_t mock::pinned_bytes() {
    size_t bytes = 0;
    for (const auto &[memory, allocation] : allocations) bytes += allocation.pinned_bytes;
    return bytes;
}

int mock::open_streams() { return static_cast<int>(streams.size()); }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
extern "C" {

// What nvcc's generated code calls.
void **__cudaRegisterFatBinary(void *) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void **) {}
void __cudaUnregisterFatBinary(void **) {}
void __cudaRegisterFunction(void **, ...) {}
void __cudaRegisterVar(void **, ...) {}
char __cudaInitModule(void **) { return 0; }
cudaError_t __cudaPopCallConfiguration(...) { abort(); }
cudaError_t __cudaGetKernel(...) { abort(); }
cudaError_t __cudaLaunchKernel(...) { abort(); }

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned,
                                             unsigned long long,
                                             cudaDriverEntryPointQueryResult *) {
    *function = driver_entry(name);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) { return *count = 2, cudaSuccess; }
cudaError_t cudaGetDevice(int *gpu) {
    return *gpu = current ? mock::current_gpu() : 0, cudaSuccess;
}
cudaError_t cudaSetDevice(int gpu) { return start(*(current = &gpus[gpu])); }

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr name, int gpu) {
    const int architecture = gpus[gpu].architecture;
    if (name == cudaDevAttrMemoryPoolsSupported) return *value = gpus[gpu].has_pools, cudaSuccess;
    *value = name == cudaDevAttrComputeCapabilityMajor ? architecture / 10 : architecture % 10;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int gpu) {
    *properties = {};
    properties->major = gpus[gpu].architecture / 10;
    return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char *cudaGetErrorName(cudaError_t) { return "mock"; }
const char *cudaGetErrorString(cudaError_t) { return "the mock refuses"; }
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *) { return cudaSuccess; }

cudaError_t cudaMalloc(void **memory, size_t bytes) { return allocate(memory, bytes, false); }
cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned) {
    return allocate(memory, bytes, true);
}
cudaError_t cudaFree(void *memory) { return release(memory); }
cudaError_t cudaFreeHost(void *memory) { return release(memory); }
cudaError_t cudaMemGetInfo(size_t *left, size_t *total) {
    return *left = *total = 1 << 30, use_context();
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *) {
    *pool = reinterpret_cast<cudaMemPool_t>(current);
    return current->has_pools ? cudaSuccess : cudaErrorNotSupported;
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return cudaSuccess; }
cudaError_t cudaMallocFromPoolAsync(void **memory, size_t bytes, cudaMemPool_t, cudaStream_t) {
    return current->has_pools ? cudaMalloc(memory, bytes) : cudaErrorNotSupported;
}
cudaError_t cudaFreeAsync(void *memory, cudaStream_t) {
    return current->has_pools ? release(memory) : cudaErrorNotSupported;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t) {
    memcpy(to, from, bytes);
    return use_context();
}
cudaError_t cudaMemcpyPeerAsync(void *to, int, const void *from, int, size_t bytes, cudaStream_t) {
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, nullptr);
}
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *box, cudaStream_t) { return copy_box(*box); }
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms *box, cudaStream_t) {
    return copy_box(*box);
}

cudaError_t cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t) {
    const std::lock_guard lock(mutex);
    const cudaError_t error = use_context();
    current->launches++;
    return error;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    const std::lock_guard lock(mutex);
    if (const cudaError_t error = use_context()) return error;
    *stream = &streams.emplace_back(CUstream_st{mock::current_gpu()});
    return cudaSuccess;
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    const std::lock_guard lock(mutex);
    streams.remove_if([&](const CUstream_st &other) { return &other == stream; });
    return use_context();
}
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status) {
    *status = cudaStreamCaptureStatusNone;
    return use_context();
}
cudaError_t cudaStreamQuery(cudaStream_t) { return use_context(); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return use_context(); }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return use_context(); }
cudaError_t cudaDeviceSynchronize() { return use_context(); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = reinterpret_cast<cudaEvent_t>(current);
    return use_context();
}
cudaError_t cudaEventQuery(cudaEvent_t) { return use_context(); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return use_context(); }
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return use_context(); }
cudaError_t cudaEventDestroy(cudaEvent_t) { return use_context(); }

// With no arrays, the library keeps a texture in plain memory.
cudaError_t cudaMalloc3DArray(cudaArray_t *, const cudaChannelFormatDesc *, cudaExtent, unsigned) {
    return cudaErrorMemoryAllocation;
}
cudaError_t cudaFreeArray(cudaArray_t) { abort(); }
cudaError_t cudaCreateTextureObject(cudaTextureObject_t *, const cudaResourceDesc *,
                                    const cudaTextureDesc *, const cudaResourceViewDesc *) {
    abort();
}
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t) { abort(); }
}
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
