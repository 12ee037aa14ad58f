/* Element types, byte orders, shapes and units, as files name them. */
#pragma once

#include "error.h"

#define IO_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define IO_NATIVE_ORDER (IO_IS_BIG_ENDIAN ? '>' : '<')
#define IO_OTHER_ORDER (IO_IS_BIG_ENDIAN ? '<' : '>')
#define IO_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* No file is this large, and a damaged header of a sparse one must not start a job of years. */
#define IO_MOST_BYTES ((int64_t)1 << 48)

static inline int64_t io_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t io_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t io_ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0); }

static inline int64_t io_size(ferry_dtype dtype) { return (int64_t)ferry_dtype_size(dtype); }

static inline bool io_is_complex(ferry_dtype dtype) {
    return dtype == FERRY_C64 || dtype == FERRY_C128;
}

static inline ferry_dtype io_part_type(ferry_dtype dtype) {
    return io_is_complex(dtype) ? dtype - FERRY_C64 + FERRY_F32 : dtype;
}

/* The letter of NumPy's code for the type, or 0 if it has no such type. */
char io_kind_of(ferry_dtype dtype);

/* These give 0 where there is no such type. They take 'f' and 4, "f4" and "float32". */
ferry_dtype io_dtype_of_kind(char kind, int64_t size);
ferry_dtype io_dtype_of_code(const char *code);
ferry_dtype io_dtype_of_name(const char *name);

void io_swap_bytes(ferry_dtype dtype, void *data, int64_t bytes);

/* An unsigned number of 1 to 8 bytes. */
uint64_t io_load(const void *data, int bytes, bool is_big_endian);

/* The bytes of a dense array, or -1 if a length is negative or they pass IO_MOST_BYTES. */
int64_t io_bytes_of(ferry_dtype dtype, ferry_shape shape);
ferry_status io_check_size(ferry_dtype dtype, ferry_shape shape, const char *name);

/* The axis that is i-th from the fastest. */
static inline int io_axis_at(ferry_layout order, int rank, int i) {
    return order == FERRY_COL_MAJOR ? i : rank - 1 - i;
}

int io_slowest_axis(ferry_layout order, int rank);
void io_dense_strides(int64_t *stride, ferry_dtype dtype, ferry_shape shape, ferry_layout order);

/* 0 for a unit that is not a known length. */
double io_micrometres_in(const char *unit);

/* Ignores what cannot be a spacing. A length in another unit than the array's is converted. */
void io_set_spacing(ferry_array_info *info, int axis, double spacing, const char *unit);
bool io_has_spacing(const ferry_array_info *info);
