/* Stores in host memory, which watch how Ferry uses them. */
#pragma once

#include <stdatomic.h>

#include "arrays.h"

typedef struct test_store {
    ferry_store store;
    ferry_view whole;   /* owns the store */
    ferry_view backing; /* its values */
    atomic_int inside, reads, writes, commits, closes;
    atomic_int calls_until_failure; /* 0 for none */
    atomic_llong elements_read, elements_written;
    atomic_bool was_misused;

    /* If not null, one byte for each element, which a read or a write of it sets. */
    atomic_uchar *touched;
} test_store;

/* `form` gives the type, shape, order, chunks and thread safety. The values are random. */
array stored_array(ferry_store form);

/* Any order and chunks, and a view that may be permuted, flipped, cropped, stepped or indexed. */
array random_stored_array(ferry_dtype dtype, ferry_shape shape);

/* That, or an array in any layout and place. */
array array_anywhere(ferry_place main_place, ferry_dtype dtype, ferry_shape shape, bool is_source);

/* The array's elements within its arena's own memory, for arena_check and arena_mirror. */
ferry_view in_arena(const array *a);

/* A memory limit that cuts an array of this size into a few blocks, or into dozens. */
size_t tiny_limit(int64_t elements);

/* Doubles the limit after a refusal, which must have left the arena as `before` has it. */
bool was_refused(ferry_status status, size_t *limit, const arena *a, const char *before);

/* Makes a call that writes the arena, under ever higher limits until one lets it succeed. */
#define assert_ok_in_blocks(arena, elements, call)                                                 \
    do {                                                                                           \
        char *before_call = arena_read(arena);                                                     \
        size_t tried_limit = tiny_limit(elements);                                                 \
        do assert_ok(ferry_set_memory_limit(tried_limit));                                         \
        while (was_refused(call, &tried_limit, arena, before_call));                               \
        free(before_call);                                                                         \
    } while (0)
