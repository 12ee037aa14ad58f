#include "values.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "fail.h"

int find_word(const char *text, const char *names) {
    for (int i = 0; *names; i++) {
        size_t length = strcspn(names, ",");
        if (strlen(text) == length && strncasecmp(text, names, length) == 0) return i;
        names += length + strspn(names + length, ", ");
    }
    return -1;
}

int choose_word(const char *option, const char *text, const char *names) {
    int found = find_word(text, names);
    if (found < 0) errx(EXIT_USAGE, "--%s '%s' is not one of: %s", option, text, names);
    return found;
}

ferry_shape parse_list(const char *option, const char *text, int64_t least) {
    ferry_shape list = {0};
    for (const char *at = text + strspn(text, "([ "); list.rank == 0 || at[strspn(at, ")] ")];) {
        if (list.rank == FERRY_MAX_RANK)
            errx(EXIT_USAGE, "--%s has more than %d numbers, the limit", option, FERRY_MAX_RANK);
        char *end = NULL;
        errno = 0;
        int64_t number = list.dim[list.rank++] = strtoll(at, &end, 10);
        if (errno) errx(EXIT_USAGE, "--%s '%s' is too large for 64 bits", option, text);
        if (end == at || number < least || (*end && !strchr(",xX )]", *end)))
            errx(EXIT_USAGE, "--%s '%s' is not a list of whole numbers from %" PRId64 " up", option,
                 text, least);
        at = end + strspn(end, " ");
        at += *at && strchr(",xX", *at);
    }
    return list;
}

ferry_shape parse_one(const char *option, const char *text, int64_t least) {
    ferry_shape list = parse_list(option, text, least);
    if (list.rank > 1) errx(EXIT_USAGE, "--%s '%s' is not one decimal number", option, text);
    return list;
}

ferry_dtype parse_type(const char *option, const char *text, int32_t *is_swapped) {
    const char *name = text + (*text && strchr("<>=|", *text));
    const ferry_dtype aliased[] = {0, FERRY_BOOL, FERRY_F16, FERRY_F32, FERRY_F64};
    ferry_dtype dtype = aliased[1 + find_word(name, "logical, half, single, double")];
    if (!dtype) dtype = io_dtype_of_name(name);
    if (!dtype) dtype = io_dtype_of_code(name);
    if (!dtype)
        errx(EXIT_USAGE,
             "--%s '%s' is not a type with a size, such as uint16, float32, single or c8", option,
             text);
    bool swaps = *text == IO_OTHER_ORDER && ferry_dtype_size(dtype) > 1;
    if (swaps && !is_swapped)
        errx(EXIT_USAGE, "--%s '%s': Ferry writes only this machine's byte order", option, text);
    if (is_swapped) *is_swapped = swaps;
    return dtype;
}

reals parse_reals(const char *option, const char *text, int most) {
    static const char between[] = ",;xX ()[]\n";
    reals list = {0};
    for (const char *at = text + strspn(text, "([ "); list.count == 0 || *at;) {
        if (list.count == most)
            errx(EXIT_USAGE, "--%s '%s' has more than %d number%s", option, text, most,
                 most > 1 ? "s" : "");
        char word[64], *end = word; /* on its own, or 0x2 would be hexadecimal */
        const size_t length = strcspn(at, between), gap = strspn(at + length, between);
        if (IO_PRINT(word, "%.*s", (int)length, at)) list.value[list.count] = strtod(word, &end);
        const char *comma = memchr(at + length, ',', gap);
        if (end == word || *end || !isfinite(list.value[list.count++]) ||
            (comma && comma[1] == ','))
            errx(EXIT_USAGE, "--%s '%s' is not a list of finite numbers", option, text);
        at += length + gap;
    }
    return list;
}

reals whole_numbers_as_reals(ferry_shape list) {
    reals same = {.count = list.rank};
    for (int i = 0; i < list.rank; i++) same.value[i] = (double)io_min(list.dim[i], IO_MOST_BYTES);
    return same;
}

double for_axis(const char *option, const reals *list, int axis, int rank) {
    if (list->count != 1 && list->count != rank)
        errx(EXIT_FAILED, "%s has %d numbers, but the array has %d axes", option, list->count,
             rank);
    return list->value[list->count == 1 ? 0 : axis];
}

int axis_from(const char *option, int64_t axis, int rank) {
    if (axis < -rank || axis >= rank)
        errx(EXIT_FAILED, "%s names axis %" PRId64 ", but the array has %d, counted from 0", option,
             axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

char *printable(char *text) {
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f') *at = '?';
    return text;
}
