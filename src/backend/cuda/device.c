#include "backend/cuda/device.h"

#include <stdatomic.h>

#include "backend/cuda/launchers.h"
#include "system/lock.h"

fy_driver_calls fy_driver;

static atomic_bool has_tried, is_forked;
static cudaError_t start_error;
static int gpu_count;
static _Atomic(CUcontext) primary[FY_MAX_GPUS];
static _Atomic(unsigned long long) primary_id[FY_MAX_GPUS];
static _Atomic(uint32_t) resets[FY_MAX_GPUS];
static int architecture[FY_MAX_GPUS]; /* such as 86, for sm_86 */
static int shared_bytes[FY_MAX_GPUS];

ferry_status fy_cuda_status(cudaError_t error, const char *action) {
    if (error == cudaSuccess) return FERRY_OK;
    cudaGetLastError(); /* or the next launch would report it again */
    return FY_FAIL(error == cudaErrorMemoryAllocation ? FERRY_NO_MEMORY : FERRY_DEVICE_FAILED,
                   "cannot %s: %s (%s)", action, cudaGetErrorString(error),
                   cudaGetErrorName(error));
}

static void note_fork(void) { is_forked = true; }

static cudaError_t find_entry(const char *name, void *function) {
    return cudaGetDriverEntryPointByVersion(name, function, 12000, cudaEnableDefault, NULL);
}

static cudaError_t start(void) {
    cudaError_t error = cudaGetDeviceCount(&gpu_count);
    if (!error) error = find_entry("cuCtxGetCurrent", &fy_driver.get_context);
    if (!error) error = find_entry("cuCtxSetCurrent", &fy_driver.set_context);
    if (!error) error = find_entry("cuDevicePrimaryCtxRetain", &fy_driver.retain_primary);
    if (!error) error = find_entry("cuDevicePrimaryCtxGetState", &fy_driver.get_primary_state);
    if (!error) error = find_entry("cuCtxGetId", &fy_driver.get_context_id);
    if (!error) error = find_entry("cuStreamGetCtx", &fy_driver.get_stream_context);
    if (!error) error = find_entry("cuModuleLoadData", &fy_driver.load_module);
    if (!error) error = find_entry("cuModuleUnload", &fy_driver.unload_module);
    if (!error) error = find_entry("cuModuleGetFunction", &fy_driver.get_function);
    if (!error) error = find_entry("cuLaunchKernelEx", &fy_driver.launch);
    for (int n = 0, major = 0, minor = 0; !error && n < fy_min(gpu_count, FY_MAX_GPUS); n++) {
        cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, n);
        cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, n);
        cudaDeviceGetAttribute(&shared_bytes[n], cudaDevAttrMaxSharedMemoryPerBlockOptin, n);
        architecture[n] = 10 * major + minor;
    }
    if (!error) pthread_atfork(NULL, NULL, note_fork);
    return error;
}

ferry_status fy_cuda_count(int *count) {
    if (!has_tried) {
        fy_lock(FY_LOCK_DEVICES);
        if (!has_tried) start_error = start();
        has_tried = true;
        fy_unlock(FY_LOCK_DEVICES);
    }
    *count = 0;
    /* The second case is a parent that started CUDA through another library. */
    if (is_forked || start_error == cudaErrorInitializationError)
        return FY_FAIL(FERRY_DEVICE_FAILED, "CUDA cannot be used after a fork from a process that "
                                            "had started it; fork first, or exec or spawn");
    if (start_error == cudaErrorInsufficientDriver)
        return FY_FAIL(FERRY_NO_DEVICE,
                       "no GPU: the NVIDIA driver is missing, or too old for CUDA %d",
                       CUDART_VERSION / 1000);
    if (start_error)
        return FY_FAIL(FERRY_NO_DEVICE, "no GPU: %s (%s)", cudaGetErrorString(start_error),
                       cudaGetErrorName(start_error));
    *count = (int)fy_min(gpu_count, FY_MAX_GPUS);
    return FERRY_OK;
}

bool fy_cuda_is_started(void) { return has_tried && !start_error && !is_forked; }

bool fy_cuda_is_in_use(ferry_place gpu) {
    int is_active = 0;
    fy_driver.get_primary_state(fy_gpu_number(gpu), &(unsigned){0}, &is_active);
    return is_active;
}

/* After a reset the primary context has the same handle, but is destroyed or has a new id. */
static bool was_reset(int number) {
    CUcontext context = primary[number];
    unsigned long long id = 0;
    if (!context || is_forked) return false;
    CUresult result = fy_driver.get_context_id(context, &id);
    if (result == CUDA_SUCCESS) return id != primary_id[number];
    return result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_CONTEXT;
}

static uint32_t count_resets(int number) {
    if (!was_reset(number)) return resets[number];
    fy_lock(FY_LOCK_DEVICES);
    if (was_reset(number)) {
        resets[number]++;
        primary[number] = NULL;
    }
    fy_unlock(FY_LOCK_DEVICES);
    return resets[number];
}

uint32_t fy_cuda_resets(ferry_place gpu) { return count_resets(fy_gpu_number(gpu)); }

int fy_cuda_architecture(ferry_place gpu) { return architecture[fy_gpu_number(gpu)]; }

int64_t fy_cuda_shared_bytes(ferry_place gpu) { return shared_bytes[fy_gpu_number(gpu)]; }

/* Machine code runs on the later cards of its own generation, and PTX on any later card. */
ferry_status fy_cuda_check_kernels(ferry_place gpu) {
    static const int built[] = {FY_MACHINE_CODE_ARCHITECTURES};
    const int own = fy_cuda_architecture(gpu);
    bool has_code = own >= FY_OLDEST_PTX_ARCHITECTURE;
    for (size_t i = 0; i < sizeof built / sizeof *built; i++)
        has_code |= built[i] / 10 == own / 10 && built[i] <= own;
    if (has_code) return FERRY_OK;
    return FY_FAIL(FERRY_NO_DEVICE,
                   "no GPU that can be used: %s is sm_%d, and this build has code only for "
                   "CUDAARCHS=" FY_ARCHITECTURES,
                   fy_place_text(gpu).text, own);
}

ferry_place fy_cuda_current(void) {
    int number = 0;
    if (gpu_count > 1) cudaGetDevice(&number);
    return FERRY_GPU(number);
}

ferry_place fy_cuda_nearest(ferry_place preferred) {
    CUcontext own = NULL;
    fy_driver.get_context(&own);
    if (own) return fy_cuda_current();
    if (fy_is_gpu(preferred) && fy_gpu_number(preferred) < gpu_count) return preferred;
    for (int number = 0; number < fy_min(gpu_count, FY_MAX_GPUS); number++)
        if (fy_cuda_is_in_use(FERRY_GPU(number))) return FERRY_GPU(number);
    return FERRY_GPU(0);
}

bool fy_cuda_is_forked(void) { return is_forked; }

bool fy_cuda_captures(ferry_stream stream) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    if (stream && stream != cudaStreamLegacy) cudaStreamIsCapturing(stream, &capture);
    return capture != cudaStreamCaptureStatusNone;
}

bool fy_cuda_is_foreign(fy_queue queue) {
    CUcontext context = NULL;
    if (fy_is_default_stream(queue.stream))
        fy_driver.get_context(&context);
    else
        fy_driver.get_stream_context(queue.stream, &context);
    if (!context || context == primary[fy_gpu_number(queue.place)]) return false;
    if (fy_is_default_stream(queue.stream) && fy_cuda_current() != queue.place) return false;
    /* Before the first fy_enter, the primary context's handle is not known. */
    __attribute__((cleanup(fy_leave))) fy_device_guard guard = {0};
    return fy_enter(&guard, queue.place) == FERRY_OK &&
           context != primary[fy_gpu_number(queue.place)];
}

ferry_status fy_cuda_stream_place(ferry_stream stream, ferry_place *place) {
    *place = FERRY_AUTO;
    if (gpu_count == 1 || fy_is_default_stream(stream)) return FERRY_OK;
    /* cudaStreamGetDevice would fail on a capturing stream, and its context can always be asked. */
    CUcontext context = NULL, saved = NULL;
    FY_TRY(fy_cuda_status((cudaError_t)fy_driver.get_stream_context(stream, &context),
                          "query the stream"));
    fy_driver.get_context(&saved);
    fy_driver.set_context(context);
    *place = fy_cuda_current();
    fy_driver.set_context(saved);
    return FERRY_OK;
}

/* The context is published last, since a large tile cannot be launched until its kernel is loaded.
 * Threads that arrive meanwhile do the same again. */
static void prepare(int number, CUcontext context) {
    fy_load_rows();
    fy_load_cells();
    fy_load_tiles();
    fy_load_sweep(shared_bytes[number]);
    fy_load_scale();
    fy_load_sample();
    cudaGetLastError();
    unsigned long long id = 0;
    fy_driver.get_context_id(context, &id);
    primary_id[number] = id;
    primary[number] = context;
}

ferry_status fy_enter(fy_device_guard *guard, ferry_place place) {
    int count = 0;
    FY_TRY(fy_cuda_count(&count));
    int number = fy_gpu_number(place);
    count_resets(number);
    CUcontext context = primary[number];
    bool is_first_entry = !context;
    if (is_first_entry)
        FY_TRY(
            fy_cuda_status((cudaError_t)fy_driver.retain_primary(&context, number), "start a GPU"));
    CUcontext saved = NULL;
    fy_driver.get_context(&saved);
    guard->saved_context = saved;
    guard->has_switched = guard->saved_context != context;
    if (guard->has_switched || is_first_entry) fy_driver.set_context(context);
    /* Another stream's capture must neither forbid these calls nor be spoilt by them. */
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    guard->saved_capture_mode = (int)mode;
    guard->has_entered = true;
    if (is_first_entry) prepare(number, context);
    return FERRY_OK;
}

void fy_leave(fy_device_guard *guard) {
    enum cudaStreamCaptureMode mode = (enum cudaStreamCaptureMode)guard->saved_capture_mode;
    if (guard->has_entered) cudaThreadExchangeStreamCaptureMode(&mode);
    if (guard->has_switched) fy_driver.set_context(guard->saved_context);
}
