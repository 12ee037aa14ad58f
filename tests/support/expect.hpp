// For programs that run one named case, because each needs a process of its own.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ferry/ferry.h>
#include <map>
#include <string>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == 0)
#define REFUSED(call, words) EXPECT((call) != FERRY_OK && strstr(ferry_error(), words))
#define NAMED(function)                                                                            \
    { #function, function }

inline void expect(bool holds, const char *text, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s\n%s\n", line, text, ferry_error());
    _Exit(1);
}

inline ferry_view array(ferry_dtype dtype, ferry_shape shape, ferry_place place) {
    return ferry_alloc(dtype, shape, FERRY_ROW_MAJOR, place);
}

inline void run_case(int argc, char **argv, const std::map<std::string, void (*)()> &cases) {
    EXPECT(argc == 2 && cases.count(argv[1]));
    cases.at(argv[1])();
    puts("survived");
}
