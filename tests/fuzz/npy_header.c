/* Whatever header is accepted must be read the same after Ferry writes it again. */
#include <stdlib.h>
#include <string.h>

#include "npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size), header[NPY_HEADER_BYTES + 1] = "";
    ferry_array_info first, second;
    io_words problem;
    const bool is_accepted = npy_parse(text, &first, &problem);
    free(text);
    if (!is_accepted) {
        if (!*problem.text || strchr(problem.text, '\n')) abort();
        return 0;
    }
    if (ferry_wrap(data, first.dtype, first.shape, first.order, FERRY_HOST).status) return 0;
    npy_format(&first, header);
    if (!npy_parse(header + 10, &second, &problem) || first.dtype != second.dtype ||
        first.order != second.order ||
        strcmp(io_shape_words(first.shape).text, io_shape_words(second.shape).text) != 0)
        abort();
    return 0;
}
