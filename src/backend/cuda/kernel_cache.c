#include "backend/cuda/kernel_cache.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/memory.h"
#include "backend/cuda/nvrtc.h"
#include "system/lock.h"
#include "system/shortage.h"
#include "system/stack.h"

/* At tens of KiB each, on the host and on a GPU. */
enum { MOST_KERNELS = 512 };

struct fy_kernel {
    fy_kernel *older;
    ferry_place place;
    uint32_t resets;
    uint64_t hash;
    atomic_int users; /* rises only under the lock; a graph that may replay it counts for ever */
    bool is_in_graph;
    CUmodule module;
    CUfunction function[2];
    void (*write_source)(FILE *out, const void *context);
    size_t key_size;
    char key[];
};

static fy_kernel *newest;

static void use(fy_kernel *kernel, bool is_captured) {
    kernel->users += 1 + (is_captured && !kernel->is_in_graph);
    kernel->is_in_graph |= is_captured;
    kernel->older = newest;
    newest = kernel;
}

static bool has_key(const fy_kernel *kernel, const fy_kernel_recipe *recipe) {
    const size_t first = recipe->key[0].size, second = recipe->key[1].size;
    return kernel->write_source == recipe->write_source && kernel->key_size == first + second &&
           memcmp(kernel->key, recipe->key[0].data, first) == 0 &&
           (!second || memcmp(kernel->key + first, recipe->key[1].data, second) == 0);
}

static fy_kernel *find(const fy_kernel *wanted, const fy_kernel_recipe *recipe) {
    for (fy_kernel **link = &newest, *kernel; (kernel = *link); link = &kernel->older) {
        if (kernel->hash != wanted->hash || kernel->place != wanted->place ||
            kernel->resets != wanted->resets || !has_key(kernel, recipe))
            continue;
        *link = kernel->older;
        return kernel;
    }
    return NULL;
}

/* Unlinks the oldest idle kernel, if there are too many. */
static fy_kernel *evict(void) {
    fy_kernel **oldest = NULL;
    int idle = 0;
    for (fy_kernel **link = &newest; *link; link = &(*link)->older) {
        if ((*link)->users > 0) continue;
        oldest = link;
        idle++;
    }
    if (idle < MOST_KERNELS) return NULL;
    fy_kernel *kernel = *oldest;
    *oldest = kernel->older;
    return kernel;
}

/* Its last launch may still be queued. */
static void unload(const fy_kernel *kernel) {
    if (kernel->resets != fy_cuda_resets(kernel->place)) return;
    FY_DEVICE_GUARD_OR(kernel->place, );
    if (fy_cuda_wait_for_all(kernel->place) == FERRY_OK) fy_driver.unload_module(kernel->module);
}

/* For free(), or null if there is no memory. */
static char *source_of(const fy_kernel_recipe *recipe) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    recipe->write_source(out, recipe->context);
    const bool has_failed = ferror(out);
    if (fclose(out) == 0 && !has_failed) return text;
    free(text);
    return NULL;
}

typedef struct {
    fy_kernel *kernel;
    const fy_kernel_recipe *recipe;
    fy_bytes code;
    CUresult result;
} loading;

/* The driver's loader needs a deep stack. */
static void *load_on_any_thread(void *argument) {
    loading *job = argument;
    fy_kernel *kernel = job->kernel;
    FY_DEVICE_GUARD_OR(kernel->place, NULL);
    job->result = fy_driver.load_module(&kernel->module, job->code.data);
    if (job->result) return NULL;
    const char *const *names = job->recipe->function;
    for (int i = 0; i < 2 && names[i] && !job->result; i++)
        job->result = fy_driver.get_function(&kernel->function[i], kernel->module, names[i]);
    if (job->result) fy_driver.unload_module(kernel->module);
    return NULL;
}

static ferry_status load(fy_kernel *kernel, const fy_kernel_recipe *recipe) {
    char *source = source_of(recipe);
    if (!source) return FY_FAIL(FERRY_NO_MEMORY, "no memory for a kernel's source");
    loading job = {kernel, recipe, .result = CUDA_ERROR_INVALID_CONTEXT};
    ferry_status status = fy_compile(source, fy_cuda_architecture(kernel->place), &job.code);
    free(source);
    FY_TRY(status);
    status = fy_call_with_stack(load_on_any_thread, &job);
    free(job.code.data);
    FY_TRY(status);
    return fy_cuda_status((cudaError_t)job.result, "load a kernel");
}

ferry_status fy_take_kernel(fy_queue queue, const fy_kernel_recipe *recipe, fy_kernel **kernel) {
    const bool is_captured = fy_cuda_captures(queue.stream);
    const size_t first = recipe->key[0].size, second = recipe->key[1].size;
    const fy_kernel wanted = {
        .place = queue.place,
        .resets = fy_cuda_resets(queue.place),
        .hash = fy_hash(fy_hash(0, recipe->key[0].data, first), recipe->key[1].data, second),
        .write_source = recipe->write_source,
        .key_size = first + second};
    fy_lock(FY_LOCK_KERNELS);
    *kernel = find(&wanted, recipe);
    if (*kernel) use(*kernel, is_captured);
    fy_unlock(FY_LOCK_KERNELS);
    if (*kernel) return FERRY_OK;

    /* No lock is held meanwhile. Threads that want the same kernel each build one. */
    fy_kernel *made = fy_calloc(sizeof *made + wanted.key_size);
    if (!made) return FY_FAIL(FERRY_NO_MEMORY, "no memory for a kernel");
    memcpy(made, &wanted, sizeof wanted);
    memcpy(made->key, recipe->key[0].data, first);
    if (second) memcpy(made->key + first, recipe->key[1].data, second);
    const ferry_status status = load(made, recipe);
    if (status != FERRY_OK) {
        free(made);
        return status;
    }
    fy_lock(FY_LOCK_KERNELS);
    use(made, is_captured);
    fy_kernel *evicted = evict();
    fy_unlock(FY_LOCK_KERNELS);
    if (evicted) unload(evicted);
    free(evicted);
    *kernel = made;
    return FERRY_OK;
}

void fy_return_kernel(fy_kernel *kernel) { kernel->users--; }

CUfunction fy_kernel_function(const fy_kernel *kernel, int number) {
    return kernel->function[number];
}
