#include "file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool exists(const char *path) { return access(path, F_OK) == 0; }

static bool holds_names(const char *path) {
    const io_format *format = io_format_of_name(path, strlen(path));
    return exists(path) || (format && format->holds == IO_NAMED_ARRAYS);
}

/* A colon is common in a file's own name, and in a folder's. */
static bool may_name_array(const char *text) {
    const char *slash = strrchr(text, '/');
    char folder[PATH_MAX];
    IO_PRINT(folder, "%.*s", slash ? (int)(slash - text) : 0, text);
    return !exists(text) && !(strchr(folder, ':') && !strchr(slash, ':') && exists(folder));
}

ferry_status io_parse_address(io_address *address, const char *text, const char *name) {
    if (!text) return IO_REFUSE(FERRY_BAD_ARGUMENT, "path is null");
    if (!*text) return IO_REFUSE(FERRY_BAD_ARGUMENT, "the file's name is empty");
    if (!IO_PRINT(address->path, "%s", text)) return IO_FAIL("%.200s... is too long a path", text);
    address->name = name && *name ? name : NULL;
    if (!may_name_array(text)) return FERRY_OK;
    for (char *colon = address->path; (colon = strchr(colon, ':')); *colon++ = ':') {
        *colon = '\0';
        const char *after = text + (colon - address->path) + 1;
        const bool is_files_own = io_format_of_name(after, strlen(after)) &&
                                  !io_format_of_name(text, (size_t)(after - 1 - text));
        if (!*after || !holds_names(address->path) || (is_files_own && !strchr(after, '*')))
            continue;
        if (address->name && !io_is_same_name(name, after))
            return IO_REFUSE(FERRY_BAD_ARGUMENT, "%s names an array, but so does %s: '%s'", text,
                             io_options.name, name);
        address->name = after;
        break;
    }
    return FERRY_OK;
}

static const io_format *format_of_folder(const char *path) {
    static const char *const marks[] = {"zarr.json", ".zarray", ".zgroup"};
    for (int i = 0; i < IO_COUNT(marks); i++) {
        char mark[PATH_MAX];
        if (IO_PRINT(mark, "%s/%s", path, marks[i]) && exists(mark)) return &io_formats[IO_ZARR];
    }
    return &io_formats[io_has_ending(path, strlen(path), ".zarr") ? IO_ZARR : IO_SLICES];
}

/* A NIfTI pair is known by its header. */
static void turn_to_header(char *path) {
    const size_t length = strlen(path);
    if (length < 4 || strcmp(path + length - 4, ".img") != 0) return;
    memcpy(path + length - 4, ".hdr", sizeof ".hdr");
    if (!exists(path)) memcpy(path + length - 4, ".img", sizeof ".img");
}

static ferry_status find_format(io_file *file, int descriptor) {
    struct stat status;
    if (descriptor < 0 && !file->raw.dtype) {
        const bool is_there = stat(file->path, &status) == 0;
        if (is_there && S_ISDIR(status.st_mode)) file->format = format_of_folder(file->path);
        if (!is_there && strpbrk(file->path, "*?[")) file->format = &io_formats[IO_SLICES];
        if (file->format) return FERRY_OK;
        if (is_there) turn_to_header(file->path);
    }
    IO_TRY(descriptor < 0 ? io_open_source(&file->source, file->path)
                          : io_open_descriptor(&file->source, descriptor, file->path));
    if (file->raw.dtype) {
        file->format = &io_formats[IO_RAW];
        return FERRY_OK;
    }
    if (memcmp(file->source->head, "\x1f\x8b\x08", 3) == 0) {
        file->outer = file->source;
        file->source = NULL;
        IO_TRY(io_open_inflated(&file->source, file->outer, 0,
                                file->outer->is_whole ? file->outer->size : IO_MOST_BYTES));
    }
    return io_recognise(file);
}

ferry_status io_open_file(io_file **made, const char *path, int descriptor,
                          const ferry_open_options *raw) {
    io_file *file = *made = calloc(1, sizeof *file);
    if (!file || !(file->path = strdup(path))) {
        if (descriptor >= 0) close(descriptor);
        return IO_NO_MEMORY(path);
    }
    if (raw) file->raw = *raw;
    IO_TRY(find_format(file, descriptor));
    return file->format->list ? FERRY_OK : IO_LACKS(path, file->format->library);
}

void io_close_file(io_file *file) {
    if (!file) return;
    if (file->state) file->format->close(file);
    io_close_source(file->source);
    io_close_source(file->outer);
    free(file->path);
    free(file);
}

ferry_status io_check_reserved(const int64_t reserved[4]) {
    if (!(reserved[0] | reserved[1] | reserved[2] | reserved[3])) return FERRY_OK;
    return IO_REFUSE(FERRY_BAD_ARGUMENT,
                     "options.reserved is not zero; zero the struct before use");
}
