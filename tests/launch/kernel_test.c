/* Kernels that are right. The C++ and CUDA tests include this file. */
#include "common.h"

FERRY_KERNEL int64_t nest(ferry_view a, int axis, int64_t outer, int64_t i) {
    return outer * a.shape.dim[axis] + i;
}

/* Each adds its row-major number, so that a second visit shows. */
FERRY_KERNEL void number_1(ferry_view a) {
    FERRY_FOR_EACH(a, i) FERRY_AT(int64_t, a, i) += i + 1;
}
FERRY_KERNEL void number_2(ferry_view a) {
    FERRY_FOR_EACH(a, i, j) FERRY_AT(int64_t, a, i, j) += nest(a, 1, i, j) + 1;
}
FERRY_KERNEL void number_3(ferry_view a) {
    FERRY_FOR_EACH(a, i, j, k) FERRY_AT(int64_t, a, i, j, k) += nest(a, 2, nest(a, 1, i, j), k) + 1;
}

#define NUMBER(rank, ...)                                                                          \
    FERRY_KERNEL void number_##rank(ferry_view a) {                                                \
        FERRY_FOR_EACH(a, __VA_ARGS__) {                                                           \
            const int64_t index[] = {__VA_ARGS__};                                                 \
            int64_t number = 0;                                                                    \
            for (int axis = 0; axis < (rank); axis++) number = nest(a, axis, number, index[axis]); \
            FERRY_AT(int64_t, a, __VA_ARGS__) += number + 1;                                       \
        }                                                                                          \
    }
NUMBER(4, i, j, k, l)
NUMBER(5, i, j, k, l, m)
NUMBER(6, i, j, k, l, m, n)
NUMBER(7, i, j, k, l, m, n, o)
NUMBER(8, i, j, k, l, m, n, o, p)

static ferry_status number(ferry_view a, ferry_view cover, ferry_stream stream) {
    switch (a.shape.rank) {
    case 1: return FERRY_LAUNCH(number_1, cover, stream, a);
    case 2: return FERRY_LAUNCH(number_2, cover, stream, a);
    case 3: return FERRY_LAUNCH(number_3, cover, stream, a);
    case 4: return FERRY_LAUNCH(number_4, cover, stream, a);
    case 5: return FERRY_LAUNCH(number_5, cover, stream, a);
    case 6: return FERRY_LAUNCH(number_6, cover, stream, a);
    case 7: return FERRY_LAUNCH(number_7, cover, stream, a);
    default: return FERRY_LAUNCH(number_8, cover, stream, a);
    }
}

static ferry_shape random_lengths(int rank, int64_t most) {
    ferry_shape shape = {rank, {1, 1, 1, 1, 1, 1, 1, 1}};
    for (int tries = 0; tries < 60; tries++) {
        int64_t *n = &shape.dim[one_in(3) ? rank - 1 : random_below(rank)];
        int64_t longer = one_in(3) ? *n + 1 : *n * (2 + random_below(3));
        if (count_of(shape) / *n * longer <= most) *n = longer;
    }
    return shape;
}

static ferry_view random_part(ferry_view view) {
    int axes[FERRY_MAX_RANK] = {0};
    for (int a = 0; a < view.shape.rank; a++) {
        int other = one_in(2) ? a : (int)random_below(a + 1);
        axes[a] = axes[other];
        axes[other] = a;
        if (one_in(6)) view = ferry_slice(view, a, view.shape.dim[a] > 1, FERRY_END, 1 + one_in(2));
        if (one_in(6)) view = ferry_flip(view, a);
    }
    return ferry_permute(view, axes);
}

static void each_index_is_visited_once(void **state) {
    ferry_place place = site(state);
    const int64_t large = is_gpu(place) ? 12000000 : 100000;
    for (int i = 0; i < case_count(160); i++) {
        ferry_shape shape = random_lengths(1 + i % 8, one_in(5) ? large : 1 + random_below(5000));
        ferry_layout layout = one_in(2) ? FERRY_ROW_MAJOR : FERRY_COL_MAJOR;
        if (count_of(shape) < 5000 && one_in(2)) layout |= FERRY_PITCHED;
        ferry_view whole = zeros(FERRY_I64, shape, layout, place), a = random_part(whole);
        /* A view to cover that is too small costs only time. */
        ferry_view cover = one_in(6) ? ferry_slice(a, 0, 0, 1, 1) : a;
        ferry_stream stream = ferry_gpu_count() == 1 ? random_stream(place) : NULL;
        assert_ok(number(a, cover, stream));
        finish_stream(stream);
        assert_counts_up(a);
        assert_ok(ferry_fill(a, 0, NULL));
        assert_true(sum_of(whole) == 0);
        ferry_free(&whole);
    }
}

FERRY_KERNEL void mark_the_end(ferry_view marks, ferry_view space) {
    FERRY_FOR_EACH(space, i) {
        const int64_t from_end = space.shape.dim[0] - 1 - i;
        if (from_end < marks.shape.dim[0]) FERRY_AT(int64_t, marks, from_end) += from_end + 1;
    }
}

FERRY_KERNEL void add_one(ferry_view a) {
    FERRY_FOR_EACH(a, i, j) FERRY_AT(uint8_t, a, i, j)++;
}

FERRY_KERNEL void find_other_than_one(ferry_view found, ferry_view a) {
    FERRY_FOR_EACH(a, i)
        if (FERRY_AT(uint8_t, a, i) != 1) FERRY_AT(int64_t, found, 0) = 0;
}

static void indices_pass_32_bits(void **state) {
    ferry_place place = site(state);
    bool is_quick = is_gpu(place) || strcmp(VARIANT, "/openmp") == 0;
    if (!is_quick || case_count(100) < 100) skip();
    const int64_t side = 65537;
    ferry_view marks = zeros(FERRY_I64, FERRY_SHAPE(1000), FERRY_ROW_MAJOR, place);
    ferry_view space = ferry_broadcast(ferry_index(marks, 0, 0), FERRY_SHAPE(side * side));
    assert_ok(FERRY_LAUNCH(mark_the_end, space, NULL, marks, space));
    if (is_gpu(place)) {
        ferry_view a = zeros(FERRY_U8, FERRY_SHAPE(side, side), FERRY_COL_MAJOR, place);
        ferry_view flat = ferry_reshape(a, space.shape, FERRY_COL_MAJOR);
        assert_ok(FERRY_LAUNCH(add_one, a, NULL, a));
        assert_ok(FERRY_LAUNCH(find_other_than_one, flat, NULL, marks, flat));
        assert_true(sum_of(ferry_index(a, 1, -1)) == (double)side);
        ferry_free(&a);
    }
    assert_counts_up(marks);
    ferry_free(&marks);
}

typedef struct {
    ferry_view view;
} holder;

FERRY_KERNEL void number_held(holder h) { number_2(h.view); }

FERRY_KERNEL void number_all_but_the_last_row(ferry_view a) {
    a.shape.dim[0]--;
    number_2(a);
}

static void views_that_the_launch_cannot_see(void **state) {
    ferry_view a = zeros(FERRY_I64, FERRY_SHAPE(37, 41), FERRY_COL_MAJOR, site(state));
    const holder h = {a};
    assert_ok(FERRY_LAUNCH(number_held, a, NULL, h));
    assert_counts_up(a);
    assert_ok(ferry_fill(a, 0, NULL));
    assert_ok(FERRY_LAUNCH(number_all_but_the_last_row, a, NULL, a));
    assert_counts_up(ferry_select(a, ":-1"));
    assert_true(sum_of(ferry_select(a, "-1")) == 0);
    ferry_free(&a);
}

FERRY_KERNEL void add_to_even(ferry_view a, float amount, int times) {
    FERRY_FOR_EACH(a, i) {
        if (i % 4 == 1) continue;
        if (i % 4 == 3) break;
        FERRY_AT(float, a, i) += amount * (float)times;
    }
}

static void arguments_are_evaluated_once(void **state) {
    ferry_view a = zeros(FERRY_F32, FERRY_SHAPE(4000), FERRY_ROW_MAJOR, site(state));
    int times = 3;
    assert_ok(FERRY_LAUNCH(add_to_even, a, NULL, ferry_select(a, ":"), 0.5F, times++));
    assert_int_equal(times, 4);
    assert_true(sum_of(a) == 2000 * 1.5);
    assert_ok(FERRY_LAUNCH(add_to_even, ferry_select(a, ":0"), NULL, ferry_select(a, ":0"), 1, 1));
    assert_true(sum_of(a) == 2000 * 1.5);
    ferry_free(&a);
}

FERRY_KERNEL void running_count(ferry_view a) {
    FERRY_FOR_EACH(a, i) FERRY_AT(int, a, i) = i > 0 ? FERRY_AT(int, a, i - 1) + 1 : 1;
}

static void dependent_iterations_go_wrong_on_the_cpu_too(void **state) {
    if (strstr(VARIANT, "openmp")) skip(); /* where the race could come out either way */
    ferry_view a = zeros(FERRY_I32, FERRY_SHAPE(10), FERRY_ROW_MAJOR, site(state));
    assert_ok(ferry_set_threads(1));
    assert_int_equal(FERRY_LAUNCH(running_count, a, NULL, a),
                     FERRY_IS_CHECKED_ ? FERRY_BAD_ARGUMENT : FERRY_OK);
    assert_ok(ferry_set_threads(0));
    assert_true(sum_of(a) != 55);
    ferry_free(&a);
}

FERRY_KERNEL int64_t total(ferry_view a) {
    int64_t sum = 0;
    FERRY_FOR_EACH(a, i) sum += FERRY_AT(int64_t, a, i);
    return sum;
}

FERRY_KERNEL void add_totals(ferry_view sums, ferry_view terms) {
    FERRY_FOR_EACH(sums, i) FERRY_AT(int64_t, sums, i) += total(terms) + total(terms);
}

FERRY_KERNEL void add_held_totals(ferry_view sums, holder terms) { add_totals(sums, terms.view); }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
FERRY_KERNEL void add_terms(ferry_view sums, ferry_view terms) {
    FERRY_FOR_EACH(sums, i)
        FERRY_FOR_EACH(terms, j) FERRY_AT(int64_t, sums, i) += FERRY_AT(int64_t, terms, j);
}
#pragma GCC diagnostic pop

static void a_loop_inside_another_covers_its_view(void **state) {
    ferry_view sums = zeros(FERRY_I64, FERRY_SHAPE(300), FERRY_ROW_MAJOR, site(state));
    holder terms = {zeros(FERRY_I64, FERRY_SHAPE(5), FERRY_ROW_MAJOR, sums.place)};
    assert_ok(ferry_fill(terms.view, 1, NULL));
    assert_ok(FERRY_LAUNCH(add_terms, sums, NULL, sums, terms.view));
    assert_true(sum_of(sums) == 300 * 5);
    assert_ok(FERRY_LAUNCH(add_totals, sums, NULL, sums, terms.view));
    assert_ok(FERRY_LAUNCH(add_held_totals, sums, NULL, sums, terms));
    assert_true(sum_of(sums) == 300 * 25);
    ferry_free(&sums);
    ferry_free(&terms.view);
}

#ifndef __CUDACC__
static void a_kernel_may_lie_in_another_file(void **state) {
    ferry_view a = zeros(FERRY_I64, FERRY_SHAPE(300), FERRY_ROW_MAJOR, site(state));
    assert_ok(FERRY_LAUNCH(number_in_another_file, a, NULL, a));
    assert_counts_up(a);
    assert_refused(FERRY_LAUNCH(number_in_another_file, a, NULL, ferry_select(a, "None")),
                   FERRY_SHAPE_MISMATCH, "another_file.c");
    ferry_free(&a);
}

TEST_LIST(linked_tests, ON_HOST(a_kernel_may_lie_in_another_file));
#endif

/* Points on a line that runs out of the texture at both ends. */
FERRY_KERNEL void look_up(ferry_view values, ferry_view points, ferry_texture t) {
    FERRY_FOR_EACH(values, p) {
        const float i = (float)p * 0.07F - 9, j = (float)p * -0.05F + 12, k = (float)p * 0.03F - 3;
        const float index[] = {i, j, k};
        for (int a = 0; a < t.shape.rank && a < 3; a++) FERRY_AT(float, points, a, p) = index[a];
        ferry_c64 value = t.shape.rank == 1   ? ferry_tex1_complex(t, i)
                          : t.shape.rank == 2 ? ferry_tex2_complex(t, i, j)
                                              : ferry_tex3_complex(t, i, j, k);
        if (t.dtype == FERRY_F32 || t.dtype == FERRY_F64)
            value.re = t.shape.rank == 1   ? ferry_tex1(t, i)
                       : t.shape.rank == 2 ? ferry_tex2(t, i, j)
                                           : ferry_tex3(t, i, j, k);
        FERRY_AT(ferry_c64, values, p) = value;
    }
}

/* ferry_sample is tested against a reference of its own. */
static void kernels_read_textures_as_ferry_sample_does(void **state) {
    ferry_place place = site(state);
    for (int i = 0; i < case_count(120); i++) {
        const ferry_shape shape = {1 + i % 3, {7, 5, 6}};
        ferry_view src = zeros(FERRY_F32 + (int)random_below(4), shape,
                               one_in(2) ? FERRY_ROW_MAJOR : FERRY_COL_MAJOR, FERRY_HOST);
        ferry_view parts = src.dtype >= FERRY_C64 ? ferry_parts(src) : src;
        ferry_view noise = fetched(parts);
        for (int64_t n = 0; n < count_of(noise.shape); n++)
            ((double *)noise.data)[n] = (double)random_below(1000);
        assert_ok(ferry_copy(parts, noise, NULL));
        const ferry_texture_options options = {
            (ferry_filter)random_below(3), (ferry_mode)random_below(5), -7, place, {0}};
        ferry_texture t;
        assert_ok(ferry_texture_create(&t, src, &options));
        ferry_view values = zeros(FERRY_C64, FERRY_SHAPE(2, 400), FERRY_ROW_MAJOR, place);
        ferry_view points = zeros(FERRY_F32, FERRY_SHAPE(shape.rank, 400), FERRY_COL_MAJOR, place);
        ferry_view own = ferry_index(values, 0, 0);
        assert_ok(FERRY_LAUNCH(look_up, own, NULL, own, points, t));
        assert_ok(ferry_sample(ferry_index(values, 0, 1), t, points, NULL));
        ferry_view both = fetched(ferry_parts(values));
        for (int n = 0; n < 800; n++)
            assert_true(fabs(((double *)both.data)[n] - ((double *)both.data)[n + 800]) < 1e-3);
        ferry_texture_free(&t);
        ferry_view *const made[] = {&src, &noise, &values, &points, &both};
        for (int n = 0; n < 5; n++) ferry_free(made[n]);
    }
}

TEST_LIST(kernel_tests, WHERE_IT_RUNS(each_index_is_visited_once),
          WHERE_IT_RUNS(indices_pass_32_bits), WHERE_IT_RUNS(views_that_the_launch_cannot_see),
          WHERE_IT_RUNS(a_loop_inside_another_covers_its_view),
          WHERE_IT_RUNS(arguments_are_evaluated_once),
          ON_HOST(dependent_iterations_go_wrong_on_the_cpu_too),
          WHERE_IT_RUNS(kernels_read_textures_as_ferry_sample_does));
