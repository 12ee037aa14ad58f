/* A .mat file of version 5, which MATLAB calls -v6 and -v7. Ferry walks the elements itself, and so
 * reads any part of an array: matio reads a variable whole, and stops at a class that it lacks. */
#include <string.h>

#include "mat.h"

enum { HEAD_BYTES = 1024 };

/* What `where` holds. The last is an offset in the element's own source if that is compressed. */
enum { ELEMENT, ELEMENT_BYTES, VALUES_TAG };

typedef struct {
    io_source *source;
    bool is_big_endian;
    const io_listing *listing;
} walk;

typedef struct {
    uint32_t type;
    int64_t start, bytes, end; /* of its contents; and of itself, with its padding */
} element;

/* Up to four bytes share their tag's two words. */
static element parse_tag(const walk *w, const unsigned char *tag, int64_t offset) {
    const uint32_t first = (uint32_t)io_load(tag, 4, w->is_big_endian);
    if (first >> 16)
        return (element){first & 0xffff, offset + 4, io_min(first >> 16, 4),
                         offset + MAT_TAG_BYTES};
    const int64_t bytes = (int64_t)io_load(tag + 4, 4, w->is_big_endian),
                  start = offset + MAT_TAG_BYTES;
    return (element){first, start, bytes,
                     start + (first == MI_COMPRESSED ? bytes : (bytes + 7) / 8 * 8)};
}

static ferry_status read_tag(const walk *w, int64_t offset, element *found) {
    unsigned char tag[MAT_TAG_BYTES];
    IO_TRY(io_read(w->source, tag, sizeof tag, offset));
    *found = parse_tag(w, tag, offset);
    return FERRY_OK;
}

/* The start of a matrix: its flags, shape and name. */
typedef struct {
    uint32_t flags;
    ferry_shape shape;
    int64_t count, end;
    char name[256];
} head;

/* False if it is damaged. `data` has the first `bytes` of the matrix's contents. */
static bool parse_head(const walk *w, const unsigned char *data, int64_t bytes, head *h) {
    element part[3] = {{0}};
    for (int i = 0; i < 3; i++) {
        if (i == 1 && (h->flags & 0xff) == MAT_OPAQUE) continue; /* it has no shape */
        if (h->end + MAT_TAG_BYTES > bytes) return false;
        part[i] = parse_tag(w, data + h->end, h->end);
        h->end = part[i].end;
        if (part[i].start + part[i].bytes > bytes) return false;
        if (i == 0 && part[0].bytes >= 4)
            h->flags = (uint32_t)io_load(data + part[0].start, 4, w->is_big_endian);
    }
    h->shape.rank = (int32_t)(part[1].bytes / 4);
    h->count = 1;
    for (int a = 0; a < h->shape.rank; a++) {
        const int64_t length = (int64_t)io_load(data + part[1].start + 4 * a, 4, w->is_big_endian);
        if (a < FERRY_MAX_RANK) h->shape.dim[a] = length;
        h->count = io_min(h->count * length, INT32_MAX);
    }
    IO_PRINT(h->name, "%.*s", (int)part[2].bytes, data + part[2].start);
    return part[0].type == MI_UINT32;
}

static ferry_dtype type_of(uint32_t number, bool is_class) {
    for (ferry_dtype dtype = FERRY_I8; number && dtype <= FERRY_F64; dtype++)
        if ((is_class ? mat_type_of(dtype).class_number : mat_type_of(dtype).storage_number) ==
            number)
            return dtype;
    return 0;
}

static ferry_status list_matrix(const walk *w, const element *matrix, io_array *array, int depth);

/* A struct has the length of its fields' names, those names, and then each element's fields. */
static ferry_status list_members(const walk *w, const element *matrix, const head *h,
                                 const io_array *outer, int depth) {
    const bool is_struct = (h->flags & 0xff) == MAT_STRUCT;
    element member = {.end = matrix->start + h->end};
    int64_t name_bytes = 0, fields = 1;
    if (is_struct) {
        unsigned char length[4];
        IO_TRY(read_tag(w, member.end, &member));
        IO_TRY(io_read(w->source, length, sizeof length, member.start));
        IO_TRY(read_tag(w, member.end, &member));
        name_bytes = (int64_t)io_load(length, 4, w->is_big_endian);
        fields = name_bytes ? member.bytes / name_bytes : 0;
    }
    const int64_t names = member.start;
    for (int64_t i = 0; i < h->count * fields && member.end < matrix->end; i++) {
        char field[256] = "";
        if (is_struct)
            IO_TRY(io_read(w->source, field, io_min(name_bytes, sizeof field - 1),
                           names + i % fields * name_bytes));
        IO_TRY(read_tag(w, member.end, &member));
        io_array array = mat_member(outer, i / fields, h->count, is_struct ? field : NULL);
        if (member.end > matrix->end) member.type = 0;
        if (member.bytes > 0) IO_TRY(list_matrix(w, &member, &array, depth + 1));
    }
    return FERRY_OK;
}

static ferry_status list_matrix(const walk *w, const element *matrix, io_array *array, int depth) {
    unsigned char data[HEAD_BYTES];
    IO_TRY(io_reach(w->source, matrix->start + HEAD_BYTES));
    const int64_t bytes =
        io_min(io_min(matrix->bytes, HEAD_BYTES), w->source->size - matrix->start);
    IO_TRY(io_read(w->source, data, bytes, matrix->start));
    head h = {0};
    if (matrix->type != MI_MATRIX || !parse_head(w, data, bytes, &h)) {
        if (depth == 0) IO_PRINT(array->info.name, "?%" PRId64, array->where[ELEMENT]);
        mat_describe_damage(array);
        return w->listing->take(array, w->listing->user);
    }
    if (depth == 0) IO_PRINT(array->info.name, "%s", h.name);
    const uint32_t class_number = h.flags & 0xff;
    const ferry_dtype class_type = type_of(class_number, true);
    if (class_type) {
        array->info.is_swapped = w->is_big_endian != IO_IS_BIG_ENDIAN;
        mat_describe(array, h.flags & MAT_LOGICAL_FLAG ? FERRY_BOOL : class_type, h.shape,
                     h.flags & MAT_COMPLEX_FLAG);
    } else {
        io_set_kind(array, "%s", mat_class_kind(class_number));
    }
    array->where[VALUES_TAG] = matrix->start + h.end;
    IO_TRY(w->listing->take(array, w->listing->user));
    const bool has_members = class_number == MAT_CELL || class_number == MAT_STRUCT;
    if (!has_members || depth == MAT_MOST_DEPTH || !io_wants_inside(w->listing, array->info.name))
        return FERRY_OK;
    return list_members(w, matrix, &h, array, depth);
}

static walk walk_of(const io_file *file, const io_listing *listing) {
    return (walk){file->source, file->source->head[MAT_HEADER_BYTES - 1] == 'I', listing};
}

static ferry_status list_variable(walk w, element variable, io_array *array) {
    if (variable.type != MI_COMPRESSED) return list_matrix(&w, &variable, array, 0);
    IO_TRY(io_open_inflated(&w.source, w.source, variable.start, variable.bytes));
    ferry_status status = read_tag(&w, 0, &variable);
    if (status == FERRY_OK) status = list_matrix(&w, &variable, array, 0);
    io_close_source(w.source);
    return status;
}

ferry_status mat5_list_elements(io_file *file, const io_listing *listing) {
    const walk w = walk_of(file, listing);
    IO_TRY(io_reach(file->source, INT64_MAX));
    element variable = {.end = MAT_HEADER_BYTES};
    for (int64_t offset; (offset = variable.end) + MAT_TAG_BYTES <= file->source->size;) {
        IO_TRY(read_tag(&w, offset, &variable));
        variable.end = io_max(variable.start + variable.bytes, offset + MAT_TAG_BYTES);
        IO_TRY(io_require(file->source, variable.end));
        io_array array = {.where = {offset, variable.end - offset}};
        if (variable.bytes > 0) IO_TRY(list_variable(w, variable, &array));
    }
    return FERRY_OK;
}

static ferry_status take_named(const io_array *array, void *user) {
    const io_listing *listing = user;
    return *array->info.name ? listing->take(array, listing->user) : FERRY_OK;
}

ferry_status io_list_mat5(io_file *file, const io_listing *listing) {
    io_listing named = *listing;
    named.take = take_named;
    named.user = (void *)listing;
    return mat5_list_elements(file, &named);
}

/* MATLAB stores values in the smallest type that holds them. */
static ferry_status find_values(const walk *w, const io_array *array, io_extent *extent) {
    const ferry_array_info *info = &array->info;
    element values = {.end = array->where[VALUES_TAG]};
    for (int part = 0; part <= io_is_complex(info->dtype); part++) {
        IO_TRY(read_tag(w, values.end, &values));
        const ferry_dtype stored = type_of(values.type, false);
        if (!stored || io_bytes_of(stored, info->shape) != values.bytes)
            return IO_FAIL("%s is damaged: %s has the shape %s, but %" PRId64
                           " bytes of type %" PRIu32,
                           w->source->name, info->name, io_shape_words(info->shape).text,
                           values.bytes, values.type);
        if (part == 0) *extent = io_dense_extent(info, stored, values.start);
        extent->imaginary_dtype = part ? stored : 0;
        extent->imaginary_offset = values.start;
    }
    return FERRY_OK;
}

ferry_status io_open_mat5(io_file *file, const io_array *array, io_access *access) {
    walk w = walk_of(file, NULL);
    element variable;
    IO_TRY(read_tag(&w, array->where[ELEMENT], &variable));
    const bool is_compressed = variable.type == MI_COMPRESSED;
    if (is_compressed)
        IO_TRY(io_open_inflated(&w.source, file->source, variable.start, variable.bytes));
    io_extent extent;
    const ferry_status status = find_values(&w, array, &extent);
    if (status == FERRY_OK)
        return io_access_extent(access, w.source, is_compressed, &extent, &array->info);
    if (is_compressed) io_close_source(w.source);
    return status;
}
