/* CUDA's large libraries are loaded on first use, so that a program without them still starts. */
#pragma once

#include <dlfcn.h>
#include <stdio.h>

/* From the usual folders, or else the toolkit's that Ferry was built with. If it gives null,
 * dlerror() says why. */
static inline void *fy_open_cuda_library(const char *name, int version) {
    char path[sizeof FY_CUDA_LIBRARY_DIR + 32];
    snprintf(path, sizeof path, "%s/lib%s.so.%d", FY_CUDA_LIBRARY_DIR, name, version);
    void *library = dlopen(path + sizeof FY_CUDA_LIBRARY_DIR, RTLD_NOW);
    return library ? library : dlopen(path, RTLD_NOW);
}
