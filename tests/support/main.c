/* ferry_tests [PATTERN [EXCEPT]] runs the tests whose names match, such as "*pad*". */
#include <stdlib.h>

#include "suite.h"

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

void restart_random(void) { random_state = (uint64_t)setting("FERRY_TEST_SEED", 1); }

int case_count(int usual) { return (int)(usual * setting("FERRY_TEST_PERCENT", 100) / 100 + 1); }

static struct CMUnitTest all[512];
static size_t all_count;

void add_tests(const struct CMUnitTest *tests, size_t count) {
    if (all_count + count > sizeof all / sizeof *all) abort();
    memcpy(all + all_count, tests, count * sizeof *tests);
    all_count += count;
}

int main(int argc, char **argv) {
    /* The tests' kernels would crowd out the user's. */
    setenv("FERRY_KERNEL_CACHE_MIB", "0", 0);
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    if (argc > 2) cmocka_set_skip_filter(argv[2]);
    return _cmocka_run_group_tests("ferry", all, all_count, NULL, NULL) != 0;
}
