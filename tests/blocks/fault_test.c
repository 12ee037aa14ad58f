/* Work in blocks that fails or is cancelled: one clear error, no hang and no leak. */
#include <pthread.h>

#include "support/device.h"
#include "support/stores.h"

enum { ROWS = 24, COLUMNS = 40, LIMIT = 8000 };

typedef struct {
    ferry_place place;
    array src, dst;
    int stages_until_failure, reports_until_cancel;
    bool takes_gpu_memory;
    double done;
    int reports, odd_reports;
    pthread_t caller;
} job;

static ferry_status crop_stage(const ferry_block *block, ferry_stream stream, void *user) {
    job *j = user;
    if (j->takes_gpu_memory) device_limit_memory(0);
    /* A flip in place needs scratch. */
    ferry_status status =
        ferry_copy(block->dst, ferry_select(block->src[0], "-2:0:-1, 1:-1"), stream);
    if (status == FERRY_OK) status = ferry_copy(block->dst, ferry_flip(block->dst, 0), stream);
    return --j->stages_until_failure == 0 ? ferry_fail(FERRY_UNSUPPORTED, "no stage today")
                                          : status;
}

static ferry_status with_a_stage(job *j) {
    const ferry_blocks_options options = {{1, 1}, FERRY_WRAP, .places = {j->place}};
    return ferry_blocks(j->dst.view, &j->src.view, 1, crop_stage, j, &options);
}

static ferry_status by_copy(job *j) { return ferry_copy(j->dst.view, j->src.view, NULL); }

static ferry_status by_pad(job *j) {
    return ferry_pad(j->dst.view, ferry_select(j->src.view, ":-2, :-3"),
                     &(ferry_pad_options){.mode = FERRY_EDGE}, NULL);
}

static ferry_status by_fft(job *j) {
    const ferry_fft_options options = {FERRY_FFT_REAL_INVERSE, .place = j->place};
    return ferry_fft(j->dst.view, ferry_select(j->src.view, ":, :21"), &options, NULL);
}

static ferry_status by_formula(job *j) {
    return ferry_compute(j->dst.view, "x + index(0)", &(ferry_operand){"x", j->src.view}, 1,
                         &(ferry_compute_options){.place = j->place}, NULL);
}

static ferry_status by_reduction(job *j) {
    return ferry_compute(ferry_select(j->dst.view, ":1, :1"), "argmax(x)",
                         &(ferry_operand){"x", j->src.view}, 1,
                         &(ferry_compute_options){.place = j->place}, NULL);
}

static ferry_status (*const verbs[])(job *) = {with_a_stage, by_copy,    by_pad,
                                               by_fft,       by_formula, by_reduction};
enum { VERBS = sizeof verbs / sizeof *verbs };

static int report(double done, void *user) {
    job *j = user;
    j->odd_reports +=
        done < j->done || done > 1 || j->done == 1 || !pthread_equal(pthread_self(), j->caller);
    j->done = done;
    j->reports++;
    return --j->reports_until_cancel == 0;
}

static job open_job(ferry_place place, bool is_thread_safe) {
    const ferry_store form = {FERRY_F32, FERRY_SHAPE(ROWS, COLUMNS), .chunk = {4, 4},
                              .is_thread_safe = is_thread_safe};
    job j = {place, stored_array(form), stored_array(form), .caller = pthread_self()};
    FOR_EACH_POSITION(p, form.shape)
        write_value(FERRY_F32, address_of(&j.src.mirror, &p), random_below(100));
    arena_reset(&j.src.memory);
    return j;
}

static ferry_status run(job *j, int verb) {
    assert_ok(ferry_set_memory_limit(LIMIT));
    ferry_set_progress(report, j);
    j->done = j->reports = 0;
    const ferry_status status = verbs[verb](j);
    ferry_set_progress(NULL, NULL);
    assert_ok(ferry_set_memory_limit(0));
    assert_int_equal(j->odd_reports, 0);
    /* The GPU may still fail in the verb's last wait. */
    if (status != FERRY_DEVICE_FAILED) assert_int_equal(j->done == 1, status == FERRY_OK);
    return status;
}

static void close_job(job *j) {
    arena_free(&j->src.memory);
    arena_free(&j->dst.memory);
}

static int64_t live_allocations(void) {
    ferry_free_cached();
    return device_is_simulated() ? device_live_allocations() : 0;
}

/* The nth call of each callback fails, until the verb has no nth call. */
static void each_callback_fails_in_turn(void **state) {
    const ferry_place place = site(state);
    const int64_t allocations = live_allocations();
    const ferry_status statuses[] = {FERRY_IO_FAILED, FERRY_IO_FAILED, FERRY_CANCELLED,
                                     FERRY_UNSUPPORTED};
    const char *words[] = {"the disk has failed", "the disk has failed", "cancelled at",
                           "no stage today"};
    for (int verb = 0; verb < VERBS; verb++)
        for (int callback = 0; callback < (verb == 0 ? 4 : 3); callback++) {
            job j = open_job(place, (verb + callback) % 2);
            int n = 1;
            for (;; n += 1 + n / 8) {
                j.src.memory.store->calls_until_failure = callback == 0 ? n : 0;
                j.dst.memory.store->calls_until_failure = callback == 1 ? n : 0;
                j.reports_until_cancel = callback == 2 ? n : 0;
                j.stages_until_failure = callback == 3 ? n : 0;
                const ferry_status status = run(&j, verb);
                if (status == FERRY_OK) break;
                assert_refused(status, statuses[callback], words[callback]);
                assert_true(callback != 2 || j.reports == n);
            }
            assert_true(n > 1);
            close_job(&j);
        }
    assert_int_equal(live_allocations(), allocations);
}

/* Each allocation, thread start and back-end call fails in turn. A verb that goes on is right. */
static void each_step_of_blocks_fails_in_turn(void **state) {
    const ferry_place place = site(state);
    if (!device_is_simulated()) skip();
    for (int verb = 0; verb < VERBS; verb++) {
        job j = open_job(place, false);
        assert_ok(run(&j, verb));
        const int64_t allocations = live_allocations();
        float right[ROWS * COLUMNS], *got = j.dst.memory.buffer.data;
        memcpy(right, got, sizeof right);
        for (int step = 1, has_failed = true; has_failed; step += 1 + step / 16) {
            got[0] = -1;
            device_fail_after(step, 1 + step % 2);
            const ferry_status status = run(&j, verb);
            has_failed = device_fail_after(0, 0);
            assert_true(status == FERRY_OK || status == FERRY_NO_MEMORY ||
                        status == FERRY_DEVICE_FAILED);
            for (int i = 0;
                 i < (verbs[verb] == by_reduction ? 1 : ROWS * COLUMNS) && status == FERRY_OK; i++)
                assert_float_equal(got[i], right[i], 1e-3);
            assert_int_equal(live_allocations(), allocations);
        }
        close_job(&j);
    }
}

static void another_program_takes_the_gpus_memory(void **state) {
    const ferry_place place = site(state);
    if (!device_is_simulated()) skip();
    job j = open_job(place, false);
    const int64_t allocations = live_allocations();
    j.takes_gpu_memory = true;
    assert_refused(run(&j, 0), FERRY_NO_MEMORY, "cannot allocate");
    device_limit_memory(-1);
    assert_int_equal(live_allocations(), allocations);
    close_job(&j);
}

/* No limit is set, so only what is free makes the blocks small. */
static void arrays_larger_than_the_free_memory(void **state) {
    const ferry_place place = site(state);
    if (!device_is_simulated()) skip();
    static ferry_c64 ones[300][400], spectrum[300][400];
    const ferry_view x =
        ferry_wrap(ones, FERRY_C64, FERRY_SHAPE(300, 400), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_view y = ferry_wrap(spectrum, FERRY_C64, x.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    ferry_free_cached();
    /* Unlike cuFFT's, the simulator's work area grows with the CPU's threads. */
    assert_ok(ferry_set_threads(1));
    device_limit_memory(sizeof ones * 2 / 3);
    assert_ok(ferry_compute(x, "1", NULL, 0, &(ferry_compute_options){.place = place}, NULL));
    assert_ok(ferry_fft(y, x, &(ferry_fft_options){.place = place}, NULL));
    device_limit_memory(-1);
    assert_ok(ferry_set_threads(0));
    for (int i = 0; i < 300 * 400; i++)
        assert_float_equal(spectrum[i / 400][i % 400].re, i ? 0 : 300 * 400, 0.1);
}

static void long_work_in_memory_can_be_cancelled(void **state) {
    const ferry_place place = site(state);
    const ferry_shape shape = FERRY_SHAPE(8, 256, 512);
    job j = {place, array_create(FERRY_HOST, dense_layout(FERRY_U8, shape)),
             array_create(FERRY_HOST, dense_layout(FERRY_F32, shape)), .caller = pthread_self()};
    for (int verb = 1; verb < VERBS; verb++) {
        if (verbs[verb] == by_pad || verbs[verb] == by_fft) continue;
        j.reports_until_cancel = 2;
        assert_refused(run(&j, verb), FERRY_CANCELLED, "cancelled");
    }
    j.place = FERRY_HOST;
    assert_ok(run(&j, 1));
    assert_true(j.reports > 4);
    reference_pad(&j.dst.mirror, &j.src.mirror, NULL);
    arena_check(&j.dst.memory, NULL, "a copy in parts");
    close_job(&j);
}

TEST_LIST(fault_tests, EVERYWHERE(each_callback_fails_in_turn),
          EVERYWHERE(each_step_of_blocks_fails_in_turn),
          ON_GPU(another_program_takes_the_gpus_memory), ON_GPU(arrays_larger_than_the_free_memory),
          EVERYWHERE(long_work_in_memory_can_be_cancelled));
