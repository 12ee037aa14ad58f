/* Each allocation, thread start and back-end call of a job fails in turn. The job must say so or
 * get the right result, and leak nothing: the simulator counts its allocations, and ASan the rest.
 */
#include <unistd.h>

#include "support/device.h"
#include "support/suite.h"

#define TRY(call)                                                                                  \
    do {                                                                                           \
        ferry_status failure = (call);                                                             \
        if (failure != FERRY_OK) return failure;                                                   \
    } while (0)

enum { ROWS = 11, COLUMNS = 30 };
static int32_t in[ROWS][COLUMNS];
static float out[ROWS][COLUMNS];

/* A job takes `in` to `out` the long way round. What it creates, it leaves here to be freed. */
typedef struct {
    ferry_place place;
    int round;
    ferry_view in, out, a, b, c;
    ferry_texture texture;
    ferry_pipeline *pipeline;
} job;

static ferry_place other_than(ferry_place place) { return is_gpu(place) ? FERRY_GPU(1) : place; }

static ferry_status through_every_route(job *j) {
    j->a = ferry_alloc(FERRY_I16, j->in.shape, FERRY_COL_MAJOR, j->place);
    TRY(ferry_copy(j->a, j->in, NULL));
    j->b = ferry_alloc(FERRY_F32, j->in.shape, FERRY_ROW_MAJOR,
                       is_gpu(j->place) ? FERRY_PINNED : FERRY_HOST);
    TRY(ferry_copy(j->b, j->a, NULL));
    TRY(ferry_fill(j->a, 0, NULL));
    TRY(ferry_copy(j->a, j->b, NULL));
    j->c =
        ferry_alloc(FERRY_F32, j->in.shape, FERRY_ROW_MAJOR | FERRY_PITCHED, other_than(j->place));
    TRY(ferry_copy(j->c, ferry_flip(j->a, 0), NULL));
    TRY(ferry_copy(j->c, ferry_flip(j->c, 0), NULL));
    return ferry_copy(j->out, j->c, NULL);
}

static ferry_status pad_in_place(job *j) {
    j->a = ferry_alloc(FERRY_I32, FERRY_SHAPE(ROWS + 2, COLUMNS + 2), FERRY_ROW_MAJOR, j->place);
    TRY(j->a.status);
    const ferry_view packed =
        ferry_wrap(j->a.data, FERRY_I32, j->in.shape, FERRY_ROW_MAJOR, j->place);
    TRY(ferry_copy(packed, j->in, NULL));
    TRY(ferry_pad(j->a, packed, &(ferry_pad_options){.mode = FERRY_WRAP}, NULL));
    return ferry_copy(j->out, ferry_select(j->a, ":-2, :-2"), NULL);
}

/* A new size each round, so that no plan is cached. */
static ferry_status fft_and_back(job *j) {
    const int64_t rows = ROWS + j->round;
    j->a = ferry_alloc(FERRY_C128, FERRY_SHAPE(rows, COLUMNS / 2 + 1), FERRY_COL_MAJOR, FERRY_HOST);
    TRY(ferry_fft(j->a, j->in, &(ferry_fft_options){FERRY_FFT_REAL_FORWARD, .place = j->place},
                  NULL));
    j->b = ferry_alloc(FERRY_F64, FERRY_SHAPE(rows, COLUMNS), FERRY_ROW_MAJOR, j->place);
    TRY(ferry_fft(j->b, j->a, &(ferry_fft_options){FERRY_FFT_REAL_INVERSE, .place = j->place},
                  NULL));
    return ferry_copy(j->out, ferry_slice(j->b, 0, 0, ROWS, 1), NULL);
}

static ferry_status through_formulas(job *j) {
    const ferry_view x = j->in;
    const ferry_view sums = j->a =
        ferry_alloc(FERRY_I64, FERRY_SHAPE(1, COLUMNS), FERRY_ROW_MAJOR, j->place);
    TRY(FERRY_COMPUTE(sums, "sum(x)", NULL, x));
    return FERRY_COMPUTE(j->out, "(x + sums) - sums", NULL, x, sums);
}

static ferry_status through_a_texture(job *j) {
    static int16_t where[2][ROWS][COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        where[0][i / COLUMNS][i % COLUMNS] = (int16_t)(i / COLUMNS);
        where[1][i / COLUMNS][i % COLUMNS] = (int16_t)(i % COLUMNS);
    }
    const ferry_view points =
        ferry_wrap(where, FERRY_I16, FERRY_SHAPE(2, ROWS, COLUMNS), FERRY_ROW_MAJOR, FERRY_HOST);
    TRY(ferry_texture_create(&j->texture, j->out, &(ferry_texture_options){.place = j->place}));
    TRY(ferry_texture_update(j->texture, j->in, NULL));
    return ferry_sample(j->out, j->texture, points, NULL);
}

/* Each of these filters leaves `in` as it is, since that rises along every axis. */
static ferry_status through_filters(job *j) {
    static const double point[] = {0, 1, 0};
    const ferry_view kernel =
        ferry_wrap(point, FERRY_F64, FERRY_SHAPE(1, 3), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_place place = j->place;
    const ferry_gaussian_options narrow = {.size = {3, 3}, .place = place};
    j->a = ferry_alloc(FERRY_F64, FERRY_SHAPE(2 * ROWS, COLUMNS), FERRY_COL_MAJOR, place);
    const ferry_view a = ferry_select(j->a, "::2");
    TRY(ferry_affine(j->a, j->in, (double[]){0.5, 0, 0, 0, 1, 0},
                     &(ferry_affine_options){FERRY_CUBIC, .place = place}, NULL));
    TRY(ferry_gaussian(a, a, (double[]){0.1, 0.1}, &narrow, NULL));
    TRY(ferry_convolve(a, a, kernel, &(ferry_convolve_options){.method = FERRY_METHOD_FFT, place},
                       NULL));
    TRY(ferry_deconvolve(a, a, kernel, &(ferry_deconvolve_options){1, .place = place}, NULL));
    return ferry_median(j->out, a, (int64_t[]){3, 1},
                        &(ferry_median_options){FERRY_EDGE, .place = place}, NULL);
}

static ferry_status copy_stage(ferry_view dst, ferry_view src, ferry_stream stream, void *user) {
    return ferry_copy(dst, src, stream);
}

static ferry_status through_a_pipeline(job *j) {
    const ferry_pipeline_options options = {2, {j->place, other_than(j->place)}, {0}};
    const ferry_shape stack = FERRY_SHAPE(ROWS, 5, COLUMNS / 5);
    TRY(ferry_pipeline_create(&j->pipeline, copy_stage, NULL, &options));
    return ferry_pipeline_run(j->pipeline, ferry_reshape(j->out, stack, FERRY_ROW_MAJOR),
                              ferry_reshape(j->in, stack, FERRY_ROW_MAJOR), 1);
}

/* The pool starts its threads afresh. */
static ferry_status with_new_threads(job *j) {
    TRY(ferry_set_threads(1));
    usleep(5000);
    TRY(ferry_set_threads(4));
    j->a = ferry_alloc(FERRY_I32, FERRY_SHAPE(1999, ROWS, COLUMNS), FERRY_COL_MAJOR, FERRY_HOST);
    TRY(j->a.status);
    TRY(ferry_copy(j->a, ferry_broadcast(j->in, j->a.shape), NULL));
    return ferry_copy(j->out, ferry_index(j->a, 0, 77), NULL);
}

/* Returns whether the job got as far as the failure. An allocation that fails only once must be
 * tried again, after the cache has been emptied. */
static bool run_failing(ferry_status (*work)(job *), ferry_place place, int step, int failures) {
    const ferry_shape shape = FERRY_SHAPE(ROWS, COLUMNS);
    job j = {place, 2 * step + failures,
             .in = ferry_wrap(in, FERRY_I32, shape, FERRY_ROW_MAJOR, FERRY_HOST),
             .out = ferry_wrap(out, FERRY_F32, shape, FERRY_ROW_MAJOR, FERRY_HOST)};
    ferry_free_cached();
    const int64_t allocations = device_live_allocations();
    memset(out, 0, sizeof out);
    ferry_fail(FERRY_OK, "");
    device_fail_after(step, failures);
    const ferry_status status = work(&j);
    const bool has_failed = device_fail_after(0, 0);
    if (status != FERRY_OK) {
        assert_true(has_failed && (status == FERRY_NO_MEMORY || status == FERRY_DEVICE_FAILED));
        assert_false(status == FERRY_NO_MEMORY && failures == 1);
        assert_non_null(strstr(ferry_error(), ": "));
    }
    for (int i = 0; i < ROWS * COLUMNS && status == FERRY_OK; i++)
        assert_float_equal(out[i / COLUMNS][i % COLUMNS], i + 1, 1e-3);
    ferry_pipeline_free(j.pipeline);
    ferry_texture_free(&j.texture);
    ferry_free(&j.a);
    ferry_free(&j.b);
    ferry_free(&j.c);
    ferry_free_cached();
    assert_int_equal(device_live_allocations(), allocations);
    return has_failed;
}

static void every_step_fails_cleanly(void **state) {
    const ferry_place place = site(state);
    if (!device_is_simulated()) skip();
    ferry_status (*const jobs[])(job *) = {
        through_every_route, pad_in_place,       fft_and_back,     through_formulas,
        through_a_texture,   through_a_pipeline, with_new_threads, through_filters};
    for (int i = 0; i < ROWS * COLUMNS; i++) in[i / COLUMNS][i % COLUMNS] = i + 1;
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        for (int failures = 1; failures <= 2; failures++) {
            int step = 1;
            while (run_failing(jobs[i], place, step, failures)) step++;
            assert_true(step > 1);
        }
    assert_ok(ferry_set_threads(0));
}

/* Returns whether the transform made that many plans. */
static bool fft_with_a_refusal(ferry_view dst, ferry_view src, ferry_place place, int plan) {
    static ferry_c64 seen[70 * 80];
    const ferry_view view = ferry_wrap(seen, FERRY_C64, dst.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    assert_ok(ferry_fill(dst, 7, NULL));
    device_refuse_plan(plan);
    const ferry_status status = ferry_fft(dst, src, &(ferry_fft_options){.place = place}, NULL);
    device_refuse_plan(0);
    assert_ok(ferry_copy(view, dst, NULL));
    for (size_t i = 0; i < sizeof seen / sizeof *seen && status != FERRY_OK; i++)
        assert_true(seen[i].re == 7 && seen[i].im == 0);
    return status != FERRY_OK;
}

static void a_refused_plan_leaves_dst_unwritten(void **state) {
    if (!is_gpu(site(state)) || !device_is_simulated()) skip();
    const ferry_place place = FERRY_GPU(1); /* which leaves both axes to its library */
    ferry_view src = ferry_alloc(FERRY_I16, FERRY_SHAPE(60, 80), FERRY_ROW_MAJOR, place);
    assert_ok(ferry_fill(src, 1, NULL));
    for (int form = 0; form < 4; form++) {
        ferry_view dst = ferry_alloc(FERRY_C64, FERRY_SHAPE(70, 80),
                                     form & 1 ? FERRY_COL_MAJOR : FERRY_ROW_MAJOR,
                                     form & 2 ? FERRY_HOST : place);
        assert_true(fft_with_a_refusal(dst, src, place, 1) &&
                    fft_with_a_refusal(dst, src, place, 2));
        ferry_free(&dst);
    }
    ferry_free(&src);
}

TEST_LIST(failure_tests, EVERYWHERE(every_step_fails_cleanly),
          EVERYWHERE(a_refused_plan_leaves_dst_unwritten));
