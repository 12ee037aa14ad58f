/* How an array lies in a file: densely, in one of the two orders. */
#pragma once

#include <ferry/ferry.h>
#include <stdbool.h>

/* A length that only the end of a stream will tell. */
enum { UNKNOWN = -1 };

typedef enum { NPY = 1, MAT, RAW } file_format;

typedef struct form {
    ferry_dtype dtype;
    ferry_shape shape;
    ferry_layout layout;
    bool is_swapped; /* it has the other byte order */
} form;

#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')
#define OTHER_ORDER ('<' ^ '>' ^ NATIVE_ORDER)

static inline bool is_complex(ferry_dtype dtype) {
    return dtype == FERRY_C64 || dtype == FERRY_C128;
}

static inline ferry_dtype part_type(ferry_dtype dtype) {
    return is_complex(dtype) ? dtype - FERRY_C64 + FERRY_F32 : dtype;
}

/* Takes NumPy's codes, such as "f4". 0 if there is no such type. */
ferry_dtype dtype_of_code(const char *code);

/* The letter of the type's code, or 0 if NumPy has no such type. */
char kind_of(ferry_dtype dtype);

/* Exits if the array is too large for the library. */
void check_size(const form *f, const char *name);

int slowest_axis(const form *f);
bool has_unknown_length(const form *f);

/* A slab is some frames of an array: `count` runs of bytes, `step` apart in the file. */
typedef struct {
    int64_t first, bytes, step, count;
} runs;

runs runs_of_slab(const form *f, int axis, int64_t start, int64_t frames);

int64_t frame_bytes(const form *f, int axis);

/* A box, which is not empty, takes this many such sets of runs. They follow each other in a dense
 * copy of it. */
int64_t count_run_sets(const form *f, ferry_shape box);
runs runs_of_box(const form *f, ferry_shape box, const int64_t *origin, int64_t set);

void swap_bytes(ferry_dtype dtype, void *data, int64_t bytes);

typedef struct {
    char text[256];
} words;

words shape_words(ferry_shape shape);
words form_words(const form *f);

/* A name by which a library opens the very file that is open here. */
words descriptor_path(int descriptor);
