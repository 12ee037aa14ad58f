/* A .mat file of version 7.3 is an HDF5 file whose root holds the variables, with their axes
 * reversed and their class in an attribute. matio 1.5.23 takes a function handle for the end of the
 * file, and misreads a class name that has no terminator, so it is not used here. */
#include <stdio.h>

#include "fail.h"
#include "hdf5_types.h"
#include "mat_versions.h"

/* Frames come a box at a time, and a compressed chunk may serve many boxes. */
enum { CHUNK_CACHE_BYTES = 32 << 20, CHUNK_CACHE_SLOTS = 10007 };

static hid_t open_file(const mat_file *file) {
    start_hdf5();
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_cache(access, 0, CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 1);
    const hid_t opened = H5Fopen(descriptor_path(file->descriptor).text, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (opened < 0)
        errx(EXIT_FAILED, "%s is damaged or cut short: HDF5 cannot open it", file->name);
    return opened;
}

/* Writers differ: the string has a fixed or a variable length, and nulls or spaces after it. */
static words class_of(hid_t object) {
    words name = {""};
    const hid_t attribute = H5Aopen(object, "MATLAB_class", H5P_DEFAULT);
    if (attribute < 0) return name;
    const hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    const size_t bytes = H5Tget_size(type) * (size_t)H5Sget_simple_extent_npoints(space);
    char *text = NULL;
    if (H5Tis_variable_str(type) <= 0) {
        if (bytes < sizeof name.text) H5Aread(attribute, type, name.text);
    } else if (bytes == sizeof text && H5Aread(attribute, type, (void *)&text) >= 0 && text) {
        snprintf(name.text, sizeof name.text, "%s", text);
        H5free_memory(text);
    }
    name.text[strcspn(name.text, " ")] = '\0';
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return name;
}

static bool has_flag(hid_t object, const char *name) {
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    if (attribute < 0) return false;
    const hid_t space = H5Aget_space(attribute);
    int value = 1;
    if (H5Sget_simple_extent_npoints(space) == 1) H5Aread(attribute, H5T_NATIVE_INT, &value);
    H5Sclose(space);
    H5Aclose(attribute);
    return value != 0;
}

/* The names of a complex type's members, MATLAB's or h5py's. Null for any other type. */
static const char *const *part_names(hid_t type) {
    static const char *const names[][2] = {{"real", "imag"}, {"r", "i"}};
    for (int i = 0; i < 2 && H5Tget_class(type) == H5T_COMPOUND; i++)
        if (H5Tget_member_index(type, names[i][0]) >= 0 &&
            H5Tget_member_index(type, names[i][1]) >= 0)
            return names[i];
    return NULL;
}

/* A dataset that another program has added has no class, and keeps its own type. */
static ferry_dtype stored_type(const char *class_name, hid_t type) {
    const hid_t part = part_names(type) ? H5Tget_member_type(type, 0) : H5Tcopy(type);
    const hid_t native = H5Tget_native_type(part, H5T_DIR_ASCEND);
    ferry_dtype found = strcmp(class_name, "logical") == 0 ? FERRY_U8 : 0;
    for (ferry_dtype dtype = FERRY_I8; dtype <= FERRY_F64; dtype++) {
        const char *own = mat_type_of(dtype).class_name;
        if (own && (*class_name ? strcmp(own, class_name) == 0
                                : H5Tequal(native, hdf5_number_type(dtype)) > 0))
            found = dtype;
    }
    H5Tclose(native);
    H5Tclose(part);
    return found;
}

/* An empty array's values are its lengths. */
static ferry_shape shape_of(hid_t dataset) {
    const hid_t space = H5Dget_space(dataset);
    hsize_t dims[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, dims, NULL);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    ferry_shape shape = {rank, {count > 0, count > 0}};
    for (int a = 0; a < rank && a < FERRY_MAX_RANK; a++)
        shape.dim[a] = (int64_t)(dims[rank - 1 - a] & INT64_MAX);
    if (has_flag(dataset, "MATLAB_empty")) {
        shape = (ferry_shape){count > FERRY_MAX_RANK ? FERRY_MAX_RANK + 1 : (int32_t)count, {0}};
        if (count <= FERRY_MAX_RANK)
            H5Dread(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, shape.dim);
    }
    if (shape.rank == 1) shape.dim[1] = 1;
    if (shape.rank < 2) shape.rank = 2;
    return shape;
}

static void describe(mat_variable *variable, hid_t object) {
    static const char *const classes[] = {
        [1] = "cell", [2] = "struct", [4] = "char", [16] = "function_handle"};
    const words class_name = class_of(object);
    for (uint32_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (classes[i] && strcmp(classes[i], class_name.text) == 0)
            variable->kind = mat_class_kind(i);
    if (H5Aexists(object, "MATLAB_sparse") > 0) variable->kind = "a sparse array";
    if (H5Iget_type(object) != H5I_DATASET) return;
    const hid_t type = H5Dget_type(object);
    mat_describe_array(variable, stored_type(class_name.text, type), shape_of(object),
                       part_names(type), strcmp(class_name.text, "logical") == 0);
    H5Tclose(type);
}

/* #refs# and #subsystem# hold the innards of cells and objects. */
static herr_t add_link(hid_t root, const char *name, const H5L_info_t *link, void *file) {
    mat_variable *added = mat_add_variable(file, name, *name == '#' ? 0 : SIZE_MAX);
    const hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    added->is_numeric = object < 0; /* it may have been, so another is not the only one */
    if (object < 0) added->kind = "a damaged variable";
    if (object < 0) return 0;
    describe(added, object);
    return H5Oclose(object);
}

void mat73_find_variables(mat_file *file) {
    const hid_t opened = open_file(file);
    if (H5Literate(opened, H5_INDEX_NAME, H5_ITER_INC, NULL, add_link, file) < 0)
        errx(EXIT_FAILED, "%s is damaged: cannot list its variables", file->name);
    H5Fclose(opened);
}

void mat73_read_box(const mat_file *file, ferry_view box, const int64_t *origin) {
    static hid_t dataset; /* kept open, with its cache of chunks */
    start_hdf5();
    if (!dataset)
        dataset = H5Oopen_by_idx(open_file(file), ".", H5_INDEX_NAME, H5_ITER_INC,
                                 (hsize_t)file->chosen, H5P_DEFAULT);
    const hid_t in_file = H5Dget_space(dataset), stored = H5Dget_type(dataset);
    const int rank = H5Sget_simple_extent_ndims(in_file);
    hsize_t first[FERRY_MAX_RANK] = {0}, count[FERRY_MAX_RANK] = {0};
    for (int a = 0; a < rank && rank <= FERRY_MAX_RANK; a++) {
        first[rank - 1 - a] = (hsize_t)origin[a];
        count[rank - 1 - a] = (hsize_t)box.shape.dim[a];
    }
    const char *const *names = part_names(stored);
    const hid_t type = hdf5_element_type(box.dtype, names ? names[0] : "", names ? names[1] : "");
    const bool is_known = rank >= 0 && rank <= FERRY_MAX_RANK && !has_flag(dataset, "MATLAB_empty");
    const hid_t in_memory = is_known ? H5Screate_simple(rank, count, NULL) : -1;
    if (in_memory < 0 ||
        (rank > 0 && H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first, NULL, count, NULL) < 0) ||
        H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, box.data) < 0)
        errx(EXIT_FAILED, "cannot read %s: %s is damaged, or packed with a filter that HDF5 lacks",
             file->variables[file->chosen].name, file->name);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    H5Tclose(type);
    H5Tclose(stored);
}
