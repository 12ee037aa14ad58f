/* Ferry as a guest in a process: threads, limits, the environment and fork. */
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/arrays.h"
#include "support/device.h"

/* Transposes there and back. It may run on any thread, so it does not assert. */
static bool round_trip(ferry_place place, int64_t rows, int seed) {
    const ferry_shape shape = FERRY_SHAPE(rows, 301);
    const size_t count = (size_t)rows * 301;
    int32_t *in = malloc(2 * count * sizeof *in), *out = in + count;
    for (size_t i = 0; i < count; i++) in[i] = (int32_t)i * 7 + seed;
    ferry_view there = ferry_alloc(FERRY_F64, shape, FERRY_COL_MAJOR, place);
    bool is_right =
        !ferry_copy(there, ferry_wrap(in, FERRY_I32, shape, FERRY_ROW_MAJOR, FERRY_HOST), NULL) &&
        !ferry_copy(ferry_wrap(out, FERRY_I32, shape, FERRY_ROW_MAJOR, FERRY_HOST), there, NULL) &&
        memcmp(in, out, count * sizeof *in) == 0;
    ferry_free(&there);
    free(in);
    return is_right;
}

static void *many_round_trips(void *place) {
    bool is_right = true;
    for (int i = 0; i < 6; i++)
        is_right &=
            round_trip(*(ferry_place *)place, large_count() / 301 + i, (int)random_bits() % 99);
    return is_right ? place : NULL;
}

static void threads_share_one_staging_buffer(void **state) {
    ferry_place place = site(state);
    pthread_t threads[4];
    assert_ok(ferry_set_threads(5));
    assert_ok(ferry_set_staging_limit(4 << 20));
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, many_round_trips, &place);
    for (int i = 0; i < 4; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    assert_ok(ferry_set_threads(0));
    assert_ok(ferry_set_staging_limit(0));
}

/* The threads whose name and state, as /proc gives them, start with these words. */
static int thread_count(const char *words) {
    glob_t found;
    glob("/proc/self/task/*/stat", 0, NULL, &found);
    int count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char line[64] = "";
        FILE *file = fopen(found.gl_pathv[i], "r");
        if (!file) continue;
        count += fgets(line, sizeof line, file) && strstr(line, words);
        fclose(file);
    }
    globfree(&found);
    return count;
}

static void await_sleeping_workers(int count) {
    const time_t end = time(NULL) + HANG_SECONDS;
    while (thread_count("(ferry-worker) S") != count || thread_count("(ferry-worker)") != count) {
        assert_true(time(NULL) < end);
        usleep(1000);
    }
}

static void workers_are_bounded_and_sleep(void **state) {
    static const int limits[] = {1, 4, 2};
    for (int i = 0; i < 3; i++) {
        assert_ok(ferry_set_threads(limits[i]));
        assert_true(round_trip(FERRY_HOST, 2000, 0));
        await_sleeping_workers(limits[i] - 1);
    }
    assert_ok(ferry_set_threads(0));
}

static ferry_view allocate_under(const char *setting, ferry_place place) {
    const char *current = getenv("FERRY_DEVICE");
    char *saved = strdup(current ? current : "");
    setenv("FERRY_DEVICE", setting, 1);
    ferry_view view = ferry_alloc(FERRY_U8, FERRY_SHAPE(0), FERRY_ROW_MAJOR, place);
    setenv("FERRY_DEVICE", saved, 1);
    free(saved);
    return view;
}

static void the_environment_decides_auto(void **state) {
    bool has_gpu = ferry_gpu_count() > 0;
    assert_int_equal(allocate_under("cpu", FERRY_AUTO).place, FERRY_HOST);
    assert_int_equal(allocate_under("", FERRY_AUTO).place, has_gpu ? FERRY_GPU(0) : FERRY_HOST);
    assert_int_equal(allocate_under("", FERRY_PINNED).place, has_gpu ? FERRY_PINNED : FERRY_HOST);
    assert_int_equal(allocate_under("cuda:0", FERRY_AUTO).status,
                     has_gpu ? FERRY_OK : FERRY_NO_DEVICE);
    assert_int_equal(allocate_under("cuda", FERRY_AUTO).status,
                     has_gpu ? FERRY_OK : FERRY_NO_DEVICE);
    assert_refused(allocate_under("cuda:63", FERRY_AUTO).status, FERRY_NO_DEVICE, "no GPU");
    assert_refused(allocate_under("gpu%n", FERRY_AUTO).status, FERRY_BAD_ARGUMENT, "\"gpu%n\"");
}

static void host_work_goes_on_after_fork(void **state) {
    ferry_place place = site(state);
    if (device_is_simulated()) skip();
    assert_true(round_trip(place, 2000, 0));
    pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        if (!round_trip(FERRY_HOST, 2000, 1)) _exit(1);
        if (place == FERRY_HOST) _exit(0);
        ferry_view view = ferry_alloc(FERRY_U8, FERRY_SHAPE(1), FERRY_ROW_MAJOR, FERRY_AUTO);
        _exit(view.status != FERRY_OK && strstr(ferry_error(), "fork") ? 0 : 2);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_true(round_trip(place, 2000, 2));
}

static void transfers_need_no_full_size_temporary(void **state) {
    ferry_place place = site(state);
    if (!device_is_simulated()) skip();
    device_peak_bytes(place);
    device_peak_bytes(FERRY_PINNED);
    int64_t pinned = device_peak_bytes(FERRY_PINNED);
    assert_true(round_trip(place, 1000, 0));
    const int64_t two_rings = (int64_t)2 * 8 * 16384;
    assert_in_range(device_peak_bytes(place), 1, two_rings);
    assert_in_range(device_peak_bytes(FERRY_PINNED), 1, pinned + two_rings);
}

static ferry_status read_ones(ferry_view box, const int64_t *origin, void *user) {
    return ferry_compute(box, "1", NULL, 0, NULL, NULL);
}

static ferry_status take_root(const ferry_block *block, ferry_stream stream, void *user) {
    return ferry_compute(block->dst, "sqrt(x)", &(ferry_operand){"x", block->src[0]}, 1, NULL,
                         stream);
}

/* A single block is read, worked on and written by the caller's own thread. */
static bool works_in_blocks(ferry_place place) {
    static ferry_c64 spectrum[60][79];
    const ferry_view out =
        ferry_wrap(spectrum, FERRY_C64, FERRY_SHAPE(60, 79), FERRY_ROW_MAJOR, FERRY_HOST);
    ferry_view ones = ferry_wrap_store(&(ferry_store){FERRY_F32, out.shape, .read = read_ones});
    const bool is_right =
        !ferry_blocks(out, &ones, 1, take_root, NULL, &(ferry_blocks_options){.places = {place}}) &&
        !ferry_compute(ferry_select(out, ":1, :1"), "argmax(x)", &(ferry_operand){"x", ones}, 1,
                       NULL, NULL) &&
        !ferry_fft(out, ones, &(ferry_fft_options){.place = place}, NULL) &&
        (int)(spectrum[0][0].re + 0.5) == 60 * 79;
    ferry_free(&ones);
    return is_right;
}

static bool filters_work(ferry_place place) {
    ferry_view a = ferry_alloc(FERRY_C64, FERRY_SHAPE(99, 79), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_view real = ferry_index(ferry_parts(a), 2, 0);
    const ferry_convolve_options by_fft = {FERRY_WRAP, .method = FERRY_METHOD_FFT, place};
    const ferry_deconvolve_options once = {1, FERRY_WRAP, .place = place};
    const bool is_right =
        !ferry_fill(a, 1, NULL) &&
        !ferry_convolve(a, a, ferry_select(a, ":3, :5"), &by_fft, NULL) &&
        !ferry_deconvolve(real, real, ferry_select(real, ":3, :3"), &once, NULL) &&
        (int)(((ferry_c64 *)a.data)->re + 0.5) == 15;
    ferry_free(&a);
    return is_right;
}

/* A lone row takes FFTW, which keeps buffers on the stack, and the columns a prime's butterfly. */
static void *copy_and_transform(void *place) {
    const ferry_place there = *(ferry_place *)place;
    ferry_view spectrum =
        ferry_alloc(FERRY_C128, FERRY_SHAPE(79, 3750), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_view row = ferry_index(spectrum, 0, 0);
    const bool is_right =
        works_in_blocks(there) && filters_work(there) && round_trip(there, 1, 0) &&
        round_trip(there, 900, 0) && !ferry_fill(spectrum, 1, NULL) &&
        !ferry_fft(spectrum, spectrum, &(ferry_fft_options){.naxes = 1, .place = there}, NULL) &&
        !ferry_fft(row, row, &(ferry_fft_options){.place = there}, NULL) &&
        (int)(((ferry_c128 *)spectrum.data)->re + 0.5) == 79 * 3750;
    ferry_free(&spectrum);
    return is_right ? place : NULL;
}

static void a_stack_of_64_kib_will_do(void **state) {
    ferry_place place = site(state);
    if (device_is_simulated()) skip(); /* a sanitizer's frames are several times as large */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, &attributes, copy_and_transform, &place), 0);
    pthread_join(thread, &result);
    assert_non_null(result);
}

enum { MAPPED_BYTES = 24 << 20 };

static ferry_view sevens(ferry_place place, ferry_shape shape) {
    const ferry_view made = ferry_alloc(FERRY_U8, shape, FERRY_ROW_MAJOR, place);
    assert_ok(ferry_fill(made, 7, NULL));
    return made;
}

static void a_mapping_can_still_grow_after_a_copy(void **state) {
    const ferry_place place = site(state);
    if (device_is_simulated()) skip(); /* a sanitizer does not follow mremap */
    ferry_view src = sevens(place, FERRY_SHAPE(MAPPED_BYTES - 999));
    char *map =
        mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ok(ferry_copy(ferry_wrap(map + 99, FERRY_U8, src.shape, FERRY_ROW_MAJOR, FERRY_HOST),
                         src, NULL));
    map = mremap(map, MAPPED_BYTES, 2 * MAPPED_BYTES, MREMAP_MAYMOVE);
    assert_true(map != MAP_FAILED && map[MAPPED_BYTES / 2] == 7);
    munmap(map, 2 * MAPPED_BYTES);
    ferry_free(&src);
}

/* A file in memory has no read-ahead, so it holds only the pages that were touched. */
static void the_gaps_of_a_sparse_file_stay_holes(void **state) {
    enum { PITCH = 1 << 20, ROW = PITCH - PITCH / 8, ROWS = MAPPED_BYTES / PITCH };
    const ferry_place place = site(state);
    if (device_is_simulated()) skip(); /* whose ring would take minutes */
    ferry_view src = sevens(place, FERRY_SHAPE(ROWS, ROW));
    const int file = memfd_create("sparse", 0);
    assert_int_equal(ftruncate(file, MAPPED_BYTES), 0);
    char *map = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    madvise(map, MAPPED_BYTES, MADV_NOHUGEPAGE);
    assert_ok(
        ferry_copy(ferry_wrap_strided(map, FERRY_U8, src.shape, (int64_t[]){PITCH, 1}, FERRY_HOST),
                   src, NULL));
    struct stat status;
    fstat(file, &status);
    assert_int_equal(map[PITCH], 7);
    assert_in_range(status.st_blocks * 512, 0, ROWS * ROW);
    munmap(map, MAPPED_BYTES);
    close(file);
    ferry_free(&src);
}

TEST_LIST(process_tests, EVERYWHERE(a_stack_of_64_kib_will_do),
          EVERYWHERE(a_mapping_can_still_grow_after_a_copy),
          EVERYWHERE(the_gaps_of_a_sparse_file_stay_holes),
          EVERYWHERE(threads_share_one_staging_buffer), ON_HOST(workers_are_bounded_and_sleep),
          ON_HOST(the_environment_decides_auto), EVERYWHERE(host_work_goes_on_after_fork),
          ON_GPU(transfers_need_no_full_size_temporary));
