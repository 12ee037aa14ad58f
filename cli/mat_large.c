#include <matio.h>

#include "fail.h"
#include "mat.h"
#include "quiet_hdf5.h"

static mat_t *file;
static const char *file_name;

static void stop_at_complaint(int level, char *message) {
    if (level <= MATIO_LOG_LEVEL_CRITICAL)
        errx(EXIT_FAILED, "cannot write %s, perhaps for lack of space: %.*s", file_name,
             (int)strcspn(message, "\n"), message);
}

void mat_create_large(const char *path, const char *name) {
    file_name = name;
    quieten_hdf5();
    Mat_LogInitFunc("ferry", stop_at_complaint);
    file = Mat_CreateVer(path, NULL, MAT_FT_MAT73);
    if (!file) errx(EXIT_FAILED, "cannot create %s as a .mat file of version 7.3", name);
}

void mat_append(const char *variable, ferry_view slab, int axis) {
    quieten_hdf5();
    size_t dims[FERRY_MAX_RANK] = {1, 1};
    for (int a = 0; a < slab.shape.rank; a++) dims[a] = (size_t)slab.shape.dim[a];
    ferry_view planes[2] = {{0}};
    for (int part = 0; part < 2 && is_complex(slab.dtype); part++) {
        planes[part] = ferry_alloc(part_type(slab.dtype), slab.shape, FERRY_COL_MAJOR, FERRY_HOST);
        require(ferry_copy(planes[part], plane_of(slab, part), NULL));
    }
    mat_complex_split_t split = {planes[0].data, planes[1].data};
    const mat_type type = mat_type_of(slab.dtype);
    int flags = MAT_F_DONT_COPY_DATA | (is_complex(slab.dtype) ? MAT_F_COMPLEX : 0) |
                (slab.dtype == FERRY_BOOL ? MAT_F_LOGICAL : 0);
    matvar_t *made = Mat_VarCreate(variable, (enum matio_classes)type.class_number,
                                   (enum matio_types)type.storage_number,
                                   slab.shape.rank < 2 ? 2 : slab.shape.rank, dims,
                                   is_complex(slab.dtype) ? &split : slab.data, flags);
    if (!made || Mat_VarWriteAppend(file, made, MAT_COMPRESSION_NONE, axis + 1) != 0)
        errx(EXIT_FAILED, "cannot write %s, perhaps for lack of space", file_name);
    Mat_VarFree(made);
    ferry_free(&planes[0]);
    ferry_free(&planes[1]);
}

void mat_close_large(void) {
    if (Mat_Close(file) != 0)
        errx(EXIT_FAILED, "cannot write %s, perhaps for lack of space", file_name);
}
