/* Filters between views of any kind, against plain loops. The values are small integers, so that
 * each result is exact, and no other byte may change. */
#include <math.h>
#include <stdlib.h>

#include "support/device.h"
#include "support/gate.h"
#include "support/stores.h"

enum { MOST_TAPS = 60 };

typedef struct {
    ferry_place place;
    array src, dst;
    ferry_view before; /* the source's values on the host */
    char *old_bytes;
    ferry_mode mode;
    double value;
    ferry_shape taps;
    int64_t origin[FERRY_MAX_RANK];
} filter_case;

static int cases(ferry_place place, int usual) {
    return case_count(is_gpu(place) && !device_is_simulated() ? usual / 8 : usual);
}

static ferry_dtype random_real_type(void) {
    return FERRY_I8 + (int)random_below(FERRY_F64 - FERRY_I8 + 1);
}

static ferry_shape shape_with_elements(void) {
    for (;;) {
        const ferry_shape shape = random_shape(3000);
        if (element_count(shape) > 0) return shape;
    }
}

/* dst is another array, or src itself, or src flipped. */
static void begin_case(filter_case *c, ferry_place place) {
    const ferry_shape shape = shape_with_elements();
    *c =
        (filter_case){place, .mode = (ferry_mode)random_below(5), .value = (double)random_below(9)};
    c->dst = c->src = array_anywhere(place, random_real_type(), shape, false);
    FOR_EACH_POSITION(p, shape)
        write_value(c->src.view.dtype, address_of(&c->src.mirror, &p), random_below(100));
    arena_reset(&c->src.memory);
    c->old_bytes = arena_read(&c->src.memory);
    c->before = arena_mirror(&c->src.memory, in_arena(&c->src), c->old_bytes);
    if (!one_in(4)) {
        c->dst = array_anywhere(place, random_real_type(), shape, false);
    } else if (shape.rank > 0 && one_in(2)) {
        c->dst.view = ferry_flip(c->dst.view, 0);
        c->dst.mirror = ferry_flip(c->dst.mirror, 0);
    }
    c->taps = shape;
    for (int64_t a = 0, room = MOST_TAPS; a < shape.rank; room /= c->taps.dim[a++]) {
        const int64_t taps = c->taps.dim[a] = 1 + random_below(room < 6 ? room : 6);
        c->origin[a] = random_below(taps) - taps / 2;
    }
}

static void end_case(filter_case *c, int number) {
    arena_check(&c->dst.memory, NULL, describe_case(number, c->dst.view, c->src.view));
    if (c->dst.memory.expected != c->src.memory.expected) {
        arena_check(&c->src.memory, NULL, "the source");
        arena_free(&c->dst.memory);
    }
    arena_free(&c->src.memory);
    free(c->old_bytes);
}

static double extended(const filter_case *c, position p) {
    for (int a = 0; a < c->before.shape.rank; a++) {
        const int64_t n = c->before.shape.dim[a], repeats = c->mode == FERRY_SYMMETRIC;
        for (int64_t *i = &p.at[a]; *i < 0 || *i >= n;) {
            if (c->mode == FERRY_CONSTANT) return c->value;
            *i = c->mode == FERRY_EDGE || n == 1 ? (*i < 0 ? 0 : n - 1)
                 : c->mode == FERRY_WRAP         ? *i + (*i < 0 ? n : -n)
                                                 : (*i < 0 ? -repeats : 2 * n - 2 + repeats) - *i;
        }
    }
    return (double)creall(read_value(c->before.dtype, address_of(&c->before, &p)));
}

static void expect(const filter_case *c, position p, double value) {
    write_value(c->dst.view.dtype, address_of(&c->dst.mirror, &p), value);
}

/* Whole and on any stream, or else in small blocks. */
#define assert_filters(c, stream, call)                                                            \
    do {                                                                                           \
        ferry_stream stream = random_stream((c).place);                                            \
        if (one_in(2))                                                                             \
            assert_ok(call);                                                                       \
        else                                                                                       \
            assert_ok_in_blocks(&(c).dst.memory, element_count((c).before.shape) / 2, call);       \
        finish_stream(stream);                                                                     \
        assert_ok(ferry_set_memory_limit(0));                                                      \
    } while (0)

static void fill_kernel(const array *kernel, bool is_separable) {
    int factor[FERRY_MAX_RANK][6];
    for (int i = 0; i < FERRY_MAX_RANK * 6; i++) factor[i / 6][i % 6] = 1 << random_below(2);
    FOR_EACH_POSITION(k, kernel->view.shape) {
        int weight = is_separable ? 1 : (int)random_below(4);
        for (int a = 0; a < kernel->view.shape.rank && is_separable; a++)
            weight *= factor[a][k.at[a]];
        write_value(kernel->view.dtype, address_of(&kernel->mirror, &k), weight);
    }
    arena_reset(&kernel->memory);
}

static void random_convolutions(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < cases(place, 240); i++) {
        filter_case c;
        begin_case(&c, place);
        ferry_convolve_options options = {c.mode, c.value, .method = (int)random_below(4), place};
        memcpy(options.origin, c.origin, sizeof c.origin);
        /* Only rounding to an integer hides an FFT's error. */
        if (options.method == FERRY_METHOD_FFT && c.dst.view.dtype > FERRY_U64) options.method = 0;
        array kernel = array_anywhere(place, FERRY_I16 + (int)random_below(6), c.taps, false);
        fill_kernel(&kernel, options.method == FERRY_METHOD_SEPARABLE);
        FOR_EACH_POSITION(p, c.before.shape) {
            double sum = 0;
            FOR_EACH_POSITION(k, c.taps) {
                position at = p;
                for (int a = 0; a < c.taps.rank; a++)
                    at.at[a] += c.taps.dim[a] / 2 + c.origin[a] - k.at[a];
                sum +=
                    extended(&c, at) *
                    (double)creall(read_value(kernel.view.dtype, address_of(&kernel.mirror, &k)));
            }
            expect(&c, p, sum);
        }
        assert_filters(c, stream,
                       ferry_convolve(c.dst.view, c.src.view, kernel.view, &options, stream));
        arena_free(&kernel.memory);
        end_case(&c, i);
    }
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void random_medians(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < cases(place, 160); i++) {
        filter_case c;
        begin_case(&c, place);
        uint8_t footprint[MOST_TAPS];
        const bool has_holes = one_in(2);
        for (int k = 0; k < MOST_TAPS; k++) footprint[k] = k == 0 || !has_holes || !one_in(3);
        ferry_median_options options = {c.mode, c.value, .footprint = has_holes ? footprint : NULL,
                                        place};
        memcpy(options.origin, c.origin, sizeof c.origin);
        FOR_EACH_POSITION(p, c.before.shape) {
            double values[MOST_TAPS];
            size_t count = 0;
            FOR_EACH_POSITION(k, c.taps) {
                position at = p;
                int64_t tap = 0;
                for (int a = 0; a < c.taps.rank; a++) {
                    at.at[a] += k.at[a] - c.taps.dim[a] / 2 - c.origin[a];
                    tap = tap * c.taps.dim[a] + k.at[a];
                }
                if (footprint[tap]) values[count++] = extended(&c, at);
            }
            qsort(values, count, sizeof *values, by_value);
            expect(&c, p, values[count / 2]);
        }
        assert_filters(c, stream,
                       ferry_median(c.dst.view, c.src.view, c.taps.dim, &options, stream));
        end_case(&c, i);
    }
}

/* Each index is a whole number or a half, which two neighbours share equally. */
static double interpolated(const filter_case *c, const double *matrix, position p,
                           bool is_bounded) {
    const int rank = c->before.shape.rank;
    ferry_shape corners = {.rank = rank};
    position low = {{0}};
    for (int a = 0; a < rank; a++, matrix += rank + 1) {
        double x = matrix[rank];
        for (int b = 0; b < rank; b++) x += matrix[b] * (double)p.at[b];
        if (is_bounded && (x < 0 || x > (double)c->before.shape.dim[a] - 1)) return c->value;
        low.at[a] = (int64_t)floor(x);
        corners.dim[a] = 1 + (x != floor(x));
    }
    double sum = 0;
    FOR_EACH_POSITION(corner, corners) {
        position at = low;
        for (int a = 0; a < rank; a++) at.at[a] += corner.at[a];
        sum += extended(c, at);
    }
    return sum / (double)element_count(corners);
}

static void random_affine_maps(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < cases(place, 200); i++) {
        filter_case c;
        begin_case(&c, place);
        const int rank = c.before.shape.rank;
        double matrix[FERRY_MAX_RANK * (FERRY_MAX_RANK + 1)] = {0};
        for (int k = 0; k < rank * (rank + 1); k++)
            matrix[k] = k % (rank + 2) == 0 && !one_in(3) ? 1
                        : one_in(rank)                    ? (double)(random_below(9) - 4) / 2
                                                          : 0;
        const ferry_affine_options options = {FERRY_LINEAR, c.mode, c.value, one_in(4),
                                              .place = place};
        FOR_EACH_POSITION(p, c.before.shape)
            expect(&c, p, interpolated(&c, matrix, p, options.is_bounded));
        assert_filters(c, stream, ferry_affine(c.dst.view, c.src.view, matrix, &options, stream));
        end_case(&c, i);
    }
}

static void a_gaussian_of_a_point_is_its_kernel(void **state) {
    enum { RADIUS = 6, SIDE = 2 * RADIUS + 5 };
    double point[SIDE] = {[SIDE / 2] = 1}, out[SIDE], sum = 0;
    const double sigma = 1.5;
    const ferry_view src =
        ferry_wrap(point, FERRY_F64, FERRY_SHAPE(SIDE), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_view dst = ferry_wrap(out, FERRY_F64, src.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_gaussian_options options = {.order = {1}, .place = site(state)};
    assert_ok(ferry_gaussian(dst, src, &sigma, &options, NULL));
    for (int x = -RADIUS; x <= RADIUS; x++) sum += exp(-x * x / (2 * sigma * sigma));
    for (int x = -(SIDE / 2); x <= SIDE / 2; x++) {
        const double slope = -x / (sigma * sigma) * exp(-x * x / (2 * sigma * sigma)) / sum;
        assert_true(fabs(out[SIDE / 2 + x] - (abs(x) <= RADIUS ? slope : 0)) < 1e-15);
    }
}

static ferry_status filter_by_number(int number, ferry_view dst, ferry_view src,
                                     ferry_place place) {
    const ferry_view weights = ferry_select(src, number == 1 ? ":3, :4, :3" : ":9, :8, :7");
    const double turn[] = {1, 0, 0, 0, 0, 0.8, 0.6, -9, 0.1, -0.6, 0.8, 20};
    const ferry_method method = number == 1 ? FERRY_METHOD_DIRECT : FERRY_METHOD_FFT;
    switch (number) {
    case 0:
        return ferry_gaussian(dst, src, (double[]){1, 1, 2},
                              &(ferry_gaussian_options){.place = place}, NULL);
    case 1:
    case 2:
        return ferry_convolve(dst, src, weights,
                              &(ferry_convolve_options){FERRY_WRAP, .method = method, place}, NULL);
    case 3:
        return ferry_median(dst, src, (int64_t[]){3, 3, 2},
                            &(ferry_median_options){FERRY_EDGE, .place = place}, NULL);
    default:
        return ferry_affine(dst, src, turn,
                            &(ferry_affine_options){number == 4 ? FERRY_CUBIC : FERRY_LINEAR,
                                                    FERRY_REFLECT, .place = place},
                            NULL);
    }
}

/* The arrays are large enough for a GPU's tiles, so that compute-sanitizer meets each kernel. */
static void tiles_agree_with_the_cpu(void **state) {
    const ferry_shape shape = FERRY_SHAPE(23, 45, 71);
    ferry_view src = ferry_alloc(FERRY_F32, shape, FERRY_ROW_MAJOR, site(state));
    ferry_view dst = ferry_alloc(FERRY_F32, shape, FERRY_ROW_MAJOR, src.place);
    ferry_view right = ferry_alloc(FERRY_F32, shape, FERRY_ROW_MAJOR, FERRY_HOST);
    float error = 1;
    const ferry_view worst =
        ferry_wrap(&error, FERRY_F32, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST);
    assert_ok(FERRY_COMPUTE(src, "(index(0) * 31 + index(1)) * (index(2) + 7) % 101", NULL));
    for (int number = 0; number < 6; number++) {
        assert_ok(filter_by_number(number, dst, src, src.place));
        assert_ok(filter_by_number(number, right, src, FERRY_HOST));
        assert_ok(
            FERRY_COMPUTE(worst, "max(abs(dst - right) / (abs(right) + 100))", NULL, dst, right));
        assert_true(error < 1e-5);
    }
    ferry_free(&src);
    ferry_free(&dst);
    ferry_free(&right);
}

static ferry_status smooth_and_move(ferry_view out, ferry_view a, ferry_stream stream) {
    const ferry_gaussian_options edge = {.mode = FERRY_EDGE};
    const ferry_affine_options cubic = {FERRY_CUBIC, FERRY_WRAP, .place = FERRY_AUTO};
    return ferry_gaussian(a, a, (double[]){2, 1}, &edge, stream) ||
           ferry_affine(a, a, (double[]){1, 0, 0.5, 0, 1, 0}, &cubic, stream) ||
           ferry_median(out, ferry_select(a, "9:10, 9:10"), (int64_t[]){1, 1}, NULL, stream);
}

static void filters_follow_their_stream_and_join_a_graph(void **state) {
    const ferry_place place = site(state);
    ferry_stream stream = device_open_stream(place);
    ferry_view a = ferry_alloc(FERRY_I16, FERRY_SHAPE(20, 30), FERRY_ROW_MAJOR, place);
    ferry_view out = ferry_alloc(FERRY_I16, FERRY_SHAPE(1, 1), FERRY_ROW_MAJOR, FERRY_PINNED);
    assert_ok(ferry_fill(a, 1, NULL) || smooth_and_move(out, a, stream) || ferry_wait(stream));

    close_gate(stream);
    assert_ok(ferry_fill(a, 2, stream) || smooth_and_move(out, a, stream));
    assert_int_equal(*(int16_t *)out.data, 1);
    open_gate();
    assert_ok(ferry_wait(stream));
    assert_int_equal(*(int16_t *)out.data, 2);

    device_begin_capture(stream);
    assert_refused(ferry_convolve(a, a, a, NULL, stream), FERRY_UNSUPPORTED, "capturing");
    assert_refused(ferry_gaussian(a, a, (double[]){0, 999}, NULL, stream), FERRY_UNSUPPORTED,
                   "capturing");
    assert_ok(smooth_and_move(out, a, stream));
    device_end_capture(stream);
    assert_ok(ferry_fill(a, 3, NULL));
    device_replay(stream);
    assert_int_equal(*(int16_t *)out.data, 3);
    ferry_free(&a);
    ferry_free(&out);
    device_close_stream(stream);
}

#define GAUSSIAN(...) ferry_gaussian(dst, src, ones, &(ferry_gaussian_options){__VA_ARGS__}, NULL)
#define CONVOLVE(kernel, ...)                                                                      \
    ferry_convolve(dst, src, kernel, &(ferry_convolve_options){__VA_ARGS__}, NULL)

static void refused_filters_write_nothing(void **state) {
    array out = array_create(site(state), dense_layout(FERRY_F32, FERRY_SHAPE(2, 2)));
    const double ones[] = {1, 1, -1, -1}, nans[] = {1, NAN, 0, 0, 1, 0};
    const ferry_view dst = out.view,
                     src = ferry_wrap(ones, FERRY_F64, dst.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_view pairs = ferry_wrap(ones, FERRY_C64, dst.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    assert_refused(ferry_gaussian(dst, src, ones + 1, NULL, NULL), FERRY_BAD_ARGUMENT,
                   "sigma[1] is -1");
    assert_refused(ferry_gaussian(dst, src, nans, NULL, NULL), FERRY_BAD_ARGUMENT,
                   "sigma[1] is nan");
    assert_refused(ferry_gaussian(dst, src, NULL, NULL, NULL), FERRY_BAD_ARGUMENT, "sigma is null");
    assert_refused(ferry_gaussian(dst, pairs, ones, NULL, NULL), FERRY_TYPE_MISMATCH, "complex");
    assert_refused(GAUSSIAN(.truncate = NAN), FERRY_BAD_ARGUMENT, "options.truncate");
    assert_refused(GAUSSIAN(.truncate = 1e300), FERRY_OUT_OF_RANGE, "2^24");
    assert_refused(GAUSSIAN(.order = {-1}), FERRY_OUT_OF_RANGE, "options.order[0]");
    assert_refused(GAUSSIAN(.order = {0, 0, 1}), FERRY_OUT_OF_RANGE, "rank 2");
    assert_refused(GAUSSIAN(.size = {4}), FERRY_BAD_ARGUMENT, "odd");
    assert_refused(GAUSSIAN(.mode = 9), FERRY_BAD_ARGUMENT, "mode");
    assert_refused(GAUSSIAN(.reserved = {1}), FERRY_BAD_ARGUMENT, "reserved");
    assert_refused(CONVOLVE(src, .origin = {1}), FERRY_OUT_OF_RANGE, "-1 to 0");
    assert_refused(CONVOLVE(src, .method = 4), FERRY_BAD_ARGUMENT, "options.method");
    assert_refused(CONVOLVE(pairs, 0), FERRY_TYPE_MISMATCH, "imaginary");
    assert_refused(CONVOLVE(ferry_select(src, "0"), 0), FERRY_SHAPE_MISMATCH, "rank");
    assert_refused(CONVOLVE(ferry_select(src, ":0"), 0), FERRY_OUT_OF_RANGE, "(0, 2)");
    assert_refused(ferry_median(dst, src, (int64_t[]){3, 0}, NULL, NULL), FERRY_BAD_ARGUMENT,
                   "size[1]");
    assert_refused(ferry_median(dst, ferry_select(src, ":1"), (int64_t[]){1, 1}, NULL, NULL),
                   FERRY_SHAPE_MISMATCH, "(1, 2)");
    assert_refused(ferry_median(dst, src, (int64_t[]){1, 2},
                                &(ferry_median_options){.footprint = (uint8_t[2]){0}}, NULL),
                   FERRY_BAD_ARGUMENT, "footprint");
    assert_refused(ferry_affine(dst, src, nans, NULL, NULL), FERRY_BAD_ARGUMENT, "not finite");
    assert_refused(ferry_affine(dst, src, NULL, NULL, NULL), FERRY_BAD_ARGUMENT, "matrix is null");
    assert_refused(ferry_deconvolve(dst, src, src, NULL, NULL), FERRY_BAD_ARGUMENT, "sums to zero");
    assert_refused(ferry_deconvolve(dst, src, pairs, NULL, NULL), FERRY_TYPE_MISMATCH, "real");
    assert_refused(
        ferry_deconvolve(dst, src, src, &(ferry_deconvolve_options){.iterations = -1}, NULL),
        FERRY_OUT_OF_RANGE, "iterations");
    arena_check(&out.memory, NULL, "after the refusals");
    arena_free(&out.memory);
}

TEST_LIST(filter_tests, EVERYWHERE(random_convolutions), EVERYWHERE(random_medians),
          EVERYWHERE(random_affine_maps), EVERYWHERE(a_gaussian_of_a_point_is_its_kernel),
          ON_GPU(tiles_agree_with_the_cpu), ON_GPU(filters_follow_their_stream_and_join_a_graph),
          EVERYWHERE(refused_filters_write_nothing));
