/* Atomics and complex arithmetic, in real kernels. The C++ and CUDA tests include this file. */
#include "common.h"

static ferry_view random_values(ferry_dtype dtype, ferry_shape shape, ferry_place place,
                                int range) {
    ferry_view host = zeros(FERRY_F64, shape, FERRY_ROW_MAJOR, FERRY_HOST);
    for (int64_t i = 0; i < count_of(shape); i++)
        ((double *)host.data)[i] = (double)random_below(range);
    const ferry_view made = zeros(dtype, shape, FERRY_ROW_MAJOR, place);
    assert_ok(ferry_copy(made, host, NULL));
    ferry_free(&host);
    return made;
}

enum { BINS = 37, COUNT = 0, LOWEST = 1, HIGHEST = 2 };

/* Of the values in each bin: their number, the lowest and the highest. */
#define HISTOGRAM(type)                                                                            \
    FERRY_KERNEL void histogram_##type(ferry_view bins, ferry_view values) {                       \
        FERRY_FOR_EACH(values, i) {                                                                \
            const int32_t value = FERRY_AT(int32_t, values, i), bin = value % BINS;                \
            ferry_atomic_add(&FERRY_AT(type, bins, COUNT, bin), 1);                                \
            ferry_atomic_min(&FERRY_AT(type, bins, LOWEST, bin), (type)value);                     \
            ferry_atomic_max(&FERRY_AT(type, bins, HIGHEST, bin), (type)value);                    \
        }                                                                                          \
    }
HISTOGRAM(int32_t)
HISTOGRAM(uint32_t)
HISTOGRAM(int64_t)
HISTOGRAM(uint64_t)
HISTOGRAM(float)
HISTOGRAM(double)

static ferry_status histogram(ferry_view bins, ferry_view values) {
    switch (bins.dtype) {
    case FERRY_I32: return FERRY_LAUNCH(histogram_int32_t, values, NULL, bins, values);
    case FERRY_U32: return FERRY_LAUNCH(histogram_uint32_t, values, NULL, bins, values);
    case FERRY_I64: return FERRY_LAUNCH(histogram_int64_t, values, NULL, bins, values);
    case FERRY_U64: return FERRY_LAUNCH(histogram_uint64_t, values, NULL, bins, values);
    case FERRY_F32: return FERRY_LAUNCH(histogram_float, values, NULL, bins, values);
    default: return FERRY_LAUNCH(histogram_double, values, NULL, bins, values);
    }
}

static void a_histogram_loses_no_count(void **state) {
    enum { RANGE = 1000000, VALUES = 60000 };
    static const ferry_dtype dtypes[] = {FERRY_I32, FERRY_U32, FERRY_I64,
                                         FERRY_U64, FERRY_F32, FERRY_F64};
    ferry_view values = random_values(FERRY_I32, FERRY_SHAPE(VALUES), site(state), RANGE),
               seen = fetched(values);
    double wanted[3][BINS] = {{0}};
    for (int bin = 0; bin < BINS; bin++) wanted[LOWEST][bin] = RANGE;
    for (int i = 0; i < VALUES; i++) {
        const double value = ((double *)seen.data)[i];
        const int bin = (int)value % BINS;
        wanted[COUNT][bin]++;
        wanted[LOWEST][bin] = fmin(wanted[LOWEST][bin], value);
        wanted[HIGHEST][bin] = fmax(wanted[HIGHEST][bin], value);
    }
    for (int t = 0; t < 6; t++) {
        ferry_view bins = zeros(dtypes[t], FERRY_SHAPE(3, BINS), FERRY_ROW_MAJOR, values.place);
        assert_ok(ferry_fill(ferry_index(bins, 0, LOWEST), RANGE, NULL));
        assert_ok(histogram(bins, values));
        ferry_view got = fetched(bins);
        assert_memory_equal(got.data, wanted, sizeof wanted);
        ferry_free(&got);
        ferry_free(&bins);
    }
    ferry_free(&values);
    ferry_free(&seen);
}

/* Each iteration takes the next free slot, and offers a negative number and a NaN as extremes. */
FERRY_KERNEL void take_turns(ferry_view slots, ferry_view next, ferry_view ends) {
    FERRY_FOR_EACH(slots, i) {
        const int64_t turn = ferry_atomic_add(&FERRY_AT(int64_t, next, 0), 1);
        FERRY_AT(int64_t, slots, turn) = turn + 1;
        ferry_atomic_min(&FERRY_AT(int64_t, next, 1), -i);
        ferry_atomic_min(&FERRY_AT(float, ends, 0), i % 2 ? NAN : (float)-i);
        ferry_atomic_max(&FERRY_AT(float, ends, 1), i % 2 ? NAN : (float)-i);
    }
}

static void atomics_give_the_value_before(void **state) {
    ferry_view slots = zeros(FERRY_I64, FERRY_SHAPE(20000), FERRY_ROW_MAJOR, site(state));
    ferry_view next = zeros(FERRY_I64, FERRY_SHAPE(2), FERRY_ROW_MAJOR, slots.place);
    ferry_view ends = zeros(FERRY_F32, FERRY_SHAPE(2), FERRY_ROW_MAJOR, slots.place);
    assert_ok(ferry_fill(ends, -5, NULL));
    assert_ok(FERRY_LAUNCH(take_turns, slots, NULL, slots, next, ends));
    assert_counts_up(slots);
    assert_true(sum_of(next) == 20000 - 19999 && sum_of(ends) == -19998 + 0);
    ferry_free(&slots);
    ferry_free(&next);
    ferry_free(&ends);
}

enum { SENSORS = 24, SAMPLES = 300, PIXELS = 50 };

/* Each echo adds to the pixel that its delay points at, turned back by its phase. */
FERRY_KERNEL void back_project(ferry_view image, ferry_view echoes) {
    FERRY_FOR_EACH(echoes, sensor, sample) {
        const ferry_c64 turn = ferry_cexp(ferry_make_c64(0, 0.01F * (float)(sample - sensor)));
        const ferry_c64 echo =
            ferry_cmul(FERRY_AT(ferry_c64, echoes, sensor, sample), ferry_conj(turn));
        ferry_atomic_add(&FERRY_AT(ferry_c64, image, (sample + 3 * sensor) % PIXELS), echo);
    }
}

static void a_back_projection_matches_a_plain_sum(void **state) {
    ferry_view parts = random_values(FERRY_F32, FERRY_SHAPE(SENSORS, SAMPLES, 2), site(state), 100);
    ferry_view image = zeros(FERRY_C64, FERRY_SHAPE(PIXELS), FERRY_ROW_MAJOR, parts.place);
    const ferry_view echoes = ferry_wrap(parts.data, FERRY_C64, FERRY_SHAPE(SENSORS, SAMPLES),
                                         FERRY_ROW_MAJOR, parts.place);
    assert_ok(FERRY_LAUNCH(back_project, echoes, NULL, image, echoes));
    ferry_view in = fetched(parts), got = fetched(ferry_parts(image));
    double *const rest = (double *)got.data;
    for (int n = 0; n < SENSORS * SAMPLES; n++) {
        const int sensor = n / SAMPLES, sample = n % SAMPLES,
                  pixel = (sample + 3 * sensor) % PIXELS;
        const double *echo = (double *)in.data + 2 * n, angle = 0.01 * (sample - sensor);
        rest[2 * pixel] -= echo[0] * cos(angle) + echo[1] * sin(angle);
        rest[2 * pixel + 1] -= echo[1] * cos(angle) - echo[0] * sin(angle);
    }
    for (int n = 0; n < 2 * PIXELS; n++) assert_true(fabs(rest[n]) < 0.05);
    ferry_view *const made[] = {&parts, &image, &in, &got};
    for (int n = 0; n < 4; n++) ferry_free(made[n]);
}

#define OPERATIONS(type, make, large)                                                              \
    FERRY_KERNEL void operate_##type(ferry_view out) {                                             \
        const type a = make(3, 4), b = make(1, -2), huge = make(large, large);                     \
        const type results[] = {ferry_cadd(a, b),                                                  \
                                ferry_csub(a, b),                                                  \
                                ferry_cmul(a, b),                                                  \
                                ferry_cdiv(a, b),                                                  \
                                ferry_cdiv(b, ferry_conj(a)),                                      \
                                ferry_cdiv(a, make(2, 1)),                                         \
                                ferry_cdiv(a, make(2, 0)),                                         \
                                ferry_cdiv(huge, huge),                                            \
                                ferry_cscale(a, 2),                                                \
                                make(ferry_cabs(a), ferry_carg(make(-1, 1))),                      \
                                make(ferry_cabs(huge) / (large), 0),                               \
                                ferry_cexp(make(1, 2))};                                           \
        FERRY_FOR_EACH(out, i) FERRY_AT(type, out, i) = results[i];                                \
    }
OPERATIONS(ferry_c64, ferry_make_c64, 1e30F)
OPERATIONS(ferry_c128, ferry_make_c128, 1e300)

static void complex_arithmetic_is_right(void **state) {
    const double wanted[][2] = {{4, 2},         {2, 6},
                                {11, -2},       {-1, 2},
                                {0.44, -0.08},  {2, 1},
                                {1.5, 2},       {1, 0},
                                {6, 8},         {5, 3 * atan(1.0)},
                                {sqrt(2.0), 0}, {exp(1.0) * cos(2.0), exp(1.0) * sin(2.0)}};
    for (int is_double = 0; is_double < 2; is_double++) {
        ferry_view out =
            zeros(FERRY_C64 + is_double, FERRY_SHAPE(12), FERRY_ROW_MAJOR, site(state));
        assert_ok(is_double ? FERRY_LAUNCH(operate_ferry_c128, out, NULL, out)
                            : FERRY_LAUNCH(operate_ferry_c64, out, NULL, out));
        ferry_view got = fetched(ferry_parts(out));
        for (int n = 0; n < 24; n++)
            assert_true(fabs(((double *)got.data)[n] - wanted[n / 2][n % 2]) <
                        (is_double ? 1e-14 : 2e-6));
        ferry_free(&got);
        ferry_free(&out);
    }
}

TEST_LIST(arithmetic_tests, WHERE_IT_RUNS(a_histogram_loses_no_count),
          WHERE_IT_RUNS(atomics_give_the_value_before),
          WHERE_IT_RUNS(a_back_projection_matches_a_plain_sum),
          WHERE_IT_RUNS(complex_arithmetic_is_right));
