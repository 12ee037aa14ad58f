/* A loop over a macro's arguments. */
#ifndef FERRY_DETAIL_MAP_H
#define FERRY_DETAIL_MAP_H

#define FERRY_JOIN_(a, b) FERRY_JOIN_NOW_(a, b)
#define FERRY_JOIN_NOW_(a, b) a##b

#define FERRY_LENGTH_(...)                                                                         \
    FERRY_17TH_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define FERRY_17TH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) q

/* m(count, left, argument) for each argument, with commas between. `left` counts down to 1. */
#define FERRY_MAP_(m, ...)                                                                         \
    FERRY_JOIN_(FERRY_MAP_, FERRY_LENGTH_(__VA_ARGS__))(m, FERRY_LENGTH_(__VA_ARGS__), __VA_ARGS__)
#define FERRY_MAP_1(m, n, a) m(n, 1, a)
#define FERRY_MAP_2(m, n, a, ...) m(n, 2, a), FERRY_MAP_1(m, n, __VA_ARGS__)
#define FERRY_MAP_3(m, n, a, ...) m(n, 3, a), FERRY_MAP_2(m, n, __VA_ARGS__)
#define FERRY_MAP_4(m, n, a, ...) m(n, 4, a), FERRY_MAP_3(m, n, __VA_ARGS__)
#define FERRY_MAP_5(m, n, a, ...) m(n, 5, a), FERRY_MAP_4(m, n, __VA_ARGS__)
#define FERRY_MAP_6(m, n, a, ...) m(n, 6, a), FERRY_MAP_5(m, n, __VA_ARGS__)
#define FERRY_MAP_7(m, n, a, ...) m(n, 7, a), FERRY_MAP_6(m, n, __VA_ARGS__)
#define FERRY_MAP_8(m, n, a, ...) m(n, 8, a), FERRY_MAP_7(m, n, __VA_ARGS__)
#define FERRY_MAP_9(m, n, a, ...) m(n, 9, a), FERRY_MAP_8(m, n, __VA_ARGS__)
#define FERRY_MAP_10(m, n, a, ...) m(n, 10, a), FERRY_MAP_9(m, n, __VA_ARGS__)
#define FERRY_MAP_11(m, n, a, ...) m(n, 11, a), FERRY_MAP_10(m, n, __VA_ARGS__)
#define FERRY_MAP_12(m, n, a, ...) m(n, 12, a), FERRY_MAP_11(m, n, __VA_ARGS__)
#define FERRY_MAP_13(m, n, a, ...) m(n, 13, a), FERRY_MAP_12(m, n, __VA_ARGS__)
#define FERRY_MAP_14(m, n, a, ...) m(n, 14, a), FERRY_MAP_13(m, n, __VA_ARGS__)
#define FERRY_MAP_15(m, n, a, ...) m(n, 15, a), FERRY_MAP_14(m, n, __VA_ARGS__)
#define FERRY_MAP_16(m, n, a, ...) m(n, 16, a), FERRY_MAP_15(m, n, __VA_ARGS__)

#endif
