/* Whatever slice is accepted must stay within its array, which the sanitizer sees in a copy. */
#include <ferry/ferry.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static int16_t values[5][1][7];
    char *spec = strndup((const char *)data, size);
    const ferry_view part = ferry_select(
        ferry_wrap(values, FERRY_I16, FERRY_SHAPE(5, 1, 7), FERRY_ROW_MAJOR, FERRY_HOST), spec);
    free(spec);
    if (part.status == FERRY_OK ? ferry_fill(part, 1, NULL) != FERRY_OK
                                : strchr(ferry_error(), '\n') != NULL)
        abort();
    return 0;
}
