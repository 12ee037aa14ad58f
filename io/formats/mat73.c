/* A .mat file of version 7.3 is an HDF5 file whose root holds the variables, with their axes
 * reversed and their class in an attribute. Cells and struct arrays hold references. */
#include <stdlib.h>
#include <string.h>

#include "hdf5_library.h"
#include "mat.h"

/* References may lead in circles. */
enum { MOST_MEMBERS = 1 << 20 };

typedef struct {
    const io_file *file;
    const io_listing *listing;
    int64_t members;
} walk;

typedef struct {
    walk *walk;
    const io_array *outer; /* null for the root */
    int depth;
    ferry_status status;
} group_walk;

static bool has_flag(hid_t object, const char *name) {
    double value = 0;
    return hdf5_numbers(object, name, &value, 1) && value != 0;
}

static uint32_t class_number_of(hid_t object, const char *class_name) {
    static const char *const classes[] = {[MAT_CELL] = "cell",
                                          [MAT_STRUCT] = "struct",
                                          [MAT_TEXT] = "char",
                                          [MAT_HANDLE] = "function_handle"};
    if (H5Aexists(object, "MATLAB_sparse") > 0) return MAT_SPARSE;
    for (uint32_t i = 0; i <= MAT_HANDLE; i++)
        if (classes[i] && strcmp(classes[i], class_name) == 0) return i;
    return MAT_OPAQUE;
}

/* An empty array's values are its lengths. */
static ferry_shape shape_of_empty(hid_t dataset, const ferry_array_info *stored) {
    const int64_t rank = io_bytes_of(FERRY_U8, stored->shape);
    ferry_shape shape = {(int32_t)(rank < 0 ? INT32_MAX : io_min(rank, INT32_MAX)), {0}};
    if (shape.rank <= FERRY_MAX_RANK)
        H5Dread(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, shape.dim);
    return shape;
}

/* A dataset that another program has added has no class, and keeps its own type. */
static void describe_dataset(hid_t dataset, const char *class_name, io_array *array) {
    ferry_dtype class_type = 0;
    for (ferry_dtype dtype = FERRY_BOOL; dtype <= FERRY_F64; dtype++)
        if (mat_type_of(dtype).class_name && strcmp(mat_type_of(dtype).class_name, class_name) == 0)
            class_type = dtype;
    if (*class_name && !class_type) return;
    *array->info.kind = '\0';
    hdf5_describe(dataset, array);
    const ferry_array_info stored = array->info;
    if (*stored.kind) return;
    ferry_shape shape = {(int32_t)io_max(stored.shape.rank, 2), {1, 1}};
    for (int a = 0; a < shape.rank; a++) {
        const int own = stored.shape.rank - 1 - a;
        if (own >= 0) shape.dim[a] = stored.shape.dim[own];
        array->info.chunk[a] = own >= 0 ? stored.chunk[own] : stored.chunk[0] > 0;
    }
    const bool is_empty = has_flag(dataset, "MATLAB_empty");
    if (is_empty) shape = shape_of_empty(dataset, &stored);
    mat_describe(array, class_type ? class_type : io_part_type(stored.dtype), shape,
                 io_is_complex(stored.dtype));
    if (is_empty && !*array->info.kind && io_bytes_of(FERRY_U8, shape) != 0)
        mat_describe_damage(array);
}

static ferry_status list_object(walk *w, hid_t object, io_array *array, int depth);

/* A cell's elements, or one field of each element of a struct array. */
static ferry_status list_references(walk *w, hid_t dataset, const io_array *outer,
                                    const char *field, int depth) {
    io_array holder = {0};
    hdf5_describe(dataset, &holder);
    HDF5_ID type = H5Dget_type(dataset);
    if (holder.may_be_numeric || H5Tequal(type, H5T_STD_REF_OBJ) <= 0) return FERRY_OK;
    HDF5_ID space = H5Dget_space(dataset);
    const int64_t count = H5Sget_simple_extent_npoints(space);
    if (count <= 0 || count > MOST_MEMBERS) return FERRY_OK;
    hobj_ref_t *references = calloc((size_t)count, sizeof *references);
    if (!references) return IO_NO_MEMORY(w->file->path);
    ferry_status status = FERRY_OK;
    if (H5Dread(dataset, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references) < 0)
        status = IO_FAIL("%s is damaged: %s", w->file->path, hdf5_cause().text);
    for (int64_t i = 0; i < count && status == FERRY_OK; i++) {
        io_array member = mat_member(outer, i, count, field);
        const char *wanted = w->listing->wanted;
        if (wanted && strncmp(wanted, member.info.name, strlen(member.info.name)) != 0) continue;
        HDF5_ID object = hdf5_open_number(dataset, (int64_t)references[i]);
        status = list_object(w, object, &member, depth + 1);
    }
    free(references);
    return status;
}

/* #refs# and #subsystem# hold the innards of cells and objects. */
static herr_t list_link(hid_t group, const char *name, const H5L_info_t *link, void *user) {
    group_walk *g = user;
    if (*name == '#') return 0;
    HDF5_ID object = hdf5_open_object(group, name, NULL);
    io_array array = {0};
    if (g->outer)
        array = mat_member(g->outer, 0, 1, name);
    else
        IO_PRINT(array.info.name, "%s", name);
    if (!g->outer || object < 0 || H5Aexists(object, "MATLAB_class") > 0)
        g->status = list_object(g->walk, object, &array, g->depth + 1);
    else if (H5Iget_type(object) == H5I_DATASET)
        g->status = list_references(g->walk, object, g->outer, name, g->depth);
    return g->status != FERRY_OK;
}

static ferry_status list_group(walk *w, hid_t group, const io_array *outer, int depth) {
    group_walk g = {w, outer, depth, FERRY_OK};
    if (H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, list_link, &g) >= 0 ||
        g.status != FERRY_OK)
        return g.status;
    return IO_FAIL("%s is damaged: %s", w->file->path, hdf5_cause().text);
}

static ferry_status list_object(walk *w, hid_t object, io_array *array, int depth) {
    if (++w->members > MOST_MEMBERS)
        return IO_FAIL("%s has more than 2^20 arrays, the limit for a list; name one",
                       w->file->path);
    if (object < 0) {
        mat_describe_damage(array);
        return w->listing->take(array, w->listing->user);
    }
    const io_words class_name = hdf5_text(object, "MATLAB_class");
    if (strcmp(class_name.text, "canonical empty") == 0) return FERRY_OK;
    const uint32_t class_number = class_number_of(object, class_name.text);
    const bool is_dataset = H5Iget_type(object) == H5I_DATASET;
    io_set_kind(array, "%s", mat_class_kind(class_number));
    if (is_dataset && class_number == MAT_OPAQUE) describe_dataset(object, class_name.text, array);
    IO_TRY(w->listing->take(array, w->listing->user));
    if (depth >= MAT_MOST_DEPTH || !io_wants_inside(w->listing, array->info.name)) return FERRY_OK;
    if (class_number == MAT_CELL && is_dataset)
        return list_references(w, object, array, NULL, depth);
    return class_number == MAT_STRUCT && !is_dataset ? list_group(w, object, array, depth)
                                                     : FERRY_OK;
}

ferry_status io_list_mat73(io_file *file, const io_listing *listing) {
    HDF5_CALLS;
    hid_t opened = -1;
    IO_TRY(hdf5_open(file, &opened));
    return list_group(&(walk){file, listing, 0}, opened, NULL, 0);
}
