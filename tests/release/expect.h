#pragma once

#include <ferry/ferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect((condition) != 0, #condition, __LINE__)
#define OK(call) EXPECT((call) == FERRY_OK)

static inline void expect(int holds, const char *text, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s\n%s\n", line, text, ferry_error());
    exit(1);
}
