/* The library lays out a dataset, and Ferry writes its values as it does a raw file's. So several
 * threads and ranks can write them, and a full disk is an ordinary error. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "hdf5_library.h"
#include "mat.h"
#include "output.h"

/* The library leaves this much at the start of a file, for MATLAB's header. */
enum { USER_BLOCK_BYTES = 512 };

/* More than the library writes of its own for one dataset. */
enum { METADATA_BYTES = 64 << 10, ZEROS_BYTES = 1 << 20 };

static ferry_status refuse(const io_output *out) {
    return IO_FAIL("cannot write %s: %s", out->draft.name, hdf5_cause().text);
}

static bool set_attribute(hid_t dataset, const char *name, hid_t type, int count,
                          const void *values) {
    HDF5_ID space =
        count ? H5Screate_simple(1, &(hsize_t){(hsize_t)count}, NULL) : H5Screate(H5S_SCALAR);
    HDF5_ID attribute = H5Acreate2(dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    return H5Awrite(attribute, type, values) >= 0;
}

static bool set_text(hid_t dataset, const char *name, const char *text) {
    HDF5_ID type = H5Tcopy(H5T_C_S1);
    return H5Tset_size(type, strlen(text)) >= 0 && set_attribute(dataset, name, type, 0, text);
}

static bool set_spacing(hid_t dataset, const ferry_array_info *info) {
    if (!io_has_spacing(info)) return true;
    const int rank = info->shape.rank;
    double micrometres[3] = {1, 1, 1};
    bool is_known = true;
    for (int i = 1; i <= 3 && i <= rank; i++)
        is_known &=
            (micrometres[3 - i] = info->spacing[rank - i] * io_micrometres_in(info->unit)) > 0;
    return set_attribute(dataset, "spacing", H5T_NATIVE_DOUBLE, rank, info->spacing) &&
           (!*info->unit || set_text(dataset, "spacing_unit", info->unit)) &&
           (!is_known ||
            set_attribute(dataset, "element_size_um", H5T_NATIVE_DOUBLE, 3, micrometres));
}

static hid_t create_dataset(hid_t group, const char *name, hid_t type, ferry_shape shape,
                            const int64_t *chunk) {
    hsize_t dims[FERRY_MAX_RANK], chunk_dims[FERRY_MAX_RANK];
    for (int a = 0; a < shape.rank; a++) {
        dims[a] = (hsize_t)shape.dim[a];
        chunk_dims[a] = (hsize_t)chunk[a];
    }
    HDF5_ID creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false); /* so that equal arrays give equal files */
    if (chunk[0]) H5Pset_chunk(creation, shape.rank, chunk_dims);
    HDF5_ID space = H5Screate_simple(shape.rank, dims, NULL);
    return H5Dcreate2(group, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
}

/* Each gives a new dataset with its attributes, or a negative number. */
typedef hid_t creator(hid_t group, const char *name, const ferry_array_info *info);

static hid_t kept_if(bool is_complete, hid_t dataset) {
    return is_complete && H5Iinc_ref(dataset) > 0 ? dataset : -1;
}

/* A bool is h5py's. */
static hid_t create_array(hid_t group, const char *name, const ferry_array_info *info) {
    HDF5_ID type = info->dtype == FERRY_BOOL ? H5Tenum_create(H5T_NATIVE_INT8)
                                             : hdf5_type_of(info->dtype, -1, false);
    for (int8_t i = 0; i < 2 && info->dtype == FERRY_BOOL; i++)
        H5Tenum_insert(type, i ? "TRUE" : "FALSE", &i);
    HDF5_ID dataset = create_dataset(group, name, type, info->shape, info->chunk);
    return kept_if(dataset >= 0 && set_spacing(dataset, info), dataset);
}

/* An empty array's values are its lengths. */
static hid_t create_variable(hid_t group, const char *name, const ferry_array_info *info) {
    ferry_shape shape = info->shape, reversed;
    while (shape.rank < 2) shape.dim[shape.rank++] = 1;
    reversed.rank = shape.rank;
    for (int a = 0; a < shape.rank; a++) reversed.dim[a] = shape.dim[shape.rank - 1 - a];
    const bool is_empty = io_bytes_of(info->dtype, shape) == 0;
    HDF5_ID pair = H5Tcreate(H5T_COMPOUND, 2);
    H5Tinsert(pair, "real", 0, H5T_NATIVE_INT8);
    H5Tinsert(pair, "imag", 1, H5T_NATIVE_INT8);
    HDF5_ID type = hdf5_type_of(is_empty ? FERRY_U64 : info->dtype, pair, false);
    HDF5_ID dataset = create_dataset(group, name, type,
                                     is_empty ? FERRY_SHAPE(shape.rank) : reversed, info->chunk);
    const bool is_complete =
        dataset >= 0 && set_text(dataset, "MATLAB_class", mat_type_of(info->dtype).class_name) &&
        (info->dtype != FERRY_BOOL ||
         set_attribute(dataset, "MATLAB_int_decode", H5T_NATIVE_INT, 0, &(int){1})) &&
        (!is_empty ||
         (H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, shape.dim) >= 0 &&
          set_attribute(dataset, "MATLAB_empty", H5T_NATIVE_UINT8, 0, &(uint8_t){1})));
    return kept_if(is_complete, dataset);
}

/* Early chunks with no filter follow each other, and need no index. */
static haddr_t offset_of_values(hid_t dataset, const ferry_array_info *info) {
    if (io_bytes_of(info->dtype, info->shape) == 0) return 0;
    if (!info->chunk[0]) return H5Dget_offset(dataset);
    H5D_chunk_index_t index = H5D_CHUNK_IDX_NTYPES;
    haddr_t offset = HADDR_UNDEF;
    H5Dget_chunk_index_type(dataset, &index);
    if (index == H5D_CHUNK_IDX_NONE || index == H5D_CHUNK_IDX_SINGLE)
        H5Dget_chunk_info_by_coord(dataset, (hsize_t[FERRY_MAX_RANK]){0}, &(unsigned){0}, &offset,
                                   &(hsize_t){0});
    return offset;
}

/* Makes the groups on the way, and follows no link out of the file. */
static ferry_status add_dataset(io_output *out, hid_t group, const char *path, creator *create) {
    path += strspn(path, "/");
    char name[sizeof out->info.name];
    IO_PRINT(name, "%.*s", (int)strcspn(path, "/"), path);
    const char *rest = path + strlen(name);
    const bool is_there = H5Lexists(group, name, H5P_DEFAULT) > 0;
    if (rest[strspn(rest, "/")]) {
        HDF5_ID next = is_there ? hdf5_open_object(group, name, NULL)
                                : H5Gcreate2(group, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        if (next >= 0 && H5Iget_type(next) == H5I_GROUP)
            return add_dataset(out, next, rest, create);
        return IO_FAIL("cannot write %s in %s: %s is not a group of that file", out->info.name,
                       out->draft.name, name);
    }
    if (is_there && H5Ldelete(group, name, H5P_DEFAULT) < 0) return refuse(out);
    HDF5_ID dataset = create(group, name, &out->info);
    const haddr_t offset = dataset < 0 ? HADDR_UNDEF : offset_of_values(dataset, &out->info);
    if (offset == HADDR_UNDEF) return refuse(out);
    ferry_array_info unit = out->info;
    if (unit.chunk[0]) memcpy(unit.shape.dim, unit.chunk, sizeof unit.chunk);
    out->extent = io_dense_extent(&unit, unit.dtype, (int64_t)offset);
    return FERRY_OK;
}

static int64_t stored_bytes(const ferry_array_info *info) {
    ferry_shape shape = info->shape;
    for (int a = 0; a < shape.rank && info->chunk[0]; a++)
        shape.dim[a] = io_ceil_div(shape.dim[a], info->chunk[a]) * info->chunk[a];
    return io_bytes_of(info->dtype, shape);
}

/* The values that are replaced may be most of the file, and are left out. */
static ferry_status copy_old(io_output *out) {
    const io_source *old = out->old->source;
    hid_t file = -1;
    IO_TRY(hdf5_open(out->old, &file));
    HDF5_ID dataset = hdf5_open_object(file, out->info.name, NULL);
    H5G_stat_t link;
    int64_t start = old->size, end = old->size;
    if (dataset >= 0 && H5Gget_objinfo(file, out->info.name, false, &link) >= 0 &&
        link.type == H5G_DATASET && link.nlink == 1 && H5Dget_storage_size(dataset) > 0 &&
        H5Dget_offset(dataset) < (haddr_t)old->size) {
        start = (int64_t)H5Dget_offset(dataset);
        end = io_min(start + (int64_t)(H5Dget_storage_size(dataset) & (IO_MOST_BYTES - 1)),
                     old->size);
    }
    IO_TRY(io_copy(&out->draft, old->descriptor, 0, start, 0));
    return io_copy(&out->draft, old->descriptor, end, old->size - end, end);
}

/* After a write of its own has failed, the library cannot close the file, and crashes at exit. */
static ferry_status check_room(io_output *out, int64_t old_bytes) {
    IO_TRY(io_resize(&out->draft, old_bytes + METADATA_BYTES + stored_bytes(&out->info)));
    errno = posix_fallocate(out->draft.descriptor, old_bytes, METADATA_BYTES);
    if (errno) return IO_SYSTEM_FAIL("cannot write %s", out->draft.name);
    return io_resize(&out->draft, old_bytes);
}

/* The new values may lie where old ones did. */
static ferry_status clear_values(io_output *out, int64_t old_bytes) {
    const int64_t start = out->extent.offset,
                  end = io_min(start + stored_bytes(&out->info), old_bytes);
    if (start >= end || fallocate(out->draft.descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                  start, end - start) == 0)
        return FERRY_OK;
    static char zeros[ZEROS_BYTES];
    for (int64_t at = start; at < end; at += ZEROS_BYTES)
        IO_TRY(io_write(&out->draft, zeros, io_min(end - at, ZEROS_BYTES), at));
    return FERRY_OK;
}

static ferry_status lay_out(io_output *out, creator *create, hsize_t user_block_bytes) {
    HDF5_CALLS;
    const int64_t old_bytes = out->keeps_old ? out->old->source->size : 0;
    if (out->keeps_old) IO_TRY(copy_old(out));
    IO_TRY(check_room(out, old_bytes));
    HDF5_ID creation = H5Pcreate(H5P_FILE_CREATE);
    HDF5_ID access = hdf5_file_access();
    H5Pset_userblock(creation, user_block_bytes);
    H5Pset_obj_track_times(creation, false);
    if (out->info.chunk[0]) H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    const hid_t file = out->keeps_old ? H5Fopen(out->draft.path, H5F_ACC_RDWR, access)
                                      : H5Fcreate(out->draft.path, H5F_ACC_TRUNC, creation, access);
    if (file < 0) return refuse(out);
    const ferry_status status = add_dataset(out, file, out->info.name, create);
    if (H5Fclose(file) < 0 && status == FERRY_OK) return refuse(out);
    IO_TRY(status);
    return clear_values(out, old_bytes);
}

ferry_status mat73_lay_out(io_output *out) {
    return lay_out(out, create_variable, USER_BLOCK_BYTES);
}

ferry_status io_lay_out_hdf5(io_output *out) { return lay_out(out, create_array, 0); }

ferry_status io_plan_hdf5(io_output *out) {
    ferry_array_info *info = &out->info;
    info->order = FERRY_ROW_MAJOR;
    if (!info->name[strspn(info->name, "/.")])
        return IO_REFUSE(FERRY_BAD_ARGUMENT, "'%s' is not a name for a dataset", info->name);
    io_file *old = out->old;
    out->keeps_old = old && io_is(old->format, IO_HDF5) && !old->outer;
    /* After a user block, the address of a chunk depends on the library's version. */
    if (io_bytes_of(info->dtype, info->shape) == 0 ||
        (out->keeps_old && memcmp(old->source->head, "\x89HDF", 4) != 0))
        memset(info->chunk, 0, sizeof info->chunk);
    ferry_shape chunk = info->shape;
    memcpy(chunk.dim, info->chunk, sizeof chunk.dim);
    if (io_bytes_of(info->dtype, chunk) > INT32_MAX || stored_bytes(info) < 0)
        return IO_REFUSE(FERRY_BAD_ARGUMENT, "a chunk of %s must take less than 2 GiB",
                         out->draft.name);
    if (!out->keeps_old) return FERRY_OK;
    HDF5_CALLS;
    hid_t file = -1;
    IO_TRY(hdf5_open(old, &file));
    HDF5_ID there = hdf5_open_object(file, info->name, NULL);
    if (there < 0 || H5Iget_type(there) == H5I_DATASET) return FERRY_OK;
    return IO_FAIL("writing %s would lose its group %s; choose another name", out->draft.name,
                   info->name);
}
