/* What reading and writing .mat files of version 7.3 share. */
#pragma once

#include <hdf5.h>
#include <stdlib.h>

#include "form.h"

/* After an error HDF5 would print pages, and crash at exit. Each thread has its own setting. Its
 * lock on a whole file would, over NFS, collide with the command's own. */
static inline void start_hdf5(void) {
    if (!getenv("HDF5_USE_FILE_LOCKING")) setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static inline hid_t hdf5_number_type(ferry_dtype dtype) {
    const hid_t types[] = {[FERRY_BOOL] = H5T_NATIVE_UINT8, [FERRY_I8] = H5T_NATIVE_INT8,
                           [FERRY_U8] = H5T_NATIVE_UINT8,   [FERRY_I16] = H5T_NATIVE_INT16,
                           [FERRY_U16] = H5T_NATIVE_UINT16, [FERRY_I32] = H5T_NATIVE_INT32,
                           [FERRY_U32] = H5T_NATIVE_UINT32, [FERRY_I64] = H5T_NATIVE_INT64,
                           [FERRY_U64] = H5T_NATIVE_UINT64, [FERRY_F32] = H5T_NATIVE_FLOAT,
                           [FERRY_F64] = H5T_NATIVE_DOUBLE};
    return types[dtype];
}

/* An element as it lies in memory, for H5Tclose. A complex one is a pair with these names. */
static inline hid_t hdf5_element_type(ferry_dtype dtype, const char *real, const char *imaginary) {
    const hid_t part = hdf5_number_type(part_type(dtype));
    if (!is_complex(dtype)) return H5Tcopy(part);
    const hid_t pair = H5Tcreate(H5T_COMPOUND, ferry_dtype_size(dtype));
    H5Tinsert(pair, real, 0, part);
    H5Tinsert(pair, imaginary, H5Tget_size(part), part);
    return pair;
}
