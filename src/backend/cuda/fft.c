#include "backend/cuda/fft.h"

#include <cufftXt.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "backend/common/fft_cache.h"
#include "backend/cuda/device.h"
#include "backend/cuda/launchers.h"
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
    void *library = NULL;
    FY_TRY(fy_open_cuda_library(FY_CUFFT, &library));
#define FIND(name) cufft.name = __extension__(__typeof__(cufft.name)) dlsym(library, "cufft" #name);
    EACH_FUNCTION(FIND)
    return FERRY_OK;
}

/* cuFFT loads kernels and tables as it plans and runs, and calls a lack of memory for those an
 * internal error. They take tens of MiB, and with a large prime length as much as the array. */
static bool is_short_of_memory(const fy_fft_key *key) {
    enum { KERNEL_BYTES = 256 * FY_MIB, TABLE_BYTES_PER_POINT = 64 };
    size_t free_bytes = 0, total = 0;
    return cudaMemGetInfo(&free_bytes, &total) == cudaSuccess &&
           (int64_t)free_bytes <
               KERNEL_BYTES +
                   fy_max(key->n, fy_max(key->slower[0], key->slower[1])) * TABLE_BYTES_PER_POINT;
}

static bool may_lack_memory(cufftResult result, const fy_fft_key *key) {
    const bool is_vague = result == CUFFT_INTERNAL_ERROR || result == CUFFT_EXEC_FAILED ||
                          result == CUFFT_SETUP_FAILED;
    return is_vague ? is_short_of_memory(key) : result == CUFFT_ALLOC_FAILED;
}

static ferry_status check(cufftResult result, const fy_fft_key *key, const char *action) {
    if (result == CUFFT_SUCCESS) return FERRY_OK;
    if (may_lack_memory(result, key))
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

static cufftResult make_plan(cached_plan *plan, const fy_fft_key *key) {
    static const cufftType types[2][4] = {{CUFFT_C2C, CUFFT_C2C, CUFFT_R2C, CUFFT_C2R},
                                          {CUFFT_Z2Z, CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D}};
    long long lengths[1 + FY_SLOWER_AXES], *n = lengths + FY_SLOWER_AXES, count = key->count;
    *n = key->n;
    int rank = 1;
    for (; rank <= FY_SLOWER_AXES && key->slower[rank - 1]; rank++) {
        *--n = key->slower[rank - 1];
        count /= *n;
    }
    long long stride[2], distance[2];
    for (int side = 0; side < 2; side++) {
        stride[side] = key->is_interleaved[side] ? key->count : 1;
        distance[side] = key->is_interleaved[side] ? 1 : key->n;
    }
    /* Without this, cuFFT takes both sides for dense rows. */
    long long *embed = key->is_interleaved[FY_DST] || key->is_interleaved[FY_SRC] ? n : NULL;
    cufftResult result = cufft.Create(&plan->handle);
    if (result) return result;
    cufft.SetAutoAllocation(plan->handle, 0);
    result = cufft.MakePlanMany64(plan->handle, rank, n, embed, stride[FY_SRC], distance[FY_SRC],
                                  embed, stride[FY_DST], distance[FY_DST],
                                  types[key->complex_type == FERRY_C128][key->kind], count,
                                  &plan->work_bytes);
    if (result) cufft.Destroy(plan->handle);
    return result;
}

typedef struct {
    cached_plan *plan;
    const fy_fft_key *key;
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

static ferry_status take_plan(const fy_fft_key *key, ferry_stream stream, cached_plan **plan) {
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

static ferry_status execute(fy_queue queue, cached_plan *plan, const fy_fft_key *key,
                            const fy_sweep *sweep, char *work) {
    plan->is_in_graph |= fy_cuda_captures(queue.stream);
    const fy_move *signals = &sweep->signals;
    const fy_axis calls = signals->rank > 1 ? signals->axis[1] : (fy_axis){1, {0, 0}};
    cufftResult result = cufft.SetStream(plan->handle, queue.stream);
    if (!result && plan->work_bytes) result = cufft.SetWorkArea(plan->handle, work);
    for (int64_t i = 0; !result && i < calls.n; i++)
        result = cufft.XtExec(plan->handle, signals->data[FY_SRC] + i * calls.stride[FY_SRC],
                              signals->data[FY_DST] + i * calls.stride[FY_DST],
                              fy_is_inverse_fft(sweep->kind) ? CUFFT_INVERSE : CUFFT_FORWARD);
    FY_TRY(check(result, key, "run a transform"));
    if (sweep->factor == 1) return FERRY_OK;
    const ferry_dtype part = fy_part_type(sweep->complex_type);
    const int64_t parts = fy_side_bytes(signals, FY_DST) * sweep->length[FY_DST] / fy_size(part);
    return fy_cuda_status((cudaError_t)fy_launch_scale(signals->data[FY_DST], part, parts,
                                                       sweep->factor, queue.stream),
                          "launch a kernel");
}

/* One plan serves both directions. */
static fy_fft_key key_of(fy_queue queue, const fy_sweep *sweep) {
    fy_fft_key key = {.n = sweep->n,
                      .count = sweep->signals.axis[0].n,
                      .slower = {sweep->slower[0], sweep->slower[1]},
                      .kind = sweep->kind == FERRY_FFT_INVERSE ? FERRY_FFT_FORWARD : sweep->kind,
                      .complex_type = sweep->complex_type,
                      .place = queue.place};
    for (int side = 0; side < 2; side++)
        key.is_interleaved[side] =
            (int16_t)(sweep->length[side] > 1 &&
                      sweep->stride[side] != fy_side_size(&sweep->signals, side));
    return key;
}

static void keep_plan(const fy_fft_key *key, cached_plan *plan) {
    fy_cached_plan evicted = fy_keep_plan(&cache, key, plan);
    if (evicted.plan) destroy_plan(evicted.key.place, evicted.plan);
    free(evicted.plan);
}

ferry_status fy_cuda_prepare_transform(fy_queue queue, const fy_sweep *sweep, int64_t *work_bytes) {
    FY_TRY(fy_load_once(&is_loaded, FY_LOCK_FFT_PLANS, load));
    FY_DEVICE_GUARD(queue.place);
    const fy_fft_key key = key_of(queue, sweep);
    cached_plan *plan = NULL;
    FY_TRY(take_plan(&key, queue.stream, &plan));
    *work_bytes = (int64_t)plan->work_bytes;
    keep_plan(&key, plan);
    return FERRY_OK;
}

ferry_status fy_cuda_transform(fy_queue queue, const fy_sweep *sweep, fy_work_area work) {
    FY_DEVICE_GUARD(queue.place);
    const fy_fft_key key = key_of(queue, sweep);
    cached_plan *plan = NULL;
    FY_TRY(take_plan(&key, queue.stream, &plan));
    /* Another thread may have taken the prepared plan, and a new one need not be the same. */
    ferry_status status =
        (int64_t)plan->work_bytes <= work.bytes
            ? execute(queue, plan, &key, sweep, work.data)
            : FY_FAIL(FERRY_NO_MEMORY, "cuFFT's new plan needs a larger work area");
    keep_plan(&key, plan);
    return status;
}
