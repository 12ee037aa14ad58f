/* ferry_fft against a direct DFT, and identities at sizes too large for one. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "support/device.h"
#include "support/stores.h"

static ferry_view doubles(ferry_shape shape) {
    ferry_view view = ferry_alloc(FERRY_C128, shape, FERRY_ROW_MAJOR, FERRY_HOST);
    assert_ok(view.status);
    return view;
}

static double complex value_at(const ferry_view *view, const position *p) {
    return (double complex)read_value(view->dtype, address_of(view, p));
}

/* Replaces `*x` by `outputs` terms of its DFT of length n along one axis. If `is_hermitian`, the
 * terms that are not given mirror those that are. */
static void dft(ferry_view *x, int axis, int64_t n, int64_t outputs, int sign, bool is_hermitian) {
    ferry_shape shape = x->shape;
    shape.dim[axis] = outputs;
    ferry_view y = doubles(shape);
    double complex *roots = malloc((size_t)n * sizeof *roots);
    for (int64_t i = 0; i < n; i++) roots[i] = cexp(sign * 2 * M_PI * I * (double)i / (double)n);
    FOR_EACH_POSITION(p, shape) {
        double complex sum = 0;
        position q = p;
        for (int64_t j = 0; j < x->shape.dim[axis]; j++) {
            q.at[axis] = j;
            double complex term = *(double complex *)address_of(x, &q) * roots[j * p.at[axis] % n];
            sum += !is_hermitian ? term : creal(term) * (j == 0 || 2 * j == n ? 1 : 2);
        }
        *(double complex *)address_of(&y, &p) = sum;
    }
    free(roots);
    ferry_free(x);
    *x = y;
}

typedef struct {
    ferry_fft_options options;
    int count, axes[FERRY_MAX_RANK];
    ferry_shape size, dst, src;
} problem;

static ferry_view reference_fft(const problem *f, const ferry_view *src) {
    ferry_fft_kind kind = f->options.kind;
    bool is_inverse = kind == FERRY_FFT_INVERSE || kind == FERRY_FFT_REAL_INVERSE;
    ferry_shape padded = f->size;
    for (int i = 0; i < f->count; i++) padded.dim[f->axes[i]] = src->shape.dim[f->axes[i]];
    ferry_view x = doubles(padded);
    reference_pad(&x, src, NULL);
    double n = 1;
    for (int i = 0; i < f->count; i++) {
        int a = f->axes[i];
        dft(&x, a, f->size.dim[a], f->dst.dim[a], is_inverse ? 1 : -1,
            kind == FERRY_FFT_REAL_INVERSE && i == f->count - 1);
        n *= (double)f->size.dim[a];
    }
    const double divisors[] = {[FERRY_NORM_BACKWARD] = is_inverse ? n : 1,
                               [FERRY_NORM_ORTHO] = sqrt(n),
                               [FERRY_NORM_FORWARD] = is_inverse ? 1 : n,
                               [FERRY_NORM_NONE] = 1};
    FOR_EACH_POSITION(p, x.shape)
        *(double complex *)address_of(&x, &p) /= divisors[f->options.norm];
    return x;
}

/* One long axis among short ones. Half the lengths are products of the kernels' radices. */
static ferry_shape shape_with_a_long_axis(void) {
    ferry_shape shape = {.rank = 1 + (int)random_below(3)};
    for (int a = 0; a < shape.rank; a++) shape.dim[a] = 1 + random_below(shape.rank == 2 ? 9 : 3);
    const int64_t product = (2 + random_below(22)) * (2 + random_below(15)) * (1 + random_below(3));
    shape.dim[random_below(shape.rank)] = one_in(2) ? product : 2 + random_below(1100);
    return shape;
}

static problem random_problem(bool has_long_axis) {
    problem f = {
        .options = {.kind = (ferry_fft_kind)random_below(4), .norm = (ferry_norm)random_below(4)}};
    if (has_long_axis) f.size = shape_with_a_long_axis();
    for (bool fits = has_long_axis; !fits;) {
        f.size = random_shape(one_in(2) ? 4000 : 300);
        fits = f.size.rank > 0 && element_count(f.size) > 0;
        for (int a = 0; a < f.size.rank; a++) fits &= f.size.dim[a] <= 130;
    }
    int rank = f.count = f.size.rank;
    for (int a = 0; a < rank; a++) f.axes[a] = a;
    if (!one_in(3)) f.options.naxes = f.count = 1 + (int)random_below(rank);
    for (int i = 0; i < f.options.naxes; i++) {
        int other = i + (int)random_below(rank - i), axis = f.axes[other];
        f.axes[other] = f.axes[i];
        f.axes[i] = axis;
        f.options.axes[i] = one_in(2) ? axis : axis - rank;
    }
    f.dst = f.src = f.size;
    int last = f.axes[f.count - 1];
    int64_t n = f.size.dim[last];
    if (f.options.kind == FERRY_FFT_REAL_FORWARD) f.dst.dim[last] = n / 2 + 1;
    if (f.options.kind == FERRY_FFT_REAL_INVERSE) f.src.dim[last] = n / 2 + 1;
    if (one_in(2))
        for (int a = 0; a < rank; a++)
            f.src.dim[a] -= random_below(f.src.dim[a] + one_in(30)) * one_in(2);
    if (f.options.kind == FERRY_FFT_REAL_FORWARD && n % 2 && f.src.dim[last] != n)
        f.options.real_length = n;
    return f;
}

static void fill_with_noise(const ferry_view *view) {
    FOR_EACH_POSITION(p, view->shape)
        write_value(view->dtype, address_of(view, &p),
                    (long double)(random_below(2000) - 900) / 16 +
                        I * (long double)(random_below(2000) - 1000) / 16);
}

static void assert_close(const ferry_view *actual, const ferry_view *expected, const char *what) {
    double error = 0, norm = 0;
    FOR_EACH_POSITION(p, actual->shape) {
        error += pow(cabs(value_at(actual, &p) - value_at(expected, &p)), 2);
        norm += pow(cabs(value_at(expected, &p)), 2);
    }
    double tolerance = actual->dtype == FERRY_F32 || actual->dtype == FERRY_C64 ? 1e-5 : 1e-13;
    if (!(sqrt(error) <= tolerance * sqrt(norm)))
        fail_msg("error %g of %g in %s", sqrt(error), sqrt(norm), what);
}

static layout fft_layout(ferry_dtype dtype, ferry_shape shape, bool is_source) {
    return one_in(3) ? dense_layout(dtype, shape) : random_layout(dtype, shape, is_source);
}

static void check_random_transform(int number, ferry_place place, bool has_long_axis) {
    problem f = random_problem(has_long_axis);
    bool is_double = one_in(2), overlaps = one_in(5);
    ferry_dtype real = is_double ? FERRY_F64 : FERRY_F32, cplx = is_double ? FERRY_C128 : FERRY_C64;
    bool takes_real = f.options.kind == FERRY_FFT_REAL_FORWARD;
    ferry_dtype from = one_in(2) ? random_type() : takes_real ? real : cplx;
    if (takes_real && is_complex(from)) from = FERRY_I16;
    layout in = fft_layout(from, f.src, true);
    layout out = fft_layout(f.options.kind == FERRY_FFT_REAL_INVERSE ? real : cplx, f.dst, false);
    if (overlaps) in.bytes = out.bytes = in.bytes > out.bytes ? in.bytes : out.bytes;
    f.options.place = one_in(2) && is_gpu(place) ? FERRY_AUTO : random_place(place);

    bool is_local = one_in(2);
    array src = array_create(is_local ? place : random_place(place), in);
    fill_with_noise(&src.mirror);
    arena_reset(&src.memory);
    arena target =
        overlaps ? src.memory : arena_create(is_local ? place : random_place(place), out.bytes);
    ferry_view dst = view_in(&target, &out), expected = reference_fft(&f, &src.mirror);
    ferry_stream stream = random_stream(place);
    assert_ok(ferry_fft(dst, src.view, &f.options, stream));
    finish_stream(stream);

    const char *what = describe_case(number, dst, src.view);
    char *copy = arena_read(&target);
    ferry_view actual = arena_mirror(&target, dst, copy),
               inside = arena_mirror(&target, dst, target.expected);
    assert_close(&actual, &expected, what);
    reference_pad(&inside, &actual, NULL);
    arena_check(&target, NULL, what);
    arena_check(&src.memory, NULL, what);
    if (!overlaps) arena_free(&target);
    arena_free(&src.memory);
    ferry_free(&expected);
    free(copy);
}

/* The inverse real cases are given spectra that are not Hermitian. */
static void random_transforms(void **state) {
    ferry_place place = site(state);
    bool plans_slowly = is_gpu(place) && !device_is_simulated();
    for (int i = 0; i < case_count(plans_slowly ? 400 : 1500); i++)
        check_random_transform(i, place, false);
}

static void random_long_transforms(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < case_count(150); i++) check_random_transform(i, place, true);
}

/* Returns whether dst was written in more than one pass. */
static bool check_blocked_transform(int number, ferry_place place) {
    problem f = random_problem(false);
    const ferry_dtype real = one_in(2) ? FERRY_F64 : FERRY_F32, cplx = real + FERRY_C64 - FERRY_F32;
    const bool is_in_place = f.options.kind <= FERRY_FFT_INVERSE && one_in(3);
    const bool takes_real = f.options.kind == FERRY_FFT_REAL_FORWARD || one_in(4);
    array dst =
        array_anywhere(place, f.options.kind == FERRY_FFT_REAL_INVERSE ? real : cplx, f.dst, false);
    array src =
        is_in_place ? dst : array_anywhere(place, takes_real ? FERRY_I16 : cplx, f.src, true);
    for (int a = 0; a < f.src.rank; a++)
        src.view.shape.dim[a] = src.mirror.shape.dim[a] = f.src.dim[a];
    fill_with_noise(&src.mirror);
    arena_reset(&src.memory);
    ferry_view expected = reference_fft(&f, &src.mirror);
    f.options.place = place;
    assert_ok_in_blocks(&dst.memory, element_count(f.size) / 4,
                        ferry_fft(dst.view, src.view, &f.options, NULL));
    const char *what = describe_case(number, dst.view, src.view);
    char *copy = arena_read(&dst.memory);
    const ferry_view actual = arena_mirror(&dst.memory, in_arena(&dst), copy);
    assert_close(&actual, &expected, what);
    reference_pad(&dst.mirror, &actual, NULL);
    arena_check(&dst.memory, NULL, what);
    arena_check(&src.memory, NULL, what);
    const bool has_passes = dst.memory.store && dst.memory.store->elements_read > 0 &&
                            dst.memory.store->elements_written > element_count(f.dst);
    if (!is_in_place) arena_free(&src.memory);
    arena_free(&dst.memory);
    ferry_free(&expected);
    free(copy);
    return has_passes;
}

static void random_blocked_ffts(void **state) {
    const ferry_place place = site(state);
    const int count = case_count(is_gpu(place) && !device_is_simulated() ? 200 : 600);
    int with_passes = 0;
    for (int i = 0; i < count; i++) with_passes += check_blocked_transform(i, place);
    assert_true(with_passes >= count / 20);
}

static ferry_view host(void *data, ferry_dtype dtype, ferry_shape shape) {
    return ferry_wrap(data, dtype, shape, FERRY_ROW_MAJOR, FERRY_HOST);
}

static void axes_keep_their_order(void **state) {
    ferry_fft_options options = {.place = site(state)};
    float complex in[] = {0, 1, 2, 3, 4, 5}, out[6];
    double complex right[] = {15, -3 + sqrt(3) * I, -3 - sqrt(3) * I, -9, 0, 0};
    ferry_view dst = host(out, FERRY_C64, FERRY_SHAPE(2, 3)),
               expected = host(right, FERRY_C128, dst.shape);
    assert_ok(ferry_fft(dst, host(in, FERRY_C64, dst.shape), &options, NULL));
    assert_close(&dst, &expected, "a 2 by 3 transform");
}

static void inverse_real_keeps_its_input(void **state) {
    array src = array_create(site(state), dense_layout(FERRY_C64, FERRY_SHAPE(2, 2)));
    memcpy(src.memory.expected, (float complex[]){6, -2, -4, 0}, 32);
    arena_reset(&src.memory);
    float out[4], right[] = {0, 1, 2, 3};
    ferry_view dst = host(out, FERRY_F32, src.view.shape),
               expected = host(right, FERRY_F32, dst.shape);
    ferry_fft_options options = {.kind = FERRY_FFT_REAL_INVERSE, .place = src.view.place};
    assert_ok(ferry_fft(dst, src.view, &options, NULL));
    assert_close(&dst, &expected, "a 2 by 2 inverse");
    arena_check(&src.memory, NULL, "the inverse's input");
    arena_free(&src.memory);
}

static void check_round_trip(ferry_place place, ferry_shape given, ferry_shape size,
                             ferry_layout order) {
    ferry_shape halved = size;
    halved.dim[size.rank - 1] = size.dim[size.rank - 1] / 2 + 1;
    ferry_view in = ferry_alloc(FERRY_F32, given, order, FERRY_HOST);
    ferry_view there = ferry_alloc(FERRY_F32, given, order, place);
    ferry_view spectrum = ferry_alloc(FERRY_C64, halved, order, place);
    ferry_view out = ferry_alloc(FERRY_F32, size, order, FERRY_HOST);
    ferry_view expected = ferry_alloc(FERRY_F32, size, order, FERRY_HOST);
    fill_with_noise(&in);
    reference_pad(&expected, &in, NULL);
    assert_ok(ferry_copy(there, in, NULL));
    assert_ok(ferry_fft(spectrum, there,
                        &(ferry_fft_options){.kind = FERRY_FFT_REAL_FORWARD, .place = place},
                        NULL));
    assert_ok(ferry_fft(
        out, spectrum, &(ferry_fft_options){.kind = FERRY_FFT_REAL_INVERSE, .place = place}, NULL));
    assert_close(&out, &expected, "a round trip");
    ferry_view *views[] = {&in, &there, &spectrum, &out, &expected};
    for (int i = 0; i < 5; i++) ferry_free(views[i]);
}

static void real_round_trips(void **state) {
    ferry_place place = site(state);
    for (ferry_layout order = FERRY_ROW_MAJOR; order <= FERRY_COL_MAJOR; order += FERRY_ROW_MAJOR) {
        check_round_trip(place, FERRY_SHAPE(19, 17, 13), FERRY_SHAPE(19, 17, 13), order);
        if (device_is_simulated()) continue;
        check_round_trip(place, FERRY_SHAPE(301, 101, 111), FERRY_SHAPE(320, 126, 120), order);
    }
    check_round_trip(place, FERRY_SHAPE(100003), FERRY_SHAPE(100003), FERRY_ROW_MAJOR);
}

static void batch_past_32_bits(void **state) {
    ferry_place place = site(state);
    if (device_is_simulated() || case_count(100) < 100) skip();
    const int64_t rows = ((int64_t)1 << 23) + 5, n = 512;
    ferry_view data = ferry_alloc(FERRY_C64, FERRY_SHAPE(rows, n), FERRY_ROW_MAJOR, place);
    if (data.status == FERRY_NO_MEMORY) skip();
    assert_ok(ferry_fill(data, 1, NULL));
    assert_ok(ferry_fill(ferry_index(data, 0, -1), 2, NULL));
    ferry_fft_options options = {.naxes = 1, .axes = {1}, .norm = FERRY_NORM_FORWARD};
    assert_ok(ferry_fft(data, data, &options, NULL));
    float complex last[2][512];
    device_copy(last, ferry_index(data, 0, -2).data, sizeof last);
    for (int row = 0; row < 2; row++)
        for (int k = 0; k < n; k++)
            assert_true(cabsf(last[row][k] - (k ? 0.0F : (float)row + 1)) < 1e-5F);
    ferry_free(&data);
}

/* More sizes than the libraries' caches hold: on a GPU long ones, and on the CPU smooth ones. It
 * runs on any thread, so it does not assert. */
static void *transform_constants(void *place) {
    enum { SIZES = 70, LONGEST = 64000 };
    ferry_fft_options options = {.place = *(ferry_place *)place};
    float complex *out = malloc(LONGEST * sizeof *out);
    const int least = is_gpu(options.place) && !device_is_simulated() ? 32769 : 513;
    bool is_right = true;
    for (int i = 0, n = least; i < 2 * SIZES; i++, n = i == SIZES ? least : n + 1) {
        while (is_gpu(options.place) ? ferry_fft_fast_size(n) != n : 777600000 % n != 0) n++;
        ferry_view dst = host(out, FERRY_C64, FERRY_SHAPE(n));
        ferry_view src = ferry_broadcast(host(&i, FERRY_I32, FERRY_SHAPE()), dst.shape);
        const float total = (float)(n * i);
        is_right &= ferry_fft(dst, src, &options, NULL) == FERRY_OK &&
                    cabsf(out[0] - total) <= 1e-6F * total && cabsf(out[n - 1]) <= 1e-6F * total;
    }
    free(out);
    return is_right ? place : NULL;
}

static void a_plan_is_explained(void **state) {
    const ferry_place place = site(state);
    ferry_view src = ferry_alloc(FERRY_I16, FERRY_SHAPE(20, 6, 10), FERRY_ROW_MAJOR, place);
    ferry_view dst = ferry_alloc(FERRY_C64, FERRY_SHAPE(20, 12, 6), FERRY_ROW_MAJOR, place);
    const ferry_fft_options real = {FERRY_FFT_REAL_FORWARD, 2, {1, 2}, .place = place};
    char text[256];
    assert_ok(ferry_explain_fft(dst, src, &real, text, sizeof text));
    const char *second = strstr(text, "; axis 1 of 12: ");
    assert_true(strstr(text, "axis 2 of 10: ") == text && second && !strstr(text, "axis 0"));
    assert_non_null(strstr(second, is_gpu(place) ? "sweep kernel" : "vector lanes"));
    assert_ok(ferry_explain_fft(dst, src, &real, text, 5));
    assert_string_equal(text, "axis");
    assert_refused(ferry_explain_fft(dst, src, &real, NULL, 5), FERRY_BAD_ARGUMENT, "text");
    assert_refused(ferry_explain_fft(src, dst, NULL, text, 5), FERRY_TYPE_MISMATCH, "int16");
    ferry_free(&src);
    ferry_free(&dst);
}

static void threads_share_the_plans(void **state) {
    ferry_place place = site(state);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, transform_constants, &place);
    for (int i = 0; i < 3; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static void fast_sizes(void **state) {
    assert_int_equal(ferry_fft_fast_size(151), 160);
    for (int64_t n = 5000, next = 0; n > 0; n--) {
        int64_t rest = n;
        for (int p = 2; p <= 7; p++)
            while (rest % p == 0) rest /= p;
        if (rest == 1) next = n;
        assert_int_equal(ferry_fft_fast_size(n), next);
    }
    assert_int_equal(ferry_fft_fast_size(0), 1);
    assert_int_equal(ferry_fft_fast_size((int64_t)1 << 62), (int64_t)1 << 62);
    assert_int_equal(ferry_fft_fast_size(INT64_MAX), 0);
    assert_int_equal(ferry_fft_fast_size(-1), 0);
}

/* The results are those of numpy.fft on an array of shape (4, 6, 9), with axes=(2, 1). */
static void shapes_match_numpy(void **state) {
    static const struct {
        ferry_fft_kind kind;
        int64_t lengths[2], dst[3], read[3], real_length;
    } cases[] = {{FERRY_FFT_FORWARD, {0}, {4, 6, 9}, {4, 6, 9}, 0},
                 {FERRY_FFT_INVERSE, {5, 8}, {4, 8, 5}, {4, 6, 5}, 0},
                 {FERRY_FFT_REAL_FORWARD, {0}, {4, 4, 9}, {4, 6, 9}, 6},
                 {FERRY_FFT_REAL_FORWARD, {16, 5}, {4, 3, 16}, {4, 5, 9}, 5},
                 {FERRY_FFT_REAL_INVERSE, {0}, {4, 10, 9}, {4, 6, 9}, 10},
                 {FERRY_FFT_REAL_INVERSE, {9, 7}, {4, 7, 9}, {4, 4, 9}, 7}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ferry_fft_options options = {cases[i].kind, 2, {-1, 1}, .real_length = 99};
        ferry_shape dst, src = FERRY_SHAPE(4, 6, 9);
        assert_ok(
            ferry_fft_shapes(&dst, &src, *cases[i].lengths ? cases[i].lengths : NULL, &options));
        assert_true(dst.rank == 3 && src.rank == 3);
        assert_memory_equal(dst.dim, cases[i].dst, sizeof cases[i].dst);
        assert_memory_equal(src.dim, cases[i].read, sizeof cases[i].read);
        assert_int_equal(options.real_length, cases[i].real_length);
    }
}

static void impossible_shapes_are_refused(void **state) {
    ferry_shape dst = FERRY_SHAPE(7), src = FERRY_SHAPE(5, 1);
    ferry_fft_options options = {.kind = FERRY_FFT_REAL_INVERSE};
    assert_refused(ferry_fft_shapes(&dst, &src, NULL, &options), FERRY_SHAPE_MISMATCH,
                   "0 points on axis 1");
    assert_refused(ferry_fft_shapes(&dst, &src, (int64_t[]){2, -3}, &options), FERRY_SHAPE_MISMATCH,
                   "-3 points");
    options.naxes = 2;
    assert_refused(ferry_fft_shapes(&dst, &src, (int64_t[]){2, 2}, &options), FERRY_BAD_ARGUMENT,
                   "twice");
    assert_refused(ferry_fft_shapes(&dst, &src, NULL, NULL), FERRY_BAD_ARGUMENT, "null");
    assert_true(dst.dim[0] == 7 && src.dim[0] == 5 && options.real_length == 0);
}

TEST_LIST(fft_tests, ON_HOST(shapes_match_numpy), ON_HOST(impossible_shapes_are_refused),
          EVERYWHERE(random_transforms), EVERYWHERE(random_long_transforms),
          EVERYWHERE(random_blocked_ffts), EVERYWHERE(a_plan_is_explained),
          EVERYWHERE(axes_keep_their_order), EVERYWHERE(inverse_real_keeps_its_input),
          EVERYWHERE(real_round_trips), ON_GPU(batch_past_32_bits),
          EVERYWHERE(threads_share_the_plans), ON_HOST(fast_sizes));
