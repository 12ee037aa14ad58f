/* The conformance suite for ferry_copy and ferry_fill. */
#include <math.h>
#include <stdlib.h>

#include "support/arrays.h"
#include "support/device.h"

static void check_copy(int number, array dst, array src, ferry_stream stream) {
    reference_pad(&dst.mirror, &src.mirror, NULL);
    assert_ok(ferry_copy(dst.view, src.view, stream));
    finish_stream(stream);
    const char *what = describe_case(number, dst.view, src.view);
    arena_check(&dst.memory, dst.view.dtype == src.view.dtype ? NULL : &dst.view, what);
    arena_check(&src.memory, NULL, what);
    arena_free(&dst.memory);
    arena_free(&src.memory);
}

static void random_copies(void **state) {
    ferry_place place = site(state);
    const char *routes[] = {"CPU, in rows", "CPU, in tiles", "rows kernel",     "tile kernel",
                            "dense copy",   "one direct",    "dense transfers", "pinned ring"};
    unsigned reached = 0;
    const int cases = case_count(3000);
    for (int i = 0; i < cases; i++) {
        ferry_shape shape = random_shape(one_in(3) ? large_count() : 30000);
        ferry_dtype from = random_type();
        array src = array_create(random_place(place), random_layout(from, shape, true));
        array dst =
            array_create(random_place(place), random_layout(random_target(from), shape, false));
        for (int r = 0; r < 8; r++)
            if (strstr(describe_case(i, dst.view, src.view), routes[r])) reached |= 1U << r;
        check_copy(i, dst, src, random_stream(place));
    }
    if (cases > 2000) assert_int_equal(reached, place == FERRY_HOST ? 3 : 255);
}

/* Large enough for tiles, which random places and sizes reach too seldom. */
static void random_copies_in_one_place(void **state) {
    ferry_place place = site(state);
    for (int i = 0; i < case_count(250); i++) {
        ferry_dtype from = random_type(), to = one_in(2) ? from : random_target(from);
        int64_t count = large_count() / (int64_t)ferry_dtype_size(to);
        ferry_shape shape;
        do shape = random_shape(count);
        while (element_count(shape) < count / 2);
        array src = array_create(place, random_layout(from, shape, true));
        check_copy(i, array_create(place, random_layout(to, shape, false)), src, NULL);
    }
}

/* Dense arrays whose axes are too short for a SIMD tile, as those of pixels and channels are. */
static void random_short_axes(void **state) {
    const ferry_dtype types[] = {FERRY_U8, FERRY_U8, FERRY_I16, FERRY_F32, FERRY_F64, FERRY_C128};
    for (int i = 0; i < case_count(600); i++) {
        ferry_shape shape = {.rank = 2 + (int)random_below(4)};
        do
            for (int a = 0; a < shape.rank; a++)
                shape.dim[a] = 2 + random_below(one_in(2) ? 4 : one_in(3) ? 300 : 30);
        while (element_count(shape) > 100000);
        ferry_dtype type = types[random_below(6)];
        array src = array_create(site(state), shuffled_layout(type, shape));
        check_copy(i, array_create(site(state), shuffled_layout(type, shape)), src, NULL);
    }
}

/* Pixels of a few channels, with gaps between them, and perhaps flipped or repeated. */
static layout pixel_layout(ferry_dtype dtype, ferry_shape shape, bool is_source) {
    layout l = {.dtype = dtype, .shape = shape, .bytes = (int64_t)ferry_dtype_size(dtype)};
    for (int a = shape.rank - 1; a >= 0; a--) {
        if (is_source && one_in(8)) continue;
        const int64_t stride = l.bytes * (one_in(4) ? 2 : 1);
        l.stride[a] = one_in(5) ? -stride : stride;
        if (l.stride[a] < 0) l.offset += (shape.dim[a] - 1) * stride;
        l.bytes = stride * (shape.dim[a] + (one_in(2) ? random_below(4) : 0));
    }
    return l;
}

static void random_short_runs(void **state) {
    const ferry_place place = site(state);
    int in_cells = 0;
    for (int i = 0; i < case_count(600); i++) {
        ferry_shape shape = {.rank = 2 + (int)random_below(4)};
        for (int a = 0; a < shape.rank; a++) shape.dim[a] = 1 + random_below(one_in(4) ? 12 : 4);
        shape.dim[random_below(shape.rank - 1)] =
            1 + random_below(30000 / element_count(shape) + 1);
        const ferry_dtype from = one_in(2) ? FERRY_U8 : random_type(), to = random_target(from);
        const array src =
            array_create(one_in(4) ? FERRY_HOST : place, pixel_layout(from, shape, true));
        const array dst =
            array_create(one_in(4) ? FERRY_HOST : place,
                         one_in(3) ? dense_layout(to, shape) : pixel_layout(to, shape, false));
        in_cells += strstr(describe_case(i, dst.view, src.view), "cells kernel") != NULL;
        check_copy(i, dst, src, NULL);
    }
    if (is_gpu(place)) assert_true(in_cells >= case_count(600) / 8);
}

/* Past the sizes at which writes stream, the ring wraps and a relay has several chunks. */
static void very_large_copies(void **state) {
    ferry_place place = site(state);
    if (device_is_simulated() && place != FERRY_HOST) skip();
    for (int i = 0; i < case_count(place == FERRY_HOST ? 8 : 24); i++) {
        ferry_dtype from = i % 4 == 3 ? FERRY_I32 : random_type(),
                    to = i % 4 == 3 ? FERRY_F64 : from;
        int64_t count = (place == FERRY_HOST ? 20 << 20 : 72 << 20) / (int64_t)ferry_dtype_size(to);
        ferry_shape shape;
        do shape = random_shape(count);
        while (element_count(shape) < count * 3 / 4);
        ferry_place other = place == FERRY_HOST || i % 3 ? FERRY_HOST : FERRY_PINNED;
        array src = array_create(i % 2 ? place : other, random_layout(from, shape, false));
        array dst = array_create(i % 2 ? other : place, random_layout(to, shape, false));
        check_copy(i, dst, src, random_stream(place));
    }
}

/* Random layouts are seldom one run. The second round trip starts in the middle of the ring. */
static void one_long_run_goes_there_and_back(void **state) {
    ferry_place place = site(state);
    const int64_t scale = place == FERRY_HOST ? 9000 : device_is_simulated() ? 500 : 75000;
    for (int i = 0; i < 4; i++) {
        const ferry_shape shape = FERRY_SHAPE(scale * 1000 + random_below(100000));
        layout sides[2] = {dense_layout(FERRY_U8, shape), dense_layout(FERRY_U8, shape)};
        for (layout *l = sides; l < sides + 2; l++) {
            l->offset = random_below(100);
            l->bytes += 200;
        }
        array src = array_create(i % 2 ? place : FERRY_HOST, sides[0]);
        array dst = array_create(i % 2 ? FERRY_HOST : place, sides[1]);
        memcpy(dst.mirror.data, src.mirror.data, (size_t)shape.dim[0]);
        assert_ok(ferry_copy(dst.view, src.view, NULL));
        arena_check(&dst.memory, NULL, describe_case(i, dst.view, src.view));
        arena_free(&dst.memory);
        arena_free(&src.memory);
    }
}

/* Ties, limits and their neighbours, at every scale where some type rounds or saturates. */
static long double hard_value(void) {
    static const int scales[] = {-150, -149, -134, -133, -126, -25, -24, -14, -1, 0,  1,  7,   8,
                                 11,   15,   16,   23,   24,   31,  32,  52,  53, 63, 64, 127, 128};
    static const int bits[] = {1, 8, 9, 11, 12, 23, 24, 25, 52, 53, 54, 63};
    if (one_in(20))
        return (const long double[]){0, -0.0L, INFINITY, -INFINITY, NAN}[random_below(5)];
    if (one_in(5)) return (long double)(random_below(1200) - 600) / 2;
    long double value = 1;
    for (int terms = 0; terms < 3; terms++)
        value += ldexpl(random_below(3) - 1, -bits[random_below(sizeof bits / sizeof *bits)]);
    return ldexpl(one_in(2) ? value : -value, scales[random_below(sizeof scales / sizeof *scales)]);
}

static void every_pair_of_types(void **state) {
    ferry_place place = site(state);
    for (ferry_dtype from = FERRY_BOOL; from <= FERRY_C128; from++)
        for (ferry_dtype to = is_complex(from) ? FERRY_C64 : FERRY_BOOL; to <= FERRY_C128; to++) {
            bool has_every_value = from == FERRY_F16 || from == FERRY_BF16;
            ferry_shape shape = FERRY_SHAPE(has_every_value ? 65536 : 6001);
            array src = array_create(place, dense_layout(from, shape));
            FOR_EACH_POSITION(p, shape) {
                char *at = address_of(&src.mirror, &p);
                if (has_every_value)
                    memcpy(at, &(uint16_t){(uint16_t)p.at[0]}, 2);
                else if (p.at[0] % 8)
                    write_value(from, at, hard_value());
            }
            arena_reset(&src.memory);
            check_copy(from * 100 + to, array_create(place, dense_layout(to, shape)), src, NULL);
        }
}

static void check_overlap(int number, ferry_place place, layout to, layout from,
                          ferry_stream stream) {
    arena memory = arena_create(place, to.bytes > from.bytes ? to.bytes : from.bytes);
    ferry_view dst = view_in(&memory, &to), src = view_in(&memory, &from);
    char *before = arena_read(&memory);
    ferry_view expected = arena_mirror(&memory, dst, memory.expected);
    ferry_view original = arena_mirror(&memory, src, before);
    reference_pad(&expected, &original, NULL);
    assert_ok(ferry_copy(dst, src, stream));
    finish_stream(stream);
    arena_check(&memory, to.dtype == from.dtype ? NULL : &dst, describe_case(number, dst, src));
    free(before);
    arena_free(&memory);
}

static void random_overlaps(void **state) {
    ferry_place place = site(state);
    for (int i = 0; i < case_count(600); i++) {
        ferry_shape shape = random_shape(20000);
        layout from = random_layout(random_type(), shape, true);
        layout to = random_layout(random_target(from.dtype), shape, false);
        if (one_in(3)) {
            from = to;
            from.offset += random_below(40);
            from.bytes += 40;
            to.offset += random_below(40);
        }
        check_overlap(i, random_place(place), to, from, random_stream(place));
    }
}

static void in_place_needs_little_scratch(void **state) {
    ferry_place place = site(state);
    int64_t planes = device_is_simulated() && is_gpu(place) ? 3 : 1200;
    layout narrow = dense_layout(FERRY_I32, FERRY_SHAPE(planes, 41, 50));
    layout wide = dense_layout(FERRY_F64, FERRY_SHAPE(planes, 43, 53));
    wide.shape = narrow.shape;
    if (is_gpu(place)) device_peak_bytes(place);
    check_overlap(0, place, wide, narrow, NULL);
    check_overlap(1, place, narrow, wide, NULL);
    if (is_gpu(place)) assert_in_range(device_peak_bytes(place), 0, 2048);
}

static void random_fills(void **state) {
    ferry_place place = site(state);
    for (int i = 0; i < case_count(600); i++) {
        ferry_shape shape = i == 0 ? FERRY_SHAPE(1100003) : random_shape(30000);
        array dst =
            array_create(random_place(place), i == 0 ? dense_layout(FERRY_F64, shape)
                                                     : random_layout(random_type(), shape, false));
        double value = (double)hard_value();
        FOR_EACH_POSITION(p, shape) write_value(dst.view.dtype, address_of(&dst.mirror, &p), value);
        ferry_stream stream = random_stream(place);
        assert_ok(ferry_fill(dst.view, value, stream));
        finish_stream(stream);
        arena_check(&dst.memory, &dst.view, describe_case(i, dst.view, dst.view));
        arena_free(&dst.memory);
    }
}

TEST_LIST(copy_tests, EVERYWHERE(random_copies), EVERYWHERE(random_copies_in_one_place),
          EVERYWHERE(random_short_axes), EVERYWHERE(random_short_runs),
          EVERYWHERE(very_large_copies), EVERYWHERE(one_long_run_goes_there_and_back),
          EVERYWHERE(every_pair_of_types), EVERYWHERE(random_overlaps),
          EVERYWHERE(in_place_needs_little_scratch), EVERYWHERE(random_fills));
