/* Stands in for HDF5 in a build without it. */
#include "fail.h"
#include "mat_versions.h"

static _Noreturn void refuse(const char *name) {
    errx(EXIT_FAILED, "%s needs HDF5, which this build lacks; install libhdf5-dev and rebuild",
         name);
}

void mat73_find_variables(mat_file *file) { refuse(file->name); }

void mat73_read_box(const mat_file *file, ferry_view box, const int64_t *origin) {
    refuse(file->name);
}

int64_t mat73_reserve(const char *path, const char *name, bool is_new, const char *variable,
                      const form *f) {
    refuse(name);
}
