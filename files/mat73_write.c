/* HDF5 lays out a variable of version 7.3, and the command writes its values as it does a raw
 * file's. So several ranks can write them, and a full disk is noticed. */
#include "fail.h"
#include "hdf5_types.h"
#include "mat_versions.h"

/* HDF5 leaves this much at the start of the file, for MATLAB's header. */
enum { USER_BLOCK_BYTES = 512 };

static bool set_attribute(hid_t dataset, const char *name, hid_t type, const void *value) {
    const hid_t attribute =
        H5Acreate2(dataset, name, type, H5Screate(H5S_SCALAR), H5P_DEFAULT, H5P_DEFAULT);
    return H5Awrite(attribute, type, value) >= 0 && H5Aclose(attribute) >= 0;
}

static bool set_class(hid_t dataset, ferry_dtype dtype) {
    const char *name = mat_type_of(dtype).class_name;
    const hid_t text = H5Tcopy(H5T_C_S1);
    return name && H5Tset_size(text, strlen(name)) >= 0 &&
           set_attribute(dataset, "MATLAB_class", text, name) &&
           (dtype != FERRY_BOOL ||
            set_attribute(dataset, "MATLAB_int_decode", H5T_NATIVE_INT, &(int){1}));
}

/* An empty array's values are its lengths. */
static hid_t create_empty(hid_t file, const char *variable, ferry_shape shape) {
    const hid_t dataset = H5Dcreate2(file, variable, H5T_NATIVE_UINT64,
                                     H5Screate_simple(1, &(hsize_t){(hsize_t)shape.rank}, NULL),
                                     H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const bool is_written =
        H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, shape.dim) >= 0 &&
        set_attribute(dataset, "MATLAB_empty", H5T_NATIVE_UINT8, &(uint8_t){1});
    return is_written ? dataset : -1;
}

static hid_t create_dataset(hid_t file, const char *variable, const form *f) {
    ferry_shape shape = f->shape;
    while (shape.rank < 2) shape.dim[shape.rank++] = 1;
    if (ferry_byte_count(f->dtype, shape) == 0) return create_empty(file, variable, shape);
    hsize_t dims[FERRY_MAX_RANK];
    for (int a = 0; a < shape.rank; a++) dims[shape.rank - 1 - a] = (hsize_t)shape.dim[a];
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false); /* so that equal arrays give equal files */
    return H5Dcreate2(file, variable, hdf5_element_type(f->dtype, "real", "imag"),
                      H5Screate_simple(shape.rank, dims, NULL), H5P_DEFAULT, creation, H5P_DEFAULT);
}

int64_t mat73_reserve(const char *path, const char *name, bool is_new, const char *variable,
                      const form *f) {
    start_hdf5();
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_userblock(creation, USER_BLOCK_BYTES);
    const hid_t file = is_new ? H5Fcreate(path, H5F_ACC_TRUNC, creation, H5P_DEFAULT)
                              : H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    if (H5Lexists(file, variable, H5P_DEFAULT) > 0) H5Ldelete(file, variable, H5P_DEFAULT);
    const hid_t dataset = create_dataset(file, variable, f);
    const haddr_t offset = H5Dget_offset(dataset);
    if (offset == HADDR_UNDEF || !set_class(dataset, f->dtype) || H5Dclose(dataset) < 0 ||
        H5Fclose(file) < 0)
        errx(EXIT_FAILED, "cannot write %s, perhaps for lack of space", name);
    return (int64_t)offset;
}
