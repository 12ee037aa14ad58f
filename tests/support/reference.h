/* Slow and plain versions of what Ferry does, on host views. They share no code with it. */
#pragma once

#include <complex.h>

#include "suite.h"

typedef struct {
    int64_t at[FERRY_MAX_RANK];
} position;

int64_t element_count(ferry_shape shape);
void advance(position *p, ferry_shape shape);

#define FOR_EACH_POSITION(p, shape)                                                                \
    for (int64_t p##_left = element_count(shape); p##_left > 0; p##_left = 0)                      \
        for (position p = {{0}}; p##_left-- > 0; advance(&(p), shape))

char *address_of(const ferry_view *view, const position *p);

static inline bool is_complex(ferry_dtype dtype) {
    return dtype == FERRY_C64 || dtype == FERRY_C128;
}

/* A long double holds every value of every type exactly. */
long double complex read_value(ferry_dtype dtype, const void *from);
void write_value(ferry_dtype dtype, void *to, long double complex value);

/* Gives every NaN the bits that write_value does. */
void normalise_nans(const ferry_view *view);

/* With equal shapes and no options, this is a copy. */
void reference_pad(const ferry_view *dst, const ferry_view *src, const ferry_pad_options *options);
