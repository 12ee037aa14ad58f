#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fail.h"
#include "npy.h"

enum { MOST_HEADER_BYTES = 1 << 20 };

/* The header is a Python dictionary. */
typedef struct {
    const char *path, *at;
    ferry_dtype dtype;
    ferry_shape shape;
    ferry_layout layout;
    bool is_swapped, has_shape;
} header;

static _Noreturn void damaged(const header *h, const char *expected) {
    errx(EXIT_FAILED, "%s has a damaged header: expected %s", h->path, expected);
}

static bool accept(header *h, const char *word) {
    h->at += strspn(h->at, " \t\r\n");
    if (strncmp(h->at, word, strlen(word)) != 0) return false;
    h->at += strlen(word);
    return true;
}

static void parse_string(header *h, char *text, size_t size) {
    accept(h, "u"); /* Python 2 */
    if (!accept(h, "'") && !accept(h, "\"")) damaged(h, "a string");
    const char *end = strchr(h->at, h->at[-1]);
    if (!end) damaged(h, "the end of a string");
    snprintf(text, size, "%.*s", (int)(end - h->at), h->at);
    for (; *text; text++)
        if (*text < ' ' || *text > '~') *text = '?';
    h->at = end + 1;
}

static void parse_type(header *h) {
    if (accept(h, "[")) errx(EXIT_FAILED, "%s holds records, not plain numbers", h->path);
    char descr[32], name[32];
    parse_string(h, descr, sizeof descr);
    const char *type = descr + (descr[0] && strchr("<>|=", descr[0]));
    h->is_swapped = descr[0] == ('<' ^ '>' ^ NPY_NATIVE_ORDER);
    for (h->dtype = FERRY_BOOL; ferry_dtype_size(h->dtype); h->dtype++) {
        snprintf(name, sizeof name, "%c%zu", npy_kind(h->dtype), ferry_dtype_size(h->dtype));
        if (*name && strcmp(name, type) == 0) return;
    }
    if (*type == 'O') errx(EXIT_FAILED, "%s holds pickled Python objects, not numbers", h->path);
    errx(EXIT_FAILED, "%s has the type '%s', which is not a numeric type that Ferry has", h->path,
         descr);
}

static void parse_shape(header *h) {
    if (!accept(h, "(")) damaged(h, "a shape");
    h->shape.rank = 0;
    h->has_shape = true;
    while (!accept(h, ")")) {
        if (h->shape.rank == FERRY_MAX_RANK)
            errx(EXIT_FAILED, "%s has more than %d axes, the limit", h->path, FERRY_MAX_RANK);
        char *end = NULL;
        errno = 0;
        int64_t length = h->shape.dim[h->shape.rank++] = strtoll(h->at, &end, 10);
        if (end == h->at || errno || length < 0) damaged(h, "the length of an axis");
        h->at = end;
        accept(h, "L"); /* Python 2 */
        accept(h, ",");
    }
}

static void parse_order(header *h) {
    h->layout = accept(h, "True") ? FERRY_COL_MAJOR : FERRY_ROW_MAJOR;
    if (h->layout == FERRY_ROW_MAJOR && !accept(h, "False")) damaged(h, "True or False");
}

static void parse_header(header *h) {
    if (!accept(h, "{")) damaged(h, "a dictionary");
    while (!accept(h, "}")) {
        char key[32];
        parse_string(h, key, sizeof key);
        if (!accept(h, ":")) damaged(h, "a colon");
        if (strcmp(key, "descr") == 0)
            parse_type(h);
        else if (strcmp(key, "shape") == 0)
            parse_shape(h);
        else if (strcmp(key, "fortran_order") == 0)
            parse_order(h);
        else
            damaged(h, "descr, fortran_order or shape");
        accept(h, ",");
    }
    if (!h->dtype || !h->layout || !h->has_shape) damaged(h, "descr, fortran_order and shape");
}

static void read_exactly(FILE *file, const char *path, void *into, size_t bytes, const char *part) {
    size_t got = bytes ? fread(into, 1, bytes, file) : 0;
    if (ferror(file)) err(EXIT_FAILED, "cannot read %s", path);
    if (got < bytes)
        errx(EXIT_FAILED, "%s is cut short: its %s has %zu of %zu bytes", path, part, got, bytes);
}

static void check_magic(FILE *file, const char *path) {
    char magic[sizeof NPY_MAGIC] = "";
    size_t got = fread(magic, 1, sizeof magic - 1, file);
    if (ferror(file)) err(EXIT_FAILED, "cannot read %s", path);
    if (got == 0) errx(EXIT_FAILED, "%s is empty", path);
    if (strncmp(magic, "PK", 2) == 0 || strncmp(magic, "\x1f\x8b", 2) == 0)
        errx(EXIT_FAILED, "%s is an archive, such as .npz or .gz; unpack the .npy file first",
             path);
    if (strcmp(magic, NPY_MAGIC) != 0) errx(EXIT_FAILED, "%s is not a .npy file", path);
}

static header read_header(FILE *file, const char *path) {
    check_magic(file, path);
    unsigned char version[2], length[4] = {0};
    read_exactly(file, path, version, sizeof version, "version");
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        errx(EXIT_FAILED, "%s has .npy version %d.%d; Ferry reads 1.0, 2.0 and 3.0", path,
             version[0], version[1]);
    read_exactly(file, path, length, version[0] == 1 ? 2 : 4, "header length");
    size_t bytes = 0;
    for (int i = 3; i >= 0; i--) bytes = bytes << 8 | length[i];
    if (bytes > MOST_HEADER_BYTES)
        errx(EXIT_FAILED, "%s has a header of %zu bytes; the limit is %d", path, bytes,
             MOST_HEADER_BYTES);
    static char text[MOST_HEADER_BYTES + 1];
    read_exactly(file, path, text, bytes, "header");
    text[bytes] = '\0';
    header h = {.path = path, .at = text};
    parse_header(&h);
    return h;
}

/* Before any memory is asked for, since a damaged shape may be huge. */
static void check_length(FILE *file, const header *h) {
    if (ferry_wrap(h, h->dtype, h->shape, h->layout, FERRY_HOST).status != FERRY_OK)
        errx(EXIT_FAILED, "%s: %s", h->path, ferry_error());
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode)) return;
    size_t present = (size_t)(status.st_size - ftello(file)), bytes = npy_bytes(h->dtype, h->shape);
    if (present < bytes)
        errx(EXIT_FAILED, "%s is cut short: its data has %zu of %zu bytes", h->path, present,
             bytes);
}

static void swap_bytes(ferry_view array, size_t bytes) {
    size_t size = ferry_dtype_size(array.dtype) / (npy_kind(array.dtype) == 'c' ? 2 : 1);
    for (char *number = array.data; bytes > 0; number += size, bytes -= size)
        for (char *low = number, *high = number + size - 1; low < high; low++, high--) {
            char held = *low;
            *low = *high;
            *high = held;
        }
}

ferry_view npy_read(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) err(EXIT_FAILED, "cannot open %s", path);
    header h = read_header(file, path);
    check_length(file, &h);
    ferry_view array = ferry_alloc(h.dtype, h.shape, h.layout, FERRY_HOST);
    require(array.status);
    size_t bytes = npy_bytes(h.dtype, h.shape);
    read_exactly(file, path, array.data, bytes, "data");
    /* Either several arrays were saved to one file, or a text-mode transfer has damaged it. */
    if (fgetc(file) != EOF)
        errx(EXIT_FAILED, "%s has more data than the one array that its header describes", path);
    fclose(file);
    if (h.is_swapped) swap_bytes(array, bytes);
    return array;
}

ferry_layout npy_layout(ferry_view array) {
    int last = array.shape.rank - 1;
    return last > 0 && array.stride[0] < array.stride[last] ? FERRY_COL_MAJOR : FERRY_ROW_MAJOR;
}
