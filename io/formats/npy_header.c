/* The dictionary in the header of a .npy file. */
#include "npy.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at;
    ferry_array_info *info;
    io_words *problem;
    bool has_shape;
} parser;

#define REFUSE(p, ...) (snprintf((p)->problem->text, sizeof(p)->problem->text, __VA_ARGS__), false)
#define EXPECTED(p, what) REFUSE(p, "has a damaged header: expected %s", what)

static bool accept(parser *p, const char *word) {
    p->at += strspn(p->at, " \t\r\n");
    if (strncmp(p->at, word, strlen(word)) != 0) return false;
    p->at += strlen(word);
    return true;
}

static bool parse_string(parser *p, char *text, size_t size) {
    accept(p, "u"); /* Python 2 */
    if (!accept(p, "'") && !accept(p, "\"")) return EXPECTED(p, "a string");
    const char *end = strchr(p->at, p->at[-1]);
    if (!end) return EXPECTED(p, "the end of a string");
    snprintf(text, size, "%.*s", (int)(end - p->at), p->at);
    for (; *text; text++)
        if (*text < ' ' || *text > '~') *text = '?';
    p->at = end + 1;
    return true;
}

static bool parse_type(parser *p) {
    if (accept(p, "[")) return REFUSE(p, "holds records, not plain numbers");
    char descr[32];
    if (!parse_string(p, descr, sizeof descr)) return false;
    const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
    p->info->dtype = io_dtype_of_code(code);
    p->info->is_swapped = descr[0] == IO_OTHER_ORDER && ferry_dtype_size(p->info->dtype) > 1;
    if (p->info->dtype) return true;
    if (*code == 'O') return REFUSE(p, "holds pickled Python objects, not numbers");
    return REFUSE(p, "has the type '%s', which is not a numeric type that Ferry has", descr);
}

static bool parse_shape(parser *p) {
    ferry_shape *shape = &p->info->shape;
    if (!accept(p, "(")) return EXPECTED(p, "a shape");
    *shape = (ferry_shape){0};
    p->has_shape = true;
    for (bool has_comma = true; !accept(p, ")"); has_comma = accept(p, ",")) {
        if (!has_comma) return EXPECTED(p, "a comma in the shape");
        if (shape->rank == FERRY_MAX_RANK)
            return REFUSE(p, "has more than %d axes, the limit", FERRY_MAX_RANK);
        char *end = NULL;
        errno = 0;
        int64_t length = shape->dim[shape->rank++] = strtoll(p->at, &end, 10);
        if (errno) return REFUSE(p, "has a shape that is too large for 64 bits");
        if (end == p->at || length < 0) return EXPECTED(p, "the length of an axis");
        p->at = end;
        accept(p, "L"); /* Python 2 */
    }
    return true;
}

static bool parse_order(parser *p) {
    p->info->order = accept(p, "True") ? FERRY_COL_MAJOR : FERRY_ROW_MAJOR;
    return p->info->order == FERRY_COL_MAJOR || accept(p, "False") || EXPECTED(p, "True or False");
}

static bool parse_entry(parser *p) {
    char key[32];
    if (!parse_string(p, key, sizeof key)) return false;
    if (!accept(p, ":")) return EXPECTED(p, "a colon");
    if (strcmp(key, "descr") == 0) return parse_type(p);
    if (strcmp(key, "shape") == 0) return parse_shape(p);
    if (strcmp(key, "fortran_order") == 0) return parse_order(p);
    return EXPECTED(p, "descr, fortran_order or shape");
}

bool npy_parse(const char *text, ferry_array_info *info, io_words *problem) {
    parser p = {text, info, problem, false};
    info->dtype = info->order = 0;
    if (!accept(&p, "{")) return EXPECTED(&p, "a dictionary");
    for (; !accept(&p, "}"); accept(&p, ","))
        if (!parse_entry(&p)) return false;
    if (info->dtype && info->order && p.has_shape) return true;
    return EXPECTED(&p, "descr, fortran_order and shape");
}

void npy_format(const ferry_array_info *info, char header[NPY_HEADER_BYTES]) {
    enum { PREFIX_BYTES = 10, TEXT_BYTES = NPY_HEADER_BYTES - PREFIX_BYTES };
    const unsigned char prefix[PREFIX_BYTES] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, TEXT_BYTES, 0};
    memcpy(header, prefix, PREFIX_BYTES);
    char *text = header + PREFIX_BYTES;
    int used = snprintf(
        text, TEXT_BYTES, "{'descr': '%c%c%zu', 'fortran_order': %s, 'shape': %.170s}",
        IO_NATIVE_ORDER, io_kind_of(info->dtype), ferry_dtype_size(info->dtype),
        info->order == FERRY_COL_MAJOR ? "True" : "False", io_shape_words(info->shape).text);
    memset(text + used, ' ', (size_t)(TEXT_BYTES - used));
    text[TEXT_BYTES - 1] = '\n';
}
