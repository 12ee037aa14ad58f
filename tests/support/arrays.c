#include "arrays.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "device.h"

static void copy_bytes(ferry_place place, void *dst, const void *src, int64_t bytes) {
    if (is_gpu(place))
        device_copy(dst, src, (size_t)bytes);
    else
        memcpy(dst, src, (size_t)bytes);
}

arena arena_create(ferry_place place, int64_t bytes) {
    bytes += bytes == 0;
    arena a = {ferry_alloc(FERRY_U8, FERRY_SHAPE(bytes), FERRY_ROW_MAJOR, place),
               malloc((size_t)bytes + 8), .bytes = bytes};
    assert_ok(a.buffer.status);
    for (int64_t at = 0; at < bytes; at += 8)
        memcpy(a.expected + at, &(uint64_t){random_bits()}, 8);
    arena_reset(&a);
    return a;
}

void arena_free(arena *a) {
    if (a->store) a->free_store(a->store);
    ferry_free(&a->buffer);
    free(a->expected);
}

void arena_reset(const arena *a) {
    copy_bytes(a->buffer.place, a->buffer.data, a->expected, a->bytes);
}

char *arena_read(const arena *a) {
    char *copy = malloc((size_t)a->bytes);
    copy_bytes(a->buffer.place, copy, a->buffer.data, a->bytes);
    return copy;
}

ferry_view arena_mirror(const arena *a, ferry_view view, char *copy) {
    view.data = copy + ((char *)view.data - (char *)a->buffer.data);
    view.place = FERRY_HOST;
    return view;
}

void arena_check(const arena *a, const ferry_view *converted, const char *what) {
    char *actual = arena_read(a);
    if (converted && memcmp(actual, a->expected, (size_t)a->bytes) != 0) {
        ferry_view mirror = arena_mirror(a, *converted, actual);
        normalise_nans(&mirror);
    }
    int64_t at = memcmp(actual, a->expected, (size_t)a->bytes) == 0 ? a->bytes : 0;
    while (at < a->bytes && actual[at] == a->expected[at]) at++;
    free(actual);
    if (at < a->bytes)
        fail_msg("byte %" PRId64 " of %" PRId64 " is wrong in %s", at, a->bytes, what);
}

ferry_dtype random_type(void) { return FERRY_BOOL + (ferry_dtype)random_below(15); }

ferry_dtype random_target(ferry_dtype from) {
    if (one_in(2)) return from;
    return is_complex(from) ? FERRY_C64 + one_in(2) : random_type();
}

int64_t large_count(void) { return device_is_simulated() ? 80000 : 1200000; }

ferry_shape random_shape(int64_t most) {
    ferry_shape shape = {.rank = (int32_t)(one_in(2) ? 2 + random_below(3) : random_below(9))};
    int64_t room = one_in(8) ? most : 1 + random_below(most < 3000 ? most : 3000);
    for (int a = 0; a < shape.rank; a++) shape.dim[a] = 1;
    for (int tries = 0; tries < 40 && shape.rank > 0; tries++) {
        int64_t *n = &shape.dim[random_below(shape.rank)];
        int64_t longer = one_in(3) ? *n + 1 : *n * (one_in(4) ? 2 + random_below(12) : 2);
        if (element_count(shape) / *n * longer <= room) *n = longer;
    }
    if (shape.rank > 0 && one_in(50)) shape.dim[random_below(shape.rank)] = 0;
    return shape;
}

layout dense_layout(ferry_dtype dtype, ferry_shape shape) {
    layout l = {.dtype = dtype, .shape = shape, .bytes = (int64_t)ferry_dtype_size(dtype)};
    for (int a = shape.rank - 1; a >= 0; a--) {
        l.stride[a] = l.bytes;
        l.bytes *= shape.dim[a];
    }
    return l;
}

typedef struct {
    bool permutes, flips, has_gaps, repeats;
    int64_t unit; /* the offset and the gaps are multiples of it */
} irregularities;

static layout irregular_layout(ferry_dtype dtype, ferry_shape shape, irregularities with) {
    const int64_t size = (int64_t)ferry_dtype_size(dtype), unit = with.unit;
    int order[FERRY_MAX_RANK];
    for (int i = 0; i < shape.rank; i++) {
        int other = with.permutes ? (int)random_below(i + 1) : i;
        order[i] = shape.rank - 1 - i;
        int held = order[other];
        order[other] = order[i];
        order[i] = held;
    }
    /* With no guard, a sanitizer sees a read past either end. */
    layout l = {.dtype = dtype, .shape = shape, .offset = one_in(3) ? 0 : unit * random_below(20)};
    int64_t step = size, end = l.offset + size;
    for (int i = 0; i < shape.rank; i++) {
        int a = order[i];
        if (shape.dim[a] <= 1 || (with.repeats && one_in(2))) {
            l.stride[a] = shape.dim[a] == 1 ? random_below(1000) - 500 : 0;
            continue;
        }
        if (with.has_gaps && one_in(2) && (i > 0 || one_in(3)))
            step += one_in(4) && i < 3 ? step : unit * (1 + random_below(5));
        int64_t reach = (shape.dim[a] - 1) * step;
        l.stride[a] = with.flips && one_in(2) ? -step : step;
        if (l.stride[a] < 0) l.offset += reach;
        end += reach;
        step += reach;
    }
    l.bytes = end + (one_in(3) ? 0 : 40);
    return l;
}

layout random_layout(ferry_dtype dtype, ferry_shape shape, bool is_source) {
    irregularities with = {.permutes = one_in(2)};
    with.flips = one_in(3);
    with.has_gaps = one_in(2);
    with.repeats = is_source && one_in(8);
    with.unit = one_in(10) ? 1 : one_in(3) ? 16 : (int64_t)ferry_dtype_size(dtype);
    return irregular_layout(dtype, shape, with);
}

layout shuffled_layout(ferry_dtype dtype, ferry_shape shape) {
    return irregular_layout(dtype, shape, (irregularities){.permutes = true, .flips = one_in(2)});
}

ferry_view view_in(const arena *a, const layout *l) {
    ferry_view view = ferry_wrap_strided((char *)a->buffer.data + l->offset, l->dtype, l->shape,
                                         l->stride, a->buffer.place);
    assert_ok(view.status);
    return view;
}

array array_create(ferry_place place, layout l) {
    array made = {.memory = arena_create(place, l.bytes)};
    made.view = view_in(&made.memory, &l);
    made.mirror = arena_mirror(&made.memory, made.view, made.memory.expected);
    return made;
}

const char *describe_case(int number, ferry_view dst, ferry_view src) {
    static _Thread_local char text[2048];
    FILE *out = fmemopen(text, sizeof text, "w");
    fprintf(out, "case %d", number);
    for (int side = 0; side < 2; side++) {
        const ferry_view *view = side ? &src : &dst;
        fprintf(out, "\n%s %s, place %x, at %p:", side ? "src" : "dst",
                ferry_dtype_name(view->dtype), view->place, view->data);
        for (int a = 0; a < view->shape.rank; a++)
            fprintf(out, " %" PRId64 "x%" PRId64, view->shape.dim[a], view->stride[a]);
    }
    char route[256];
    if (ferry_explain(dst, src, route, sizeof route) == FERRY_OK) fprintf(out, "\n%s", route);
    fclose(out);
    return text;
}
