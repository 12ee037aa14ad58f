/* ferry_tests [PATTERN [EXCEPT]] runs the tests whose names match, such as "*pad*". */
#include <stdlib.h>

#include "device.h"
#include "suite.h"

ferry_place host_site = FERRY_HOST, gpu_site = FERRY_GPU(0);

static _Thread_local uint64_t random_state;

/* SplitMix64. */
uint64_t random_bits(void) {
    uint64_t z = random_state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

static long setting(const char *name, long usual) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : usual;
}

ferry_place site(void **state) {
    ferry_place place = *(ferry_place *)*state;
    random_state = (uint64_t)setting("FERRY_TEST_SEED", 1);
    if (place == FERRY_HOST || ferry_gpu_count() > 0) return place;
    const char *device = getenv("FERRY_DEVICE");
    if (device && strncmp(device, "cuda", 4) == 0) fail_msg("%s", ferry_error());
    skip();
    return place;
}

int case_count(int usual) { return (int)(usual * setting("FERRY_TEST_PERCENT", 100) / 100 + 1); }

static ferry_place random_gpu(void) { return FERRY_GPU(ferry_gpu_count() > 1 && one_in(4)); }

ferry_place random_place(ferry_place main_place) {
    if (main_place == FERRY_HOST) return FERRY_HOST;
    return one_in(2) ? random_gpu() : one_in(2) ? FERRY_PINNED : FERRY_HOST;
}

ferry_stream random_stream(ferry_place main_place) {
    static ferry_stream streams[2];
    if (main_place == FERRY_HOST || one_in(2)) return NULL;
    ferry_place place = random_gpu();
    ferry_stream *stream = &streams[place - FERRY_GPU(0)];
    if (!*stream) *stream = device_open_stream(place);
    return *stream;
}

void finish_stream(ferry_stream stream) {
    if (stream) assert_ok(ferry_wait(stream));
}

static struct CMUnitTest all[512];
static size_t all_count;

void add_tests(const struct CMUnitTest *tests, size_t count) {
    if (all_count + count > sizeof all / sizeof *all) abort();
    memcpy(all + all_count, tests, count * sizeof *tests);
    all_count += count;
}

int main(int argc, char **argv) {
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    if (argc > 2) cmocka_set_skip_filter(argv[2]);
    return _cmocka_run_group_tests("ferry", all, all_count, NULL, NULL) != 0;
}
