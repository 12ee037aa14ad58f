/* NumPy's .npy files. Both functions exit on failure. */
#pragma once

#include <ferry/ferry.h>

/* A new host array, in the file's memory order and this machine's byte order. */
ferry_view npy_read(const char *path);

/* The array is dense in that layout, on the host. */
void npy_write(const char *path, ferry_view array, ferry_layout layout);

ferry_layout npy_layout(ferry_view array);

/* The letter for the type's kind in a header, or 0 if NumPy has no such type. */
static inline char npy_kind(ferry_dtype dtype) {
    switch (dtype) {
    case FERRY_BOOL: return 'b';
    case FERRY_BF16: return 0;
    default: return ferry_dtype_name(dtype)[0];
    }
}

static inline size_t npy_bytes(ferry_dtype dtype, ferry_shape shape) {
    size_t bytes = ferry_dtype_size(dtype);
    for (int a = 0; a < shape.rank; a++) bytes *= (size_t)shape.dim[a];
    return bytes;
}

#define NPY_MAGIC "\x93NUMPY"
#define NPY_NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')
