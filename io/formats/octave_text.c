/* What Octave saves by default: lines such as "# name: x", and the values in decimal. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "octave.h"
#include "text_reader.h"

typedef struct {
    text_reader text;
    const io_listing *listing;
} walk;

static void refuse(text_reader *r, const char *what) {
    if (r->status == FERRY_OK)
        r->status = IO_FAIL("%s is damaged or cut short: expected %s before byte %" PRId64,
                            r->source->name, what, text_offset(r));
}

/* The rest of a line that is "# key: ...", or null. */
static const char *value_of(const io_words *line, const char *key) {
    const char *at = line->text + 2;
    if (strncmp(line->text, "# ", 2) != 0 || strncmp(at, key, strlen(key)) != 0 ||
        at[strlen(key)] != ':')
        return NULL;
    at += strlen(key) + 1;
    return at + strspn(at, " ");
}

/* Takes the next line if it has this key, and otherwise gives -1. */
static int64_t accept_count(text_reader *r, const char *key) {
    const int64_t start = text_offset(r);
    io_words line = {""};
    while (text_line(r, &line) && !*line.text) continue;
    const char *value = value_of(&line, key);
    if (!value) text_seek(r, start);
    return value ? io_min(io_max(strtoll(value, NULL, 10), 0), IO_MOST_BYTES) : -1;
}

/* Gives the next word between spaces, commas and brackets. It is empty at the end. */
static void take_word(text_reader *r, char *word, size_t size) {
#define ENDS_WORD(c) ((c) <= ' ' || (c) == '(' || (c) == ',' || (c) == ')')
    int next = text_next(r);
    while (next != EOF && ENDS_WORD(next)) next = text_next(r);
    size_t length = 0;
    for (; !ENDS_WORD(next) && length + 1 < size; next = text_next(r)) word[length++] = (char)next;
    /* Octave ends every line, so a word that the file ends in has been cut. */
    word[next != EOF && ENDS_WORD(next) ? length : 0] = '\0';
}

/* Stores it as the widest type of its kind. */
static void take_number(text_reader *r, ferry_dtype wide, void *into) {
    char word[128], *end = word;
    take_word(r, word, sizeof word);
    errno = 0;
    if (wide == FERRY_F64) {
        const bool is_missing = strcmp(word, "NA") == 0;
        memcpy(into, &(double){is_missing ? NAN : io_parse_real(word, &end)}, sizeof(double));
        if (is_missing) return;
    } else {
        const uint64_t whole =
            wide == FERRY_U64 ? strtoull(word, &end, 10) : (uint64_t)strtoll(word, &end, 10);
        memcpy(into, &whole, sizeof whole);
    }
    if (end == word || *end || (errno && wide != FERRY_F64)) refuse(r, "a number");
}

/* A matrix that has "rows" is written row by row. */
static ferry_shape take_shape(text_reader *r, int64_t *count, ferry_layout *order) {
    const int64_t rank = accept_count(r, "ndims");
    ferry_shape shape = {(int32_t)(rank < 0 ? 2 : io_min(rank, INT32_MAX)), {0}};
    *order = rank < 0 ? FERRY_ROW_MAJOR : FERRY_COL_MAJOR;
    *count = 1;
    for (int a = 0; a < shape.rank && r->status == FERRY_OK; a++) {
        int64_t length = rank < 0 ? accept_count(r, a ? "columns" : "rows") : 0;
        if (rank >= 0) take_number(r, FERRY_I64, &length);
        if (length < 0 || *count > IO_MOST_BYTES / io_max(length, 1)) refuse(r, "a shape");
        if (a < FERRY_MAX_RANK) shape.dim[a] = length;
        *count = r->status == FERRY_OK ? *count * length : 0;
    }
    return shape;
}

/* A string may hold anything, even what looks like another variable. */
static void skip_string(text_reader *r) {
    const int64_t rows = accept_count(r, "elements");
    int64_t bytes = 0;
    if (rows < 0) take_shape(r, &bytes, &(ferry_layout){0});
    text_seek(r, text_offset(r) + bytes);
    for (int64_t row = 0; row < rows && (bytes = accept_count(r, "length")) >= 0; row++)
        text_seek(r, text_offset(r) + bytes);
}

/* Stops before the line that names the next variable. Gives the last "length" on the way, which is
 * the number of variables inside a struct, an object or a function. */
static int64_t skip_to_name(text_reader *r) {
    int64_t length = 0;
    io_words line = {""};
    for (int64_t start; start = text_offset(r), text_line(r, &line);) {
        if (value_of(&line, "length")) length = strtoll(value_of(&line, "length"), NULL, 10);
        if (!value_of(&line, "name")) continue;
        text_seek(r, start);
        break;
    }
    return length;
}

static void walk_dense(text_reader *r, octave_type type, io_array *array) {
    int64_t count = 1;
    ferry_layout order = FERRY_COL_MAJOR;
    const ferry_shape shape =
        type.kind == OCTAVE_SCALAR ? FERRY_SHAPE(1, 1) : take_shape(r, &count, &order);
    mat_describe(array, type.dtype, shape, false);
    if (!*array->info.kind) array->info.order = order;
    array->where[0] = text_offset(r);
    /* A number takes at least a digit and a space. */
    if (r->status == FERRY_OK) r->status = io_expect(r->source, text_offset(r) + 2 * count);
}

/* Goes up to the next variable, and gives the number of them that lie inside this one. */
static int64_t walk_value(text_reader *r, octave_type type, io_array *array) {
    int64_t members = type.kind == OCTAVE_WRAPPER;
    if (type.kind == OCTAVE_SCALAR || type.kind == OCTAVE_MATRIX) walk_dense(r, type, array);
    if (type.kind == OCTAVE_STRING) skip_string(r);
    if (type.kind == OCTAVE_CELL) take_shape(r, &members, &(ferry_layout){0});
    if (type.kind == OCTAVE_RANGE) {
        double range[3] = {0};
        text_line(r, &(io_words){""});
        for (int i = 0; i < 3; i++) take_number(r, FERRY_F64, &range[i]);
        octave_describe_range(array, range);
    }
    const int64_t length = skip_to_name(r);
    return type.kind >= OCTAVE_STRUCT && type.kind <= OCTAVE_HANDLE ? length : members;
}

static void walk_variable(walk *w, const octave_place *place) {
    text_reader *r = &w->text;
    io_words name_line = {""}, type_line = {""};
    text_line(r, &name_line);
    text_line(r, &type_line);
    const char *name = value_of(&name_line, "name"), *type_name = value_of(&type_line, "type");
    if (!name || !type_name || place->depth > MAT_MOST_DEPTH) {
        refuse(r, name && type_name ? "fewer levels of structs and cells"
                                    : "a variable's name and type");
        return;
    }
    const octave_type type = octave_type_of(type_name);
    io_array array = octave_name(place, name);
    const int64_t members = walk_value(r, type, &array);
    if (r->status == FERRY_OK) r->status = octave_take(place, w->listing, &array, type.kind);
    octave_place inside = octave_inside(place, w->listing, &array, type.kind, name, members);
    for (; inside.element < members && r->status == FERRY_OK; inside.element++)
        walk_variable(w, &inside);
}

ferry_status io_list_octave_text(io_file *file, const io_listing *listing) {
    IO_TRY(io_reach(file->source, INT64_MAX));
    walk *w = calloc(1, sizeof *w);
    if (!w) return IO_NO_MEMORY(file->path);
    w->text.source = file->source;
    w->listing = listing;
    text_seek(&w->text, *file->source->head == '#' ? 0 : 3); /* an editor's byte-order mark */
    skip_to_name(&w->text);
    while (text_peek(&w->text) != EOF) walk_variable(w, &(octave_place){.is_listed = true});
    const ferry_status status = w->text.status;
    free(w);
    return status;
}

/* The values as a feed, in the widest type of their kind. */
typedef struct {
    text_reader text;
    ferry_dtype wide;
    int64_t left;
} parser;

static ferry_status pull(void *state, void *into, int64_t most, int64_t *got) {
    parser *p = state;
    for (*got = 0; p->left > 0 && *got + 8 <= most && p->text.status == FERRY_OK; *got += 8) {
        take_number(&p->text, p->wide, (char *)into + *got);
        if (--p->left > 0) continue;
        char after[128];
        take_word(&p->text, after, sizeof after);
        if (*after && *after != '#') refuse(&p->text, "the end of the array");
    }
    return p->text.status;
}

ferry_status io_open_octave_text(io_file *file, const io_array *array, io_access *access) {
    if (array->extent.offset == OCTAVE_RANGE_OFFSET) return octave_open_range(file, array, access);
    const ferry_array_info *info = &array->info;
    const ferry_dtype wide = info->dtype >= FERRY_F32   ? FERRY_F64
                             : info->dtype == FERRY_U64 ? FERRY_U64
                                                        : FERRY_I64;
    const ferry_dtype stored = io_is_complex(info->dtype) ? FERRY_C128 : wide;
    const int64_t bytes = io_bytes_of(stored, info->shape);
    parser *p = calloc(1, sizeof *p);
    if (!p) return IO_NO_MEMORY(file->path);
    p->text.source = file->source;
    p->wide = wide;
    p->left = bytes / 8;
    text_seek(&p->text, array->where[0]);
    io_source *values = NULL;
    IO_TRY(io_open_feed(&values, (io_feed){pull, free, p, bytes}, file->path));
    const io_extent extent = io_dense_extent(info, stored, 0);
    return io_access_extent(access, values, true, &extent, info);
}
