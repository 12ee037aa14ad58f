/* ferry_open and ferry_list_arrays. */
#include <stdlib.h>

#include "file.h"

typedef struct {
    io_file *file;
    io_access access;
    ferry_layout order;
} input;

static ferry_status read_box(ferry_view dst, const int64_t *origin, void *user) {
    const input *in = user;
    const ferry_status status = io_move_box(&in->access, in->access.read, in->order, &dst, origin);
    const io_source *source = in->file->outer ? in->file->outer : in->file->source;
    if (source) IO_TRY(io_check_unchanged(source->descriptor, &source->status, source->name));
    return status;
}

static void close_input(void *user) {
    input *in = user;
    if (in->access.close) in->access.close(in->access.state);
    io_close_file(in->file);
    free(in);
}

ferry_view io_open_array(io_file *file, const io_array *array) {
    input *in = calloc(1, sizeof *in);
    if (!in) {
        const ferry_view failed = ferry_failed_view(IO_NO_MEMORY(file->path));
        io_close_file(file);
        return failed;
    }
    *in = (input){.file = file, .order = array->info.order};
    ferry_status status = FERRY_OK;
    if (io_bytes_of(array->info.dtype, array->info.shape) > 0)
        status = file->format->open ? file->format->open(file, array, &in->access)
                                    : io_access_extent(&in->access, file->source, false,
                                                       &array->extent, &array->info);
    ferry_store store = io_store_of(&array->info);
    store.read = read_box;
    store.close = close_input;
    store.user = in;
    const ferry_view view = status ? ferry_failed_view(status) : ferry_wrap_store(&store);
    if (view.status != FERRY_OK) close_input(in);
    return view;
}

static ferry_status find_array(io_file **file, io_array *array, const char *path,
                               const ferry_open_options *options) {
    io_address address;
    IO_TRY(io_check_reserved(options->reserved));
    if (!options->dtype &&
        (options->shape.rank || options->order || options->is_swapped || options->offset))
        return IO_REFUSE(FERRY_BAD_ARGUMENT, "a raw file needs both its shape and its dtype");
    IO_TRY(io_parse_address(&address, path, options->name));
    IO_TRY(io_open_file(file, address.path, -1, options));
    return io_choose(*file, address.name, array);
}

ferry_view ferry_open(const char *path, const ferry_open_options *options) {
    static const ferry_open_options defaults;
    if (!options) options = &defaults;
    io_file *file = NULL;
    io_array array;
    const ferry_status status = find_array(&file, &array, path, options);
    if (status != FERRY_OK) {
        io_close_file(file);
        return ferry_failed_view(status);
    }
    if (options->info) *options->info = array.info;
    return io_open_array(file, &array);
}

typedef struct {
    ferry_status (*visit)(const ferry_array_info *info, void *user);
    void *user;
} visitor;

static ferry_status pass_on(const io_array *array, void *user) {
    const visitor *v = user;
    return v->visit(&array->info, v->user);
}

ferry_status ferry_list_arrays(const char *path,
                               ferry_status (*visit)(const ferry_array_info *info, void *user),
                               void *user) {
    if (!path || !visit) return IO_REFUSE(FERRY_BAD_ARGUMENT, "path or visit is null");
    io_file *file = NULL;
    ferry_status status = io_open_file(&file, path, -1, NULL);
    if (status == FERRY_OK)
        status = file->format->list(
            file, &(io_listing){.take = pass_on, .user = &(visitor){visit, user}});
    io_close_file(file);
    return status;
}
