/* A kernel that the other files' launches reach only through the linker. */
#include "common.h"

FERRY_KERNEL void number(ferry_view a) {
    FERRY_FOR_EACH(a, i) FERRY_AT(int64_t, a, i) += i + 1;
}

void number_in_another_file(ferry_view a) { number(a); }
