#include "backend/cuda/kernel_cache.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/memory.h"
#include "backend/cuda/nvrtc.h"
#include "backend/cuda/source.h"
#include "system/lock.h"
#include "system/shortage.h"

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
    fy_kernel_form form;
    int steps;
    fy_step step[];
};

static fy_kernel *newest;

static size_t step_bytes(const fy_program *program) {
    return (size_t)program->steps * sizeof(fy_step);
}

static size_t form_bytes(const fy_kernel_form *form) {
    return offsetof(fy_kernel_form, array) + form->arrays * sizeof *form->array;
}

static void use(fy_kernel *kernel, bool is_captured) {
    kernel->users += 1 + (is_captured && !kernel->is_in_graph);
    kernel->is_in_graph |= is_captured;
    kernel->older = newest;
    newest = kernel;
}

static fy_kernel *find(const fy_kernel *key, const fy_kernel_form *form,
                       const fy_program *program) {
    for (fy_kernel **link = &newest, *kernel; (kernel = *link); link = &kernel->older) {
        if (kernel->hash != key->hash || kernel->place != key->place ||
            kernel->resets != key->resets || kernel->steps != program->steps ||
            memcmp(&kernel->form, form, form_bytes(form)) != 0 ||
            memcmp(kernel->step, program->step, step_bytes(program)) != 0)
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

static ferry_status load(fy_kernel *kernel, const fy_program *program) {
    char *source = fy_write_source(&kernel->form, program);
    if (!source) return FY_FAIL(FERRY_NO_MEMORY, "no memory for a kernel's source");
    fy_bytes code = {NULL, 0};
    const ferry_status status = fy_compile(source, fy_cuda_architecture(kernel->place), &code);
    free(source);
    FY_TRY(status);
    CUresult result = fy_driver.load_module(&kernel->module, code.data);
    free(code.data);
    if (!result) {
        result = fy_driver.get_function(&kernel->function[0], kernel->module, "ferry_formula");
        if (!result && kernel->form.kind == FY_REDUCTION_KERNEL)
            result = fy_driver.get_function(&kernel->function[1], kernel->module, "ferry_join");
        if (result) fy_driver.unload_module(kernel->module);
    }
    return fy_cuda_status((cudaError_t)result, "load a formula's kernel");
}

ferry_status fy_take_kernel(fy_queue queue, const fy_kernel_form *form, const fy_program *program,
                            fy_kernel **kernel) {
    const bool is_captured = fy_cuda_captures(queue.stream);
    const fy_kernel key = {
        .place = queue.place,
        .resets = fy_cuda_resets(queue.place),
        .hash = fy_hash(fy_hash(0, form, form_bytes(form)), program->step, step_bytes(program)),
        .form = *form,
        .steps = program->steps};
    fy_lock(FY_LOCK_KERNELS);
    *kernel = find(&key, form, program);
    if (*kernel) use(*kernel, is_captured);
    fy_unlock(FY_LOCK_KERNELS);
    if (*kernel) return FERRY_OK;

    /* No lock is held meanwhile. Threads that want the same kernel each build one. */
    fy_kernel *made = fy_calloc(sizeof *made + step_bytes(program));
    if (!made) return FY_FAIL(FERRY_NO_MEMORY, "no memory for a kernel");
    memcpy(made, &key, sizeof key);
    memcpy(made->step, program->step, step_bytes(program));
    const ferry_status status = load(made, program);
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

CUfunction fy_kernel_function(const fy_kernel *kernel, int launch) {
    return kernel->function[launch];
}
