#include "octave.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool accept(const char **text, const char *word) {
    if (strncmp(*text, word, strlen(word)) != 0) return false;
    *text += strlen(word);
    return true;
}

octave_type octave_type_of(const char *name) {
    static const struct {
        const char *name;
        octave_kind kind;
    } kinds[] = {{"", OCTAVE_SCALAR},
                 {"scalar", OCTAVE_SCALAR},
                 {"matrix", OCTAVE_MATRIX},
                 {"range", OCTAVE_RANGE},
                 {"double_range", OCTAVE_RANGE},
                 {"diagonal matrix", OCTAVE_DIAGONAL},
                 {"permutation matrix", OCTAVE_PERMUTATION},
                 {"string", OCTAVE_STRING},
                 {"sq_string", OCTAVE_STRING},
                 {"cell", OCTAVE_CELL},
                 {"scalar struct", OCTAVE_STRUCT},
                 {"struct", OCTAVE_STRUCT_ARRAY},
                 {"class", OCTAVE_OBJECT},
                 {"function handle", OCTAVE_HANDLE},
                 {"lazy_index", OCTAVE_WRAPPER},
                 {"gpuArray", OCTAVE_WRAPPER}};
    accept(&name, "global ");
    accept(&name, "null_");
    const bool is_sparse = accept(&name, "sparse ");
    ferry_dtype dtype = accept(&name, "float ") ? FERRY_F32 : FERRY_F64;
    if (accept(&name, "complex ")) dtype += FERRY_C64 - FERRY_F32;
    for (ferry_dtype named = FERRY_BOOL; named <= FERRY_U64; named++)
        if (accept(&name, ferry_dtype_name(named))) dtype = named;
    accept(&name, " ");
    for (int i = 0; i < IO_COUNT(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0 && (*name || dtype == FERRY_BOOL))
            return (octave_type){is_sparse ? OCTAVE_SPARSE : kinds[i].kind, dtype};
    return (octave_type){OCTAVE_UNKNOWN, 0};
}

/* Words for a kind that is not a dense array, or null. */
static const char *kind_words(octave_kind kind) {
    switch (kind) {
    case OCTAVE_SCALAR:
    case OCTAVE_MATRIX:
    case OCTAVE_RANGE: return NULL;
    case OCTAVE_DIAGONAL:
    case OCTAVE_PERMUTATION: return "a diagonal or permutation matrix, which full() makes dense";
    case OCTAVE_SPARSE: return mat_class_kind(MAT_SPARSE);
    case OCTAVE_STRING: return mat_class_kind(MAT_TEXT);
    case OCTAVE_CELL: return mat_class_kind(MAT_CELL);
    case OCTAVE_STRUCT:
    case OCTAVE_STRUCT_ARRAY: return mat_class_kind(MAT_STRUCT);
    case OCTAVE_HANDLE: return mat_class_kind(MAT_HANDLE);
    default: return mat_class_kind(MAT_OPAQUE);
    }
}

io_array octave_name(const octave_place *place, const char *own_name) {
    if (place->kind == OCTAVE_STRUCT) return mat_member(place->outer, 0, 1, own_name);
    if (place->kind == OCTAVE_CELL)
        return mat_member(place->outer, place->element, place->count, place->field);
    io_array array = {0};
    IO_PRINT(array.info.name, "%s", place->outer ? place->outer->info.name : own_name);
    return array;
}

/* A struct array is saved as one cell for each field. */
octave_place octave_inside(const octave_place *place, const io_listing *listing,
                           const io_array *array, octave_kind kind, const char *own_name,
                           int64_t count) {
    const bool has_names =
        kind == OCTAVE_CELL || kind == OCTAVE_STRUCT || kind == OCTAVE_STRUCT_ARRAY;
    return (octave_place){.outer = array,
                          .kind = kind,
                          .count = count,
                          .field = place->kind == OCTAVE_STRUCT_ARRAY ? own_name : NULL,
                          .is_listed = place->is_listed &&
                                       (kind == OCTAVE_WRAPPER ||
                                        (has_names && io_wants_inside(listing, array->info.name))),
                          .depth = place->depth + 1};
}

ferry_status octave_take(const octave_place *place, const io_listing *listing, io_array *array,
                         octave_kind kind) {
    if (!place->is_listed || kind == OCTAVE_WRAPPER || place->kind == OCTAVE_STRUCT_ARRAY)
        return FERRY_OK;
    if (kind_words(kind)) io_set_kind(array, "%s", kind_words(kind));
    return listing->take(array, listing->user);
}

void octave_describe_range(io_array *array, const double range[3]) {
    /* With a step of 0, the limit is the count. Rounding must not lose the last element. */
    const double steps =
        range[2] != 0 ? (range[1] - range[0]) / range[2] * (1 + 3 * DBL_EPSILON) : range[1] - 1;
    if (!(steps < (double)IO_MOST_BYTES)) {
        io_set_kind(array, "a range with no end");
        return;
    }
    mat_describe(array, FERRY_F64, FERRY_SHAPE(1, fmax(floor(steps) + 1, 0)), false);
    array->extent.offset = OCTAVE_RANGE_OFFSET;
    memcpy(array->where, range, sizeof array->where);
}

static ferry_status read_range(void *state, const io_part *part) {
    const double *range = state;
    double *values = part->view.data;
    for (int64_t i = 0; i < part->view.shape.dim[1]; i++) {
        const double value = range[0] + (double)(part->origin[1] + i) * range[2];
        values[i] = (value - range[1]) * range[2] > 0 ? range[1] : value;
    }
    return FERRY_OK;
}

ferry_status octave_open_range(io_file *file, const io_array *array, io_access *access) {
    *access = (io_access){.read = read_range, .close = free, .state = malloc(sizeof array->where)};
    if (!access->state) return IO_NO_MEMORY(file->path);
    memcpy(access->state, array->where, sizeof array->where);
    return FERRY_OK;
}
