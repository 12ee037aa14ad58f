/* The conformance suite for ferry_pad. */
#include <stdlib.h>

#include "support/stores.h"

/* Picks the options, and returns the source's shape. */
static ferry_shape random_inside(ferry_shape outside, ferry_pad_options *options) {
    *options = (ferry_pad_options){.mode = (ferry_mode)random_below(5),
                                   .value = one_in(2) ? 0 : (double)random_below(600) / 2 - 20};
    ferry_shape inside = outside;
    for (int a = 0; a < outside.rank; a++) {
        if (outside.dim[a] == 0 || one_in(3)) continue;
        int64_t widest = one_in(2) && outside.dim[a] > 8 ? 8 : outside.dim[a];
        int64_t border = random_below(widest + (options->mode == FERRY_CONSTANT && one_in(8)));
        inside.dim[a] -= border;
        options->before[a] = one_in(3) ? 0 : random_below(border + 1);
    }
    return inside;
}

static void random_pads(void **state) {
    ferry_place place = site(state);
    for (int i = 0; i < case_count(2000); i++) {
        ferry_pad_options options;
        ferry_shape outside = random_shape(30000), inside = random_inside(outside, &options);
        ferry_dtype from = random_type();
        bool is_local = one_in(2);
        array src =
            array_create(is_local ? place : random_place(place), random_layout(from, inside, true));
        array dst = array_create(is_local ? place : random_place(place),
                                 random_layout(random_target(from), outside, false));
        ferry_stream stream = random_stream(place);
        reference_pad(&dst.mirror, &src.mirror, &options);
        assert_ok(ferry_pad(dst.view, src.view, &options, stream));
        finish_stream(stream);
        const char *what = describe_case(i, dst.view, src.view);
        arena_check(&dst.memory, dst.view.dtype == from ? NULL : &dst.view, what);
        arena_check(&src.memory, NULL, what);
        arena_free(&dst.memory);
        arena_free(&src.memory);
    }
}

static void random_blocked_pads(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < case_count(300); i++) {
        ferry_pad_options options;
        const ferry_shape outside = random_shape(10000), inside = random_inside(outside, &options);
        const ferry_dtype from = random_type();
        array src = array_anywhere(place, from, inside, true);
        array dst = array_anywhere(place, random_target(from), outside, false);
        const ferry_view written = in_arena(&dst);
        reference_pad(&dst.mirror, &src.mirror, &options);
        assert_ok_in_blocks(&dst.memory, element_count(outside),
                            ferry_pad(dst.view, src.view, &options, NULL));
        arena_check(&dst.memory, dst.view.dtype == from ? NULL : &written,
                    describe_case(i, dst.view, src.view));
        arena_free(&dst.memory);
        arena_free(&src.memory);
    }
}

static layout halo_of(layout outside, ferry_shape inside, const ferry_pad_options *options) {
    if (element_count(inside) > 0)
        for (int a = 0; a < inside.rank; a++)
            outside.offset += options->before[a] * outside.stride[a];
    outside.shape = inside;
    return outside;
}

/* In turn: a halo, a dense array that is spread out in place, and any other overlap. */
static void random_pads_within_one_array(void **state) {
    ferry_place place = site(state);
    for (int i = 0; i < case_count(900); i++) {
        ferry_pad_options options;
        ferry_shape outside = random_shape(20000), inside = random_inside(outside, &options);
        ferry_dtype type = random_type(), target = random_target(type);
        layout to =
            i % 3 == 1 ? dense_layout(target, outside) : random_layout(target, outside, false);
        layout from = i % 3 == 0   ? halo_of(to, inside, &options)
                      : i % 3 == 1 ? dense_layout(type, inside)
                                   : random_layout(type, inside, true);
        arena memory =
            arena_create(random_place(place), to.bytes > from.bytes ? to.bytes : from.bytes);
        ferry_view dst = view_in(&memory, &to), src = view_in(&memory, &from);
        char *before = arena_read(&memory);
        ferry_view expected = arena_mirror(&memory, dst, memory.expected);
        ferry_view original = arena_mirror(&memory, src, before);
        reference_pad(&expected, &original, &options);
        ferry_stream stream = random_stream(place);
        assert_ok(ferry_pad(dst, src, &options, stream));
        finish_stream(stream);
        arena_check(&memory, to.dtype == from.dtype ? NULL : &dst, describe_case(i, dst, src));
        free(before);
        arena_free(&memory);
    }
}

/* The values are those of numpy.pad([1, 2, 3], (5, 4), mode). */
static void modes_match_numpy(void **state) {
    ferry_place place = site(state);
    static const int8_t expected[5][12] = {[FERRY_CONSTANT] = {7, 7, 7, 7, 7, 1, 2, 3, 7, 7, 7, 7},
                                           [FERRY_EDGE] = {1, 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3},
                                           [FERRY_REFLECT] = {2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3},
                                           [FERRY_SYMMETRIC] = {2, 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1},
                                           [FERRY_WRAP] = {2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1}};
    const int8_t values[] = {1, 2, 3};
    ferry_view src = ferry_wrap(values, FERRY_I8, FERRY_SHAPE(3), FERRY_ROW_MAJOR, FERRY_HOST);
    array dst = array_create(place, dense_layout(FERRY_I8, FERRY_SHAPE(12)));
    for (ferry_mode mode = FERRY_CONSTANT; mode <= FERRY_WRAP; mode++) {
        ferry_pad_options options = {.mode = mode, .value = 7, .before = {5}};
        assert_ok(ferry_pad(dst.view, src, &options, NULL));
        memcpy(dst.memory.expected, expected[mode], 12);
        arena_check(&dst.memory, NULL, "a pad of three values");
    }
    arena_free(&dst.memory);
}

/* An element of the border takes the value of the last axis on which it lies outside. */
static void write_sides(const ferry_view *dst, ferry_shape inside, const int64_t *before,
                        const ferry_view *values) {
    FOR_EACH_POSITION(p, dst->shape) {
        for (int a = 0; a < inside.rank; a++) {
            if (p.at[a] >= before[a] && p.at[a] < before[a] + inside.dim[a]) continue;
            const char *value = address_of(values, &(position){{a, p.at[a] >= before[a]}});
            if (dst->dtype == values->dtype)
                memcpy(address_of(dst, &p), value, ferry_dtype_size(dst->dtype));
            else
                write_value(dst->dtype, address_of(dst, &p), read_value(values->dtype, value));
        }
    }
}

static void random_constants(void **state) {
    ferry_place place = site(state);
    for (int i = 0; i < case_count(400); i++) {
        ferry_pad_options options;
        const ferry_shape outside = random_shape(5000), inside = random_inside(outside, &options);
        const ferry_shape pairs = FERRY_SHAPE(outside.rank, 2);
        const ferry_shape given[] = {FERRY_SHAPE(), FERRY_SHAPE(2), FERRY_SHAPE(outside.rank, 1),
                                     pairs};
        const ferry_dtype from = random_type();
        array values = array_create(FERRY_HOST, random_layout(from, given[i % 4], true));
        array src = array_create(random_place(place), random_layout(from, inside, true));
        array dst =
            array_create(random_place(place), random_layout(random_target(from), outside, false));
        const ferry_view each_side = ferry_broadcast(values.view, pairs);
        options.mode = FERRY_CONSTANT;
        reference_pad(&dst.mirror, &src.mirror, &options);
        write_sides(&dst.mirror, inside, options.before, &each_side);
        normalise_nans(&dst.mirror);
        ferry_stream stream = random_stream(place);
        assert_ok(ferry_pad_constant(dst.view, src.view, options.before, values.view, stream));
        finish_stream(stream);
        arena_check(&dst.memory, &dst.view, describe_case(i, dst.view, src.view));
        arena_free(&values.memory);
        arena_free(&dst.memory);
        arena_free(&src.memory);
    }
}

static void unusable_constants_are_refused(void **state) {
    ferry_place place = site(state);
    static const ferry_c64 numbers[3];
    const ferry_view three =
        ferry_wrap(numbers, FERRY_C64, FERRY_SHAPE(3), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_view src = ferry_select(ferry_parts(three), ":, 0"), one = ferry_index(src, 0, 0);
    array dst = array_create(place, dense_layout(FERRY_F32, FERRY_SHAPE(5)));
    assert_refused(ferry_pad_constant(dst.view, src, NULL, ferry_index(three, 0, 0), NULL),
                   FERRY_TYPE_MISMATCH, "values is complex64");
    assert_refused(ferry_pad_constant(dst.view, src, NULL, src, NULL), FERRY_SHAPE_MISMATCH,
                   "values (3) does not broadcast to (1, 2)");
    assert_refused(ferry_pad_constant(dst.view, src, (int64_t[]){3}, one, NULL), FERRY_OUT_OF_RANGE,
                   ": before[0] is 3");
    if (is_gpu(place))
        assert_refused(ferry_pad_constant(dst.view, src, NULL, ferry_index(dst.view, 0, 0), NULL),
                       FERRY_BAD_ARGUMENT, "not in FERRY_HOST");
    arena_check(&dst.memory, NULL, "a refused pad");
    arena_free(&dst.memory);
}

TEST_LIST(pad_tests, EVERYWHERE(random_constants), EVERYWHERE(unusable_constants_are_refused),
          EVERYWHERE(random_pads), EVERYWHERE(random_blocked_pads),
          EVERYWHERE(random_pads_within_one_array), EVERYWHERE(modes_match_numpy));
