#include "backend/cuda/fft.h"

#include <cufftXt.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "backend/common/fft_cache.h"
#include "backend/cuda/device.h"
#include "backend/cuda/library.h"
#include "system/lock.h"
#include "system/shortage.h"
#include "system/stack.h"

#define EACH_FUNCTION(X)                                                                           \
    X(Create)                                                                                      \
    X(Destroy) X(SetAutoAllocation) X(MakePlanMany64) X(SetStream) X(SetWorkArea) X(XtExec)

static struct {
#define DECLARE(name) __typeof__(cufft##name) *(name);
    EACH_FUNCTION(DECLARE)
} cufft;

static atomic_bool is_loaded;
static fy_fft_cache cache;

static ferry_status load(void) {
    void *library = fy_open_cuda_library("cufft", CUFFT_VER_MAJOR);
    if (!library)
        return FY_FAIL(FERRY_UNSUPPORTED,
                       "cannot load cuFFT; put its folder in LD_LIBRARY_PATH: %s", dlerror());
#define FIND(name) cufft.name = __extension__(__typeof__(cufft.name)) dlsym(library, "cufft" #name);
    EACH_FUNCTION(FIND)
    is_loaded = true;
    return FERRY_OK;
}

ferry_status fy_cuda_can_transform(void) {
    if (is_loaded) return FERRY_OK;
    fy_lock(FY_LOCK_FFT_PLANS);
    ferry_status status = is_loaded ? FERRY_OK : load();
    fy_unlock(FY_LOCK_FFT_PLANS);
    return status;
}

/* cuFFT loads kernels and tables as it plans and runs, and calls a lack of memory for those an
 * internal error. They take tens of MiB, and with a large prime length as much as the array. */
static bool is_short_of_memory(const fy_fft_pass *pass) {
    enum { KERNEL_BYTES = 256 * FY_MIB, TABLE_BYTES_PER_POINT = 64 };
    const int64_t longest = fy_max(pass->n[0], fy_max(pass->n[1], pass->n[2]));
    size_t free_bytes = 0, total = 0;
    return cudaMemGetInfo(&free_bytes, &total) == cudaSuccess &&
           (int64_t)free_bytes < KERNEL_BYTES + longest * TABLE_BYTES_PER_POINT;
}

static bool may_lack_memory(cufftResult result, const fy_fft_pass *pass) {
    const bool is_vague = result == CUFFT_INTERNAL_ERROR || result == CUFFT_EXEC_FAILED ||
                          result == CUFFT_SETUP_FAILED;
    return is_vague ? is_short_of_memory(pass) : result == CUFFT_ALLOC_FAILED;
}

static ferry_status check(cufftResult result, const fy_fft_pass *pass, const char *action) {
    if (result == CUFFT_SUCCESS) return FERRY_OK;
    if (may_lack_memory(result, pass))
        return FY_FAIL(FERRY_NO_MEMORY, "cuFFT has too little GPU memory to %s", action);
    if (result == CUFFT_INVALID_SIZE || result == CUFFT_NOT_SUPPORTED)
        return FY_FAIL(FERRY_UNSUPPORTED, "cuFFT cannot %s of this size", action);
    return FY_FAIL(FERRY_DEVICE_FAILED, "cuFFT cannot %s: error %d", action, (int)result);
}

typedef struct {
    cufftHandle handle;
    size_t work_bytes;
    uint32_t resets;
    bool is_in_graph; /* a graph may replay it at any time, so it is never destroyed */
} cached_plan;

/* Elements in one transform, on one side. */
static long long transform_elements(const fy_fft_pass *pass, bool is_halved, long long *embed) {
    long long elements = 1;
    for (int a = 0; a < pass->rank; a++) {
        embed[a] = is_halved && a == pass->rank - 1 ? pass->n[a] / 2 + 1 : pass->n[a];
        elements *= embed[a];
    }
    return elements;
}

static cufftResult make_plan(cached_plan *plan, const fy_fft_pass *pass) {
    static const cufftType types[2][4] = {{CUFFT_C2C, CUFFT_C2C, CUFFT_R2C, CUFFT_C2R},
                                          {CUFFT_Z2Z, CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D}};
    long long n[FY_PASS_AXES], in_embed[FY_PASS_AXES], out_embed[FY_PASS_AXES];
    transform_elements(pass, false, n);
    long long in_elements =
        transform_elements(pass, pass->kind == FERRY_FFT_REAL_INVERSE, in_embed);
    long long out_elements =
        transform_elements(pass, pass->kind == FERRY_FFT_REAL_FORWARD, out_embed);
    bool is_strided = pass->inner > 1;
    cufftResult result = cufft.Create(&plan->handle);
    if (result) return result;
    cufft.SetAutoAllocation(plan->handle, 0);
    result = cufft.MakePlanMany64(
        plan->handle, pass->rank, n, is_strided ? in_embed : NULL, pass->inner,
        is_strided ? 1 : in_elements, is_strided ? out_embed : NULL, pass->inner,
        is_strided ? 1 : out_elements, types[pass->complex_type == FERRY_C128][pass->kind],
        is_strided ? pass->inner : pass->outer, &plan->work_bytes);
    if (result) cufft.Destroy(plan->handle);
    return result;
}

typedef struct {
    cached_plan *plan;
    const fy_fft_pass *key;
    cufftResult result;
} planning;

/* For some lengths cuFFT runs a compiler, which needs a deep stack. */
static void *plan_on_any_thread(void *argument) {
    planning *job = argument;
    fy_device_guard guard = {0};
    if (fy_enter(&guard, job->key->place) == FERRY_OK) job->result = make_plan(job->plan, job->key);
    fy_leave(&guard);
    return NULL;
}

static ferry_status take_plan(const fy_fft_pass *key, ferry_stream stream, cached_plan **plan) {
    *plan = fy_take_plan(&cache, key);
    uint32_t resets = fy_cuda_resets(key->place);
    if (*plan && (*plan)->resets == resets) return FERRY_OK;
    if (!*plan) *plan = fy_calloc(sizeof **plan);
    if (!*plan) return FY_FAIL(FERRY_NO_MEMORY, "no memory for an FFT plan");
    **plan = (cached_plan){.resets = resets};
    /* A transform that fails halfway cannot be tried again, so room is made before its first run.
     */
    if (is_short_of_memory(key)) fy_reclaim();
    planning job = {*plan, key, CUFFT_SETUP_FAILED};
    ferry_status status = fy_call_with_stack(plan_on_any_thread, &job);
    if (status == FERRY_OK) status = check(job.result, key, "plan a transform");
    if (status == FERRY_OK) return FERRY_OK;
    free(*plan);
    if (status != FERRY_DEVICE_FAILED || !fy_cuda_captures(stream)) return status;
    return FY_FAIL(FERRY_UNSUPPORTED,
                   "cuFFT cannot plan during this capture; run the same transform once before it");
}

/* Destroying a plan frees its tables, which waits for the work that uses them. */
static ferry_status destroy_plan(ferry_place place, const cached_plan *plan) {
    FY_DEVICE_GUARD(place);
    if (!plan->is_in_graph && plan->resets == fy_cuda_resets(place)) cufft.Destroy(plan->handle);
    return FERRY_OK;
}

static ferry_status execute(fy_queue queue, cached_plan *plan, const fy_fft_pass *pass, char *out,
                            char *in, char *work) {
    plan->is_in_graph |= fy_cuda_captures(queue.stream);

    long long embed[FY_PASS_AXES];
    bool takes_real = pass->kind == FERRY_FFT_REAL_FORWARD;
    bool gives_real = pass->kind == FERRY_FFT_REAL_INVERSE;
    int64_t row_bytes = pass->inner * fy_size(pass->complex_type);
    int64_t in_step = transform_elements(pass, gives_real, embed) * row_bytes / (1 + takes_real);
    int64_t out_step = transform_elements(pass, takes_real, embed) * row_bytes / (1 + gives_real);
    int direction = pass->kind == FERRY_FFT_FORWARD || takes_real ? CUFFT_FORWARD : CUFFT_INVERSE;

    cufftResult result = cufft.SetStream(plan->handle, queue.stream);
    if (!result && plan->work_bytes) result = cufft.SetWorkArea(plan->handle, work);
    for (int64_t i = 0; !result && i < (pass->inner > 1 ? pass->outer : 1); i++)
        result = cufft.XtExec(plan->handle, in + i * in_step, out + i * out_step, direction);
    return check(result, pass, "run a transform");
}

/* One plan serves both directions, and each call of a strided pass. */
static fy_fft_pass key_of(fy_queue queue, const fy_fft_pass *pass) {
    fy_fft_pass key = *pass;
    key.place = queue.place;
    if (key.inner > 1) key.outer = 1;
    if (key.kind == FERRY_FFT_INVERSE) key.kind = FERRY_FFT_FORWARD;
    return key;
}

static void keep_plan(const fy_fft_pass *key, cached_plan *plan) {
    fy_cached_plan evicted = fy_keep_plan(&cache, key, plan);
    if (evicted.plan) destroy_plan(evicted.key.place, evicted.plan);
    free(evicted.plan);
}

ferry_status fy_cuda_prepare_transform(fy_queue queue, const fy_fft_pass *pass,
                                       int64_t *work_bytes) {
    FY_DEVICE_GUARD(queue.place);
    const fy_fft_pass key = key_of(queue, pass);
    cached_plan *plan = NULL;
    FY_TRY(take_plan(&key, queue.stream, &plan));
    *work_bytes = (int64_t)plan->work_bytes;
    keep_plan(&key, plan);
    return FERRY_OK;
}

ferry_status fy_cuda_transform(fy_queue queue, const fy_fft_pass *pass, char *out, char *in,
                               fy_work_area work) {
    FY_DEVICE_GUARD(queue.place);
    const fy_fft_pass key = key_of(queue, pass);
    cached_plan *plan = NULL;
    FY_TRY(take_plan(&key, queue.stream, &plan));
    /* Another thread may have taken the prepared plan, and a new one need not be the same. */
    ferry_status status =
        (int64_t)plan->work_bytes <= work.bytes
            ? execute(queue, plan, pass, out, in, work.data)
            : FY_FAIL(FERRY_NO_MEMORY, "cuFFT's new plan needs a larger work area");
    keep_plan(&key, plan);
    return status;
}
