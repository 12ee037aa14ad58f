#include "hdf5_library.h"

#include <stdlib.h>
#include <string.h>

/* A caller's visitor may open another file. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* After an error in a file, the library's own handler may crash. */
void io_keep_hdf5_from_closing_at_exit(void) { H5dont_atexit(); }

hdf5_guard hdf5_enter(void) {
    pthread_mutex_lock(&lock);
    hdf5_guard guard = {NULL, NULL};
    H5Eget_auto2(H5E_DEFAULT, &guard.report, &guard.user);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return guard;
}

void hdf5_leave(hdf5_guard *guard) {
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, guard->report, guard->user);
    pthread_mutex_unlock(&lock);
}

void hdf5_drop(hid_t *id) {
    if (*id > 0) H5Idec_ref(*id);
}

static herr_t note_first(unsigned depth, const H5E_error2_t *error, void *user) {
    if (depth == 0 && error->desc) IO_PRINT(((io_words *)user)->text, "%.160s", error->desc);
    return 0;
}

io_words hdf5_cause(void) {
    io_words cause = {"HDF5 gives no reason"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_first, &cause);
    return cause;
}

/* The library's lock on a whole file would, over NFS, collide with Ferry's own. */
hid_t hdf5_file_access(void) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    return access;
}

ferry_status hdf5_open(io_file *file, hid_t *opened) {
    if (!file->state) {
        IO_TRY(io_spool(file->source));
        HDF5_ID access = hdf5_file_access();
        /* The usual driver asks for the file's name, and a spooled file has none. */
        if (file->source->status.st_nlink == 0) H5Pset_fapl_stdio(access);
        const hid_t id =
            H5Fopen(io_descriptor_path(file->source->descriptor).text, H5F_ACC_RDONLY, access);
        if (id < 0)
            return IO_FAIL("%s is damaged or cut short, or is being written: %s", file->path,
                           hdf5_cause().text);
        if (!(file->state = malloc(sizeof id))) {
            H5Fclose(id);
            return IO_NO_MEMORY(file->path);
        }
        *(hid_t *)file->state = id;
    }
    *opened = *(hid_t *)file->state;
    return FERRY_OK;
}

void io_close_hdf5(io_file *file) {
    HDF5_CALLS;
    H5Fclose(*(hid_t *)file->state);
    free(file->state);
}

static herr_t stay_inside(const char *parent_file, const char *parent_group, const char *file,
                          const char *object, unsigned *flags, hid_t access, void *user) {
    if (user) IO_PRINT(((io_words *)user)->text, "%s", file);
    return -1;
}

hid_t hdf5_open_object(hid_t location, const char *path, io_words *outside) {
    HDF5_ID access = H5Pcreate(H5P_LINK_ACCESS);
    return H5Pset_elink_cb(access, stay_inside, outside) < 0 ? -1 : H5Oopen(location, path, access);
}

int64_t hdf5_number_of(hid_t object) {
    hobj_ref_t reference = 0;
    H5Rcreate(&reference, object, ".", H5R_OBJECT, -1);
    return (int64_t)reference;
}

hid_t hdf5_open_number(hid_t location, int64_t number) {
    return H5Rdereference2(location, H5P_DEFAULT, H5R_OBJECT, &(hobj_ref_t){(hobj_ref_t)number});
}

static hid_t open_attribute(hid_t object, const char *name) {
    return H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT) : -1;
}

/* Writers differ: the string has a fixed or a variable length, and nulls or spaces after it. */
io_words hdf5_text(hid_t object, const char *name) {
    io_words words = {""};
    HDF5_ID attribute = open_attribute(object, name);
    if (attribute < 0) return words;
    HDF5_ID type = H5Aget_type(attribute);
    HDF5_ID space = H5Aget_space(attribute);
    if (H5Tget_class(type) != H5T_STRING) return words;
    const size_t bytes = H5Tget_size(type) * (size_t)H5Sget_simple_extent_npoints(space);
    char *text = NULL;
    if (H5Tis_variable_str(type) <= 0) {
        if (bytes < sizeof words.text) H5Aread(attribute, type, words.text);
    } else if (bytes == sizeof text && H5Aread(attribute, type, (void *)&text) >= 0 && text) {
        IO_PRINT(words.text, "%s", text);
        H5free_memory(text);
    }
    for (size_t end = strlen(words.text); end > 0 && words.text[end - 1] == ' ';)
        words.text[--end] = '\0';
    return words;
}

int hdf5_numbers(hid_t object, const char *name, double *numbers, int most) {
    HDF5_ID attribute = open_attribute(object, name);
    if (attribute < 0) return 0;
    HDF5_ID space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    return count > 0 && count <= most && H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers) >= 0
               ? (int)count
               : 0;
}

/* The names of a complex type's members: h5py's, MATLAB's or others'. Null for any other type. */
static const char *const *part_names(hid_t type) {
    static const char *const names[][2] = {{"r", "i"}, {"real", "imag"}, {"re", "im"}};
    if (type < 0) return names[0];
    if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2) return NULL;
    for (int i = 0; i < IO_COUNT(names); i++)
        if (H5Tget_member_index(type, names[i][0]) >= 0 &&
            H5Tget_member_index(type, names[i][1]) >= 0)
            return names[i];
    return NULL;
}

static bool is_bool(hid_t type) {
    int8_t values[2] = {1, 0};
    return H5Tget_size(type) == 1 && H5Tget_nmembers(type) == 2 &&
           H5Tenum_valueof(type, "FALSE", &values[0]) >= 0 &&
           H5Tenum_valueof(type, "TRUE", &values[1]) >= 0 && values[0] == 0 && values[1] == 1;
}

ferry_dtype hdf5_dtype_of(hid_t type) {
    enum { BFLOAT16_EXPONENT_BITS = 8 };
    const int64_t size = (int64_t)H5Tget_size(type);
    size_t exponent_bits = 0;
    switch (H5Tget_class(type)) {
    case H5T_BITFIELD: return io_dtype_of_kind('u', size);
    case H5T_ENUM:
        if (is_bool(type)) return FERRY_BOOL;
        /* fall through */
    case H5T_INTEGER: return io_dtype_of_kind(H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', size);
    case H5T_FLOAT:
        H5Tget_fields(type, NULL, NULL, &exponent_bits, NULL, NULL);
        return size == 2 && exponent_bits == BFLOAT16_EXPONENT_BITS ? FERRY_BF16
                                                                    : io_dtype_of_kind('f', size);
    default: break;
    }
    if (!part_names(type)) return 0;
    HDF5_ID member = H5Tget_member_type(type, 0);
    const ferry_dtype part = H5Tget_class(member) == H5T_COMPOUND ? 0 : hdf5_dtype_of(member);
    return !part ? 0 : part == FERRY_F32 || io_size(part) <= 2 ? FERRY_C64 : FERRY_C128;
}

static hid_t new_number_type(ferry_dtype dtype) {
    const hid_t types[] = {[FERRY_BOOL] = H5T_NATIVE_UINT8, [FERRY_I8] = H5T_NATIVE_INT8,
                           [FERRY_U8] = H5T_NATIVE_UINT8,   [FERRY_I16] = H5T_NATIVE_INT16,
                           [FERRY_U16] = H5T_NATIVE_UINT16, [FERRY_I32] = H5T_NATIVE_INT32,
                           [FERRY_U32] = H5T_NATIVE_UINT32, [FERRY_I64] = H5T_NATIVE_INT64,
                           [FERRY_U64] = H5T_NATIVE_UINT64, [FERRY_F16] = H5T_NATIVE_FLOAT,
                           [FERRY_BF16] = H5T_NATIVE_FLOAT, [FERRY_F32] = H5T_NATIVE_FLOAT,
                           [FERRY_F64] = H5T_NATIVE_DOUBLE};
    const hid_t type = H5Tcopy(types[dtype]);
    if (dtype != FERRY_F16 && dtype != FERRY_BF16) return type;
    const size_t fraction = dtype == FERRY_F16 ? 10 : 7, exponent = 15 - fraction;
    H5Tset_fields(type, 15, fraction, exponent, 0, fraction);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, ((size_t)1 << (exponent - 1)) - 1);
    return type;
}

hid_t hdf5_type_of(ferry_dtype dtype, hid_t like, bool is_swapped) {
    const H5T_class_t kind = like < 0 ? H5T_NO_CLASS : H5Tget_class(like);
    /* The library converts these to no number. */
    if ((kind == H5T_ENUM || kind == H5T_BITFIELD) && H5Tget_size(like) == (size_t)io_size(dtype))
        return H5Tget_native_type(like, H5T_DIR_ASCEND);
    HDF5_ID part = new_number_type(io_part_type(dtype));
    if (is_swapped) H5Tset_order(part, IO_IS_BIG_ENDIAN ? H5T_ORDER_LE : H5T_ORDER_BE);
    if (!io_is_complex(dtype)) return H5Tcopy(part);
    const char *const *names = part_names(like);
    const hid_t pair = H5Tcreate(H5T_COMPOUND, (size_t)io_size(dtype));
    for (size_t i = 0; i < 2 && names; i++) H5Tinsert(pair, names[i], i * H5Tget_size(part), part);
    return pair;
}
