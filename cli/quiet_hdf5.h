/* matio uses HDF5, if it was built with it, for version 7.3. */
#pragma once

#include <stddef.h>
#include <stdint.h>

__attribute__((weak)) int H5dont_atexit(void);
__attribute__((weak)) int H5Eset_auto2(int64_t stack, void *function, void *data);

/* After an error HDF5 would print pages, and crash at exit. Each thread has its own setting. */
static inline void quieten_hdf5(void) {
    if (H5dont_atexit) H5dont_atexit();
    if (H5Eset_auto2) H5Eset_auto2(0, NULL, NULL);
}
