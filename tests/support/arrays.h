/* Random views, inside random bytes that must not change. */
#pragma once

#include "reference.h"

/* Memory in any place, with a copy on the host of what it should hold. */
typedef struct {
    ferry_view buffer;
    char *expected;
    int64_t bytes;
    struct test_store *store; /* null, or what keeps its values here; see stores.h */
    void (*free_store)(struct test_store *);
} arena;

arena arena_create(ferry_place place, int64_t bytes);
void arena_free(arena *a);

/* Makes the memory equal to `expected`. */
void arena_reset(const arena *a);

/* A new copy of the memory, for free(). */
char *arena_read(const arena *a);

/* A view of the arena, as one of `copy` instead. */
ferry_view arena_mirror(const arena *a, ferry_view view, char *copy);

/* Fails unless every byte is as expected. Inside `converted`, if given, all NaNs are alike. */
void arena_check(const arena *a, const ferry_view *converted, const char *what);

/* Strides, and where the first element lies among `bytes` bytes. */
typedef struct {
    ferry_dtype dtype;
    ferry_shape shape;
    int64_t stride[FERRY_MAX_RANK], offset, bytes;
} layout;

ferry_dtype random_type(void);

/* A type that `from` converts to; often the same. */
ferry_dtype random_target(ferry_dtype from);

/* Mostly small, and sometimes of up to `most` elements. */
ferry_shape random_shape(int64_t most);

/* Enough for several chunks and tiles on the back end under test. */
int64_t large_count(void);

/* Permuted, flipped, stepped, cropped or misaligned. A source may also be broadcast. */
layout random_layout(ferry_dtype dtype, ferry_shape shape, bool is_source);

/* Permuted and flipped, with no gaps. */
layout shuffled_layout(ferry_dtype dtype, ferry_shape shape);
layout dense_layout(ferry_dtype dtype, ferry_shape shape);
ferry_view view_in(const arena *a, const layout *l);

typedef struct {
    arena memory;
    ferry_view view, mirror; /* `mirror` is the same view of memory.expected */
} array;

array array_create(ferry_place place, layout l);

/* Text for a failure: the case's number, both layouts and the route. */
const char *describe_case(int number, ferry_view dst, ferry_view src);
