/* A formula that is accepted must run within its arrays, which the sanitizers see. One that is
 * refused gets a message of one line, and writes nothing. */
#include <ferry/ferry.h>
#include <stdlib.h>
#include <string.h>

#define WRAP(values, dtype, ...)                                                                   \
    ferry_wrap(values, dtype, FERRY_SHAPE(__VA_ARGS__), FERRY_ROW_MAJOR, FERRY_HOST)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int16_t a[2][3] = {{INT16_MIN, -1, 0}, {1, 2, INT16_MAX}};
    static const int64_t b[3] = {INT64_MIN, -1, INT64_MAX};
    static const float x[2] = {0.5F, -3e38F};
    static const ferry_c64 z = {1, -2};
    const ferry_operand operands[] = {{"a", WRAP(a, FERRY_I16, 2, 3)},
                                      {"b", WRAP(b, FERRY_I64, 1, 3)},
                                      {"u", WRAP(b, FERRY_U64, 1, 3)},
                                      {"x", WRAP(x, FERRY_F32, 2, 1)},
                                      {"z", WRAP(&z, FERRY_C64, 1, 1)}};
    char *formula = strndup((const char *)data, size);
    ferry_formula_info info = {.dtype = FERRY_U8};
    const ferry_status inspected = ferry_inspect_formula(&info, formula, operands, 5);
    ferry_c128 out[2][3] = {{{0, 0}}}, zeros[2][3] = {{{0, 0}}};
    const ferry_status status = ferry_compute(WRAP(out, info.dtype, 2, info.is_reduction ? 1 : 3),
                                              formula, operands, 5, NULL, NULL);
    free(formula);
    if (status == FERRY_OK
            ? inspected != FERRY_OK
            : strchr(ferry_error(), '\n') || memcmp((char *)out, (char *)zeros, sizeof out) != 0)
        abort();
    return 0;
}
