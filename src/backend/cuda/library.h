/* CUDA's large libraries are loaded on first use, so that a program without them still starts. */
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#include "system/lock.h"
#include "view/error.h"

/* From the usual folders, or else the toolkit's that Ferry was built with. If it gives null,
 * dlerror() says why. */
static inline void *fy_open_cuda_library(const char *name, int version) {
    char path[sizeof FY_CUDA_LIBRARY_DIR + 32];
    snprintf(path, sizeof path, "%s/lib%s.so.%d", FY_CUDA_LIBRARY_DIR, name, version);
    void *library = dlopen(path + sizeof FY_CUDA_LIBRARY_DIR, RTLD_NOW);
    return library ? library : dlopen(path, RTLD_NOW);
}

/* Calls `load` under the lock, until it has once succeeded. */
static inline ferry_status fy_load_once(atomic_bool *is_loaded, fy_lock_id lock,
                                        ferry_status (*load)(void)) {
    if (*is_loaded) return FERRY_OK;
    fy_lock(lock);
    const ferry_status status = *is_loaded ? FERRY_OK : load();
    *is_loaded = status == FERRY_OK;
    fy_unlock(lock);
    return status;
}
