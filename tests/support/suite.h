/* What every test file shares. A test listed with EVERYWHERE runs once on the host and once with
 * the GPUs, whose run is skipped where there is none. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <ferry/ferry.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <cmocka.h>

/* Only a hang takes this long, however busy the machine is. */
enum { HANG_SECONDS = 1800 };

void add_tests(const struct CMUnitTest *tests, size_t count);

#define TEST_LIST(name, ...)                                                                       \
    static const struct CMUnitTest name[] = {__VA_ARGS__};                                         \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        add_tests(name, sizeof(name) / sizeof *(name));                                            \
    }                                                                                              \
    struct CMUnitTest

/* For a file that is compiled in several ways. */
#ifndef VARIANT
#define VARIANT ""
#endif

extern ferry_place host_site, gpu_site;
#define ON_HOST(test)                                                                              \
    { #test VARIANT "/host", test, NULL, NULL, &host_site }
#define ON_GPU(test)                                                                               \
    { #test VARIANT "/gpu", test, NULL, NULL, &gpu_site }
#define EVERYWHERE(test) ON_HOST(test), ON_GPU(test)

/* The test's main place. It also seeds the random numbers, and skips if the place is missing. */
ferry_place site(void **state);

/* The host on the host's run; otherwise any place. */
ferry_place random_place(ferry_place main_place);

/* Null, or a stream of any GPU. */
ferry_stream random_stream(ferry_place main_place);
void finish_stream(ferry_stream stream);

/* Scales a number of random cases by FERRY_TEST_PERCENT, for slow tools. */
int case_count(int usual);

void restart_random(void);
uint64_t random_bits(void);
static inline int64_t random_below(int64_t limit) {
    return (int64_t)(random_bits() % (uint64_t)limit);
}
static inline bool one_in(int64_t n) { return random_below(n) == 0; }

static inline bool is_gpu(ferry_place place) { return place >= FERRY_GPU(0); }

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != FERRY_OK) fail_msg("%s", ferry_error());                                     \
    } while (0)

#define assert_refused(call, status, words)                                                        \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        if (!strstr(ferry_error(), words)) fail_msg("\"%s\" lacks \"%s\"", ferry_error(), words);  \
    } while (0)

#ifdef __cplusplus
}
#endif
