#include "backend/cuda/library.h"

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

enum { CUDA_MAJOR = CUDART_VERSION / 1000, CUDA_MINOR = CUDART_VERSION % 1000 / 10 };

static const struct {
    const char *name, *use, *package, *file;
    int version;
} libraries[FY_CUDA_LIBRARIES] = {
    [FY_NVRTC] = {"NVRTC", "a formula or a filter", "cuda-nvrtc", "libnvrtc", CUDA_MAJOR},
    [FY_CUFFT] = {"cuFFT", "an FFT", "libcufft", "libcufft", CUFFT_VER_MAJOR}};

typedef struct {
    void *handle;
    char advice[FY_MESSAGE_BYTES]; /* where there is no handle */
} search;

/* In the usual folders, and then in the toolkit's that Ferry was built with. */
static search search_for(fy_cuda_library library) {
    char path[sizeof FY_CUDA_LIBRARY_DIR + 32];
    snprintf(path, sizeof path, "%s/%s.so.%d", FY_CUDA_LIBRARY_DIR, libraries[library].file,
             libraries[library].version);
    search found = {.handle = dlopen(path + sizeof FY_CUDA_LIBRARY_DIR, RTLD_NOW)};
    if (!found.handle) found.handle = dlopen(path, RTLD_NOW);
    if (!found.handle)
        snprintf(found.advice, sizeof found.advice,
                 "%s on a GPU needs %s. Install %s-%d-%d or pip's ndferry[cuda], or put its "
                 "folder in LD_LIBRARY_PATH: %s",
                 libraries[library].use, libraries[library].name, libraries[library].package,
                 CUDA_MAJOR, CUDA_MINOR, dlerror());
    return found;
}

ferry_status fy_open_cuda_library(fy_cuda_library library, void **handle) {
    const search found = search_for(library);
    *handle = found.handle;
    return *handle ? FERRY_OK : FY_FAIL(FERRY_UNSUPPORTED, "%s", found.advice);
}

void fy_describe_cuda_libraries(char *text, size_t size) {
    size_t used = 0;
    for (int i = 0; i < FY_CUDA_LIBRARIES && used < size; i++) {
        const search found = search_for((fy_cuda_library)i);
        struct link_map *file = NULL;
        if (found.handle) dlinfo(found.handle, RTLD_DI_LINKMAP, &file);
        used += (size_t)snprintf(text + used, size - used, "%s%s: %s\n", libraries[i].name,
                                 file ? "" : " is missing", file ? file->l_name : found.advice);
    }
}

ferry_status fy_load_once(atomic_bool *is_loaded, fy_lock_id lock, ferry_status (*load)(void)) {
    if (*is_loaded) return FERRY_OK;
    fy_lock(lock);
    const ferry_status status = *is_loaded ? FERRY_OK : load();
    *is_loaded = status == FERRY_OK;
    fy_unlock(lock);
    return status;
}
