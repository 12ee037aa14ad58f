/* NumPy's .npz: a zip archive of .npy files. An array is spooled even where it is not compressed,
 * since only its end has the checksum. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#include "npy.h"

typedef struct {
    zip_file_t *file;
    const char *name;
} member;

static ferry_status pull(void *state, void *into, int64_t most, int64_t *got) {
    const member *own = state;
    *got = zip_fread(own->file, into, (zip_uint64_t)most);
    if (*got >= 0) return FERRY_OK;
    return IO_FAIL("%s is damaged: %s", own->name, zip_file_strerror(own->file));
}

static void close_member(void *state) {
    zip_fclose(((member *)state)->file);
    free(state);
}

static ferry_status open_member(io_source **source, const io_file *file, int64_t number) {
    zip_stat_t status;
    member *own = malloc(sizeof *own);
    if (!own) return IO_NO_MEMORY(file->path);
    *own = (member){.name = file->path};
    if (zip_stat_index(file->state, (zip_uint64_t)number, 0, &status) != 0 ||
        !(own->file = zip_fopen_index(file->state, (zip_uint64_t)number, 0))) {
        free(own);
        return IO_FAIL("cannot read the archive %s: %s", file->path, zip_strerror(file->state));
    }
    const io_feed feed = {pull, close_member, own, (int64_t)(status.size & INT64_MAX)};
    return io_open_feed(source, feed, file->path);
}

static ferry_status open_archive(io_file *file) {
    if (file->state) return FERRY_OK;
    IO_TRY(io_spool(file->source));
    const int descriptor = fcntl(file->source->descriptor, F_DUPFD_CLOEXEC, 0);
    int code = 0;
    if ((file->state = zip_fdopen(descriptor, 0, &code))) return FERRY_OK;
    close(descriptor);
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const ferry_status status = IO_FAIL("the archive %s is damaged or cut short: %s", file->path,
                                        zip_error_strerror(&error));
    zip_error_fini(&error);
    return status;
}

static ferry_status describe(const io_file *file, io_array *array) {
    io_source *source = NULL;
    IO_TRY(open_member(&source, file, array->where[0]));
    io_words problem = {""};
    const ferry_status status = npy_read_header(source, array, &problem);
    io_close_source(source);
    if (*problem.text) io_set_kind(array, "a file that %s", problem.text);
    array->may_be_numeric = strncmp(problem.text, "has a ", 6) == 0 || strstr(problem.text, "axes");
    return status;
}

ferry_status io_list_npz(io_file *file, const io_listing *listing) {
    IO_TRY(open_archive(file));
    for (int64_t i = 0; i < zip_get_num_entries(file->state, 0); i++) {
        const char *name = zip_get_name(file->state, (zip_uint64_t)i, 0);
        if (!name || strncmp(name, "__MACOSX/", 9) == 0) continue;
        const size_t length = strlen(name);
        const bool is_array = io_has_ending(name, length, ".npy");
        io_array array = {.where = {i}};
        IO_PRINT(array.info.name, "%.*s", (int)length - (is_array ? 4 : 0), name);
        if (is_array)
            IO_TRY(describe(file, &array));
        else
            io_set_kind(&array, "not a .npy file; unpack it first");
        IO_TRY(listing->take(&array, listing->user));
    }
    return FERRY_OK;
}

ferry_status io_open_npz(io_file *file, const io_array *array, io_access *access) {
    io_source *source = NULL;
    IO_TRY(open_member(&source, file, array->where[0]));
    return io_access_extent(access, source, true, &array->extent, &array->info);
}

void io_close_npz(io_file *file) { zip_discard(file->state); }
