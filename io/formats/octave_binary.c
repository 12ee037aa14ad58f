/* What Octave saves with -binary. A variable has no length, so each is walked to find the next. */
#include <string.h>

#include "octave.h"

enum { ORDER_OFFSET = 9, HEADER_BYTES = 11, NAMED_TYPE = 255, MOST_AXES = 1024 };

/* A failure ends the walk: later steps do nothing, and give zeros. */
typedef struct {
    io_source *source;
    const io_listing *listing;
    int64_t at;
    bool is_big_endian;
    ferry_status status;
} walk;

static void refuse(walk *w, const char *what) {
    if (w->status == FERRY_OK)
        w->status = IO_FAIL("%s is damaged, or has what Ferry cannot read: %s before byte %" PRId64,
                            w->source->name, what, w->at);
}

static void take(walk *w, void *into, int64_t bytes) {
    if (w->status == FERRY_OK) w->status = io_read(w->source, into, bytes, w->at);
    w->at += bytes;
}

static void skip(walk *w, int64_t count, int64_t size) {
    if (count < 0 || count > IO_MOST_BYTES / io_max(size, 1)) refuse(w, "an impossible length");
    if (w->status != FERRY_OK) return;
    w->at += count * size;
    w->status = io_expect(w->source, w->at);
}

static int64_t take_number(walk *w, int bytes) {
    unsigned char data[4] = {0};
    take(w, data, bytes);
    return (int32_t)io_load(data, bytes, w->is_big_endian);
}

static io_words take_text(walk *w) {
    io_words words = {""};
    const int64_t length = take_number(w, 4),
                  kept = io_max(io_min(length, sizeof words.text - 1), 0);
    take(w, words.text, kept);
    skip(w, length - kept, 1);
    return words;
}

/* The rank is negative. Without one, as in old files, there are two lengths. */
static ferry_shape take_shape(walk *w, int64_t *count) {
    const int64_t first = take_number(w, 4);
    if (first < -MOST_AXES) refuse(w, "an impossible rank");
    ferry_shape shape = {first < 0 && w->status == FERRY_OK ? (int32_t)-first : 2, {0}};
    *count = 1;
    for (int a = 0; a < shape.rank; a++) {
        const int64_t length = a == 0 && first >= 0 ? first : take_number(w, 4);
        if (a < FERRY_MAX_RANK) shape.dim[a] = length;
        if (length < 0 || *count > IO_MOST_BYTES / io_max(length, 1))
            refuse(w, "an impossible shape");
        *count = w->status == FERRY_OK ? *count * length : 0;
    }
    return shape;
}

/* Reals start with the type in which they were saved. */
static ferry_dtype take_storage(walk *w, ferry_dtype dtype) {
    static const ferry_dtype stored[] = {FERRY_U8,  FERRY_U16, FERRY_U32, FERRY_I8,  FERRY_I16,
                                         FERRY_I32, FERRY_F32, FERRY_F64, FERRY_U64, FERRY_I64};
    if (dtype < FERRY_F32) return dtype;
    const int64_t number = take_number(w, 1);
    const ferry_dtype part = number < IO_COUNT(stored) ? stored[number] : 0;
    const ferry_dtype whole =
        io_is_complex(dtype) ? (part >= FERRY_F32) * (part + FERRY_C64 - FERRY_F32) : part;
    if (!whole) refuse(w, "an unknown type of number");
    return whole ? whole : dtype;
}

static void walk_dense(walk *w, octave_type type, io_array *array) {
    int64_t count = 1;
    const ferry_shape shape =
        type.kind == OCTAVE_SCALAR ? FERRY_SHAPE(1, 1) : take_shape(w, &count);
    const ferry_dtype stored = take_storage(w, type.dtype);
    array->info.is_swapped = w->is_big_endian != IO_IS_BIG_ENDIAN;
    mat_describe(array, type.dtype, shape, false);
    array->extent = io_dense_extent(&array->info, stored, w->at);
    skip(w, count, io_size(stored));
}

static void walk_range(walk *w, io_array *array) {
    double range[3] = {0};
    take_number(w, 1);
    take(w, range, sizeof range);
    if (w->is_big_endian != IO_IS_BIG_ENDIAN) io_swap_bytes(FERRY_F64, range, sizeof range);
    octave_describe_range(array, range);
}

static void walk_sparse(walk *w, ferry_dtype dtype) {
    skip(w, 2, 4); /* the rank and the rows */
    const int64_t columns = take_number(w, 4), values = take_number(w, 4);
    skip(w, columns + 1 + values, 4);
    skip(w, values, io_size(take_storage(w, dtype)));
}

/* Gives the number of variables that a function has captured. */
static int64_t walk_handle(walk *w) {
    static const char anonymous[] = "@<anonymous>";
    const io_words name = take_text(w);
    if (strstr(name.text, "@<scoped") || strstr(name.text, "@<nested"))
        refuse(w, "a handle to a subfunction");
    if (strncmp(name.text, anonymous, strlen(anonymous)) != 0) return 0;
    take_text(w);
    const double captured = io_parse_real(name.text + strlen(anonymous), NULL);
    return captured > 0 && captured < INT32_MAX ? (int64_t)captured : 0;
}

/* Goes past a value's own bytes, and gives the number of variables inside it. */
static int64_t walk_value(walk *w, octave_type type, io_array *array) {
    int64_t count = 0;
    switch (type.kind) {
    case OCTAVE_SCALAR:
    case OCTAVE_MATRIX: walk_dense(w, type, array); return 0;
    case OCTAVE_RANGE: walk_range(w, array); return 0;
    case OCTAVE_SPARSE: walk_sparse(w, type.dtype); return 0;
    case OCTAVE_DIAGONAL:
        count = take_number(w, 4);
        count = io_min(count, take_number(w, 4));
        skip(w, count, io_size(take_storage(w, type.dtype)));
        return 0;
    case OCTAVE_PERMUTATION: skip(w, 8 * take_number(w, 4) + 1, 1); return 0;
    case OCTAVE_STRING:
        take_shape(w, &count);
        skip(w, count, 1);
        return 0;
    case OCTAVE_CELL: take_shape(w, &count); return count;
    case OCTAVE_STRUCT: return take_number(w, 4);
    case OCTAVE_STRUCT_ARRAY: take_shape(w, &count); return take_number(w, 4);
    case OCTAVE_OBJECT: take_text(w); return take_number(w, 4);
    case OCTAVE_HANDLE: return walk_handle(w);
    case OCTAVE_WRAPPER: return 1;
    default: refuse(w, "a variable of an unknown type"); return 0;
    }
}

static void walk_variable(walk *w, const octave_place *place) {
    const io_words name = take_text(w);
    take_text(w);  /* its help */
    skip(w, 1, 1); /* whether it is global */
    if (take_number(w, 1) != NAMED_TYPE) refuse(w, "a variable with no type");
    if (place->depth > MAT_MOST_DEPTH) refuse(w, "structs or cells that nest too deep");
    const octave_type type = octave_type_of(take_text(w).text);
    io_array array = octave_name(place, name.text);
    const int64_t members = walk_value(w, type, &array);
    if (w->status == FERRY_OK) w->status = octave_take(place, w->listing, &array, type.kind);
    octave_place inside = octave_inside(place, w->listing, &array, type.kind, name.text, members);
    for (; inside.element < members && w->status == FERRY_OK; inside.element++)
        walk_variable(w, &inside);
}

ferry_status io_list_octave_binary(io_file *file, const io_listing *listing) {
    io_source *source = file->source;
    IO_TRY(io_reach(source, INT64_MAX));
    walk w = {source, listing, HEADER_BYTES, source->head[ORDER_OFFSET] == 'B', FERRY_OK};
    while (w.status == FERRY_OK && w.at < source->size)
        walk_variable(&w, &(octave_place){.is_listed = true});
    return w.status;
}

ferry_status io_open_octave_binary(io_file *file, const io_array *array, io_access *access) {
    if (array->extent.offset == OCTAVE_RANGE_OFFSET) return octave_open_range(file, array, access);
    return io_access_extent(access, file->source, false, &array->extent, &array->info);
}
