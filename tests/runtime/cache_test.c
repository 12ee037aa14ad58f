/* The allocation cache: what it reuses, when, and how much it keeps. */
#include <pthread.h>
#include <stdlib.h>

#include "support/gate.h"

enum { MIB = 1 << 20 };

static ferry_view bytes_in(ferry_place place, int64_t bytes) {
    const ferry_view view = ferry_alloc(FERRY_U8, FERRY_SHAPE(bytes), FERRY_ROW_MAJOR, place);
    assert_ok(view.status);
    return view;
}

static void *address_after_free(ferry_view view) {
    void *address = view.data;
    ferry_free(&view);
    return address;
}

/* Null restores the default. */
static void limit_cache(const char *mib) {
    assert_int_equal(mib ? setenv("FERRY_CACHE_MIB", mib, 1) : unsetenv("FERRY_CACHE_MIB"), 0);
    ferry_free_cached();
}

static void similar_sizes_share_memory(void **state) {
    const ferry_place main_place = site(state);
    const ferry_place places[] = {main_place, is_gpu(main_place) ? FERRY_PINNED : FERRY_HOST};
    limit_cache(NULL);
    for (int i = 0; i < 2; i++) {
        ferry_view first = bytes_in(places[i], MIB);
        const ferry_view stale = first;
        ferry_free(&first);
        ferry_view larger = bytes_in(places[i], MIB + 1), smaller = bytes_in(places[i], MIB / 2);
        ferry_view again = bytes_in(places[i], MIB - 999);
        assert_true(again.data == stale.data && larger.data != stale.data &&
                    smaller.data != stale.data);
        assert_refused(ferry_fill(stale, 0, NULL), FERRY_BAD_ARGUMENT, "has been freed");
        ferry_free_async(&(ferry_view){0}, NULL);
        first = stale;
        ferry_free_async(&first, NULL);
        assert_ok(ferry_fill(again, 0, NULL));
        ferry_free(&larger);
        ferry_free(&smaller);
        ferry_free(&again);
        ferry_free_cached();
    }
}

static void mark_late(void *is_done) {
    usleep(20000);
    *(atomic_bool *)is_done = true;
}

static void freeing_waits_for_every_stream(void **state) {
    const ferry_place gpu = site(state), places[] = {gpu, FERRY_PINNED};
    ferry_stream stream = device_open_stream(gpu);
    limit_cache(NULL);
    for (int i = 0; i < 2; i++) {
        static atomic_bool is_done;
        ferry_view view = bytes_in(places[i], 999);
        is_done = false;
        device_queue_call(stream, mark_late, &is_done);
        ferry_free(&view);
        assert_true(is_done);
    }
    device_close_stream(stream);
}

static void memory_is_not_reused_ahead_of_its_stream(void **state) {
    const ferry_place gpu = site(state);
    ferry_stream stream = device_open_stream(gpu);
    limit_cache(NULL);
    ferry_view idle = bytes_in(gpu, 999), busy = bytes_in(gpu, 999);
    void *const idle_address = address_after_free(idle), *const busy_address = busy.data;
    close_gate(stream);
    assert_ok(ferry_fill(busy, 1, stream));
    ferry_free_async(&busy, stream);
    ferry_view first = bytes_in(gpu, 999), second = bytes_in(gpu, 999);
    open_gate();
    assert_true(first.data == idle_address && second.data != busy_address && !busy.data);
    finish_stream(stream);
    ferry_view third = bytes_in(gpu, 999);
    assert_ptr_equal(third.data, busy_address);
    ferry_free(&first);
    ferry_free(&second);
    ferry_free(&third);
    device_close_stream(stream);
}

static void pause_briefly(void *unused) { usleep(300); }

/* Each array is freed while a fill of it is still queued, which would spoil its next owner's. */
static void *race_the_stream(void *place) {
    enum { BYTES = 5000 };
    const ferry_place where = *(ferry_place *)place;
    ferry_stream stream =
        device_open_stream(FERRY_GPU(ferry_gpu_count() > 1 && where == FERRY_PINNED));
    ferry_view sevens = bytes_in(FERRY_GPU(0), BYTES);
    assert_ok(ferry_fill(sevens, 7, NULL));
    for (int i = 0; i < case_count(60); i++) {
        ferry_view view = bytes_in(where, BYTES);
        uint8_t sent[BYTES], found[BYTES];
        memset(sent, i, BYTES);
        device_copy(view.data, sent, BYTES);
        if (i % 5 == 0) finish_stream(stream);
        device_copy(found, view.data, BYTES);
        assert_memory_equal(found, sent, BYTES);
        device_queue_call(stream, pause_briefly, NULL);
        assert_ok(ferry_copy(view, sevens, stream));
        ferry_free_async(&view, i % 7 ? stream : NULL);
    }
    ferry_free(&sevens);
    device_close_stream(stream);
    return NULL;
}

static void threads_run_ahead_of_their_streams(void **state) {
    ferry_place places[] = {site(state), FERRY_PINNED, site(state)};
    limit_cache(NULL);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, race_the_stream, &places[i]), 0);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

/* One array is freed before its stream starts to capture, and one during the capture. */
static void no_capture_is_spoilt(void **state) {
    const ferry_place gpu = site(state);
    ferry_stream stream = device_open_stream(gpu);
    limit_cache(NULL);
    ferry_view before = bytes_in(gpu, 999), during = bytes_in(gpu, 99999), kept = bytes_in(gpu, 1);
    ferry_free_async(&before, stream);
    finish_stream(stream);
    device_begin_capture(stream);
    assert_ok(ferry_fill(kept, 5, stream));
    ferry_free_async(&during, stream);
    before = bytes_in(gpu, 999);
    during = bytes_in(gpu, 99999);
    ferry_free(&before);
    ferry_free(&during);
    ferry_free_cached();
    assert_int_equal(device_end_capture(stream), 1);
    device_replay(stream);
    uint8_t found = 0;
    device_copy(&found, kept.data, 1);
    assert_int_equal(found, 5);
    ferry_free(&kept);
    device_close_stream(stream);
}

static void the_cache_is_bounded(void **state) {
    const ferry_place gpu = site(state);
    if (!device_is_simulated()) skip();
    const struct {
        const char *mib;
        int64_t bytes, arrays, kept;
    } cases[] = {{"3", MIB, 5, 3},
                 {"3", 4 * MIB, 1, 0},
                 {"0", 1, 1, 0},
                 {NULL, 9, 300, 256},
                 {NULL, 50 * MIB, 3, 2} /* a simulated GPU has 1 GiB */};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        static ferry_view arrays[300];
        limit_cache(cases[i].mib);
        const int64_t live = device_live_allocations();
        for (int n = 0; n < cases[i].arrays; n++) arrays[n] = bytes_in(gpu, cases[i].bytes);
        for (int n = 0; n < cases[i].arrays; n++) ferry_free(&arrays[n]);
        assert_int_equal(device_live_allocations(), live + cases[i].kept);
        ferry_free_cached();
        assert_int_equal(device_live_allocations(), live);
    }
}

static void a_full_gpu_takes_the_cache_back(void **state) {
    const ferry_place gpu = site(state);
    if (!device_is_simulated()) skip();
    limit_cache(NULL);
    ferry_view square = ferry_alloc(FERRY_C64, FERRY_SHAPE(40, 40), FERRY_ROW_MAJOR, gpu),
               made = {0};
    ferry_texture texture = {0};
    assert_ok(ferry_fill(square, 1, NULL));
    for (int request = 0; request < 5; request++) {
        address_after_free(bytes_in(gpu, MIB));
        device_limit_memory(0);
        if (request < 2) made = bytes_in(request ? FERRY_PINNED : gpu, MIB / 2);
        if (request == 2) assert_ok(ferry_copy(square, ferry_permute(square, NULL), NULL));
        if (request == 3) assert_ok(ferry_fft(ferry_flip(square, 0), square, NULL, NULL));
        if (request == 4) assert_ok(ferry_texture_create(&texture, square, NULL));
        assert_int_equal(ferry_alloc(FERRY_U8, FERRY_SHAPE(2 * MIB), FERRY_ROW_MAJOR, gpu).status,
                         FERRY_NO_MEMORY);
        device_limit_memory(-1);
        ferry_free(&made);
        ferry_free_cached();
    }
    ferry_texture_free(&texture);
    ferry_free(&square);
}

static char *given_limit;

__attribute__((constructor)) static void note_limit(void) {
    given_limit = getenv("FERRY_CACHE_MIB");
}

static int restore_limit(void **state) {
    limit_cache(given_limit);
    return 0;
}

#define CACHE_TEST(test, where)                                                                    \
    { #test "/" #where, test, NULL, restore_limit, &where##_site }

TEST_LIST(cache_tests, CACHE_TEST(similar_sizes_share_memory, host),
          CACHE_TEST(similar_sizes_share_memory, gpu),
          CACHE_TEST(freeing_waits_for_every_stream, gpu),
          CACHE_TEST(memory_is_not_reused_ahead_of_its_stream, gpu),
          CACHE_TEST(threads_run_ahead_of_their_streams, gpu),
          CACHE_TEST(no_capture_is_spoilt, gpu), CACHE_TEST(the_cache_is_bounded, gpu),
          CACHE_TEST(a_full_gpu_takes_the_cache_back, gpu));
