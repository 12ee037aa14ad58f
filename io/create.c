/* ferry_create, and the commit of its store. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output.h"

#define WRITTEN_ENDINGS ".tif, .h5, .zarr, .npy, .mat or .raw"

ferry_status io_refuse_name(const io_output *out) {
    if (!*out->info.name) return FERRY_OK;
    return IO_REFUSE(FERRY_BAD_ARGUMENT, "%s has no place for a name such as '%s'", out->draft.name,
                     out->info.name);
}

ferry_status io_refuse_type(const io_output *out, const char *owner) {
    return IO_REFUSE(FERRY_TYPE_MISMATCH, "cannot write %s: %s has no %s, so take float32",
                     out->draft.name, owner, ferry_dtype_name(out->info.dtype));
}

ferry_status io_reserve_values(io_output *out, int64_t offset) {
    out->extent = io_dense_extent(&out->info, out->info.dtype, offset);
    return io_resize(&out->draft, io_extent_end(&out->extent, out->info.shape));
}

/* The extent that holds a part, which then counts from that extent's first element. */
static io_extent locate(const io_output *out, io_part *part) {
    io_extent extent = out->extent;
    const ferry_array_info *info = &out->info;
    if (!info->chunk[0]) return extent;
    int64_t number = 0, bytes = io_size(info->dtype);
    for (int a = 0; a < info->shape.rank; a++) {
        number = number * io_ceil_div(info->shape.dim[a], info->chunk[a]) +
                 part->origin[a] / info->chunk[a];
        part->origin[a] %= info->chunk[a];
        bytes *= info->chunk[a];
    }
    extent.offset += number * bytes;
    return extent;
}

static ferry_status move_values(io_output *out, io_part part, bool writes) {
    const io_extent extent = locate(out, &part);
    ferry_shape reach = part.view.shape;
    int64_t first = extent.offset;
    for (int a = 0; a < reach.rank; a++) {
        first += part.origin[a] * extent.stride[a];
        reach.dim[a] += part.origin[a];
    }
    io_draft *draft = &out->draft;
    IO_TRY(io_hold_range(draft, writes ? F_WRLCK : F_RDLCK, first,
                         io_extent_end(&extent, reach) - first));
    return io_let_go(draft, (writes ? io_write_extent : io_read_extent)(
                                draft->descriptor, draft->name, &extent, &part));
}

static ferry_status read_values(void *out, const io_part *part) {
    return move_values(out, *part, false);
}

static ferry_status write_values(void *out, const io_part *part) {
    return move_values(out, *part, true);
}

static ferry_status access_extent(io_output *out) {
    out->access =
        (io_access){.scratch_bytes = out->info.chunk[0]
                                         ? IO_PART_BYTES
                                         : io_extent_scratch_bytes(&out->extent, out->info.dtype),
                    .read = read_values,
                    .write = write_values,
                    .state = out};
    memcpy(out->access.cell, out->info.chunk, sizeof out->access.cell);
    return FERRY_OK;
}

static ferry_status read_box(ferry_view dst, const int64_t *origin, void *user) {
    const io_output *out = user;
    return io_move_box(&out->access, out->access.read, out->info.order, &dst, origin);
}

static ferry_status write_box(ferry_view src, const int64_t *origin, void *user) {
    io_output *out = user;
    const bool is_plain = !out->info.chunk[0] && !*out->draft.folder && out->draft.team.size <= 1;
    if (is_plain &&
        io_write_mapped(&out->mapping, out->draft.descriptor, &out->extent, &src, origin))
        return FERRY_OK;
    return io_move_box(&out->access, out->access.write, out->info.order, &src, origin);
}

static void close_output(void *user) {
    io_output *out = user;
    if (out->access.close) out->access.close(out->access.state);
    io_unmap(&out->mapping);
    io_close_draft(&out->draft);
    io_close_file(out->old);
    free(out);
}

/* The values go into a draft of the file as it is now. */
static ferry_status write_again(io_output *out, bool holds_lock) {
    const ferry_array_info *info = &out->info;
    ferry_create_options options = {
        .name = info->name, .unit = info->unit, .format = out->format->name};
    memcpy(options.chunk, info->chunk, sizeof options.chunk);
    memcpy(options.spacing, info->spacing, sizeof options.spacing);
    ferry_store store = io_store_of(info);
    store.read = read_box;
    store.user = out;
    ferry_view written = ferry_wrap_store(&store);
    ferry_view again = io_create(out->full_path, info->dtype, info->shape, &options,
                                 &(io_create_extras){out->draft.name, .holds_lock = holds_lock});
    ferry_status status = ferry_copy(again, written, NULL);
    if (status == FERRY_OK) status = ferry_commit(&again);
    ferry_free(&again);
    ferry_free(&written);
    return status;
}

/* Another program, or another output of this one, may have added an array in the meantime. */
static ferry_status place_among_others(io_output *out) {
    io_draft *draft = &out->draft;
    if (!draft->target.status.st_mode && !*draft->folder && io_place_new_draft(draft))
        return FERRY_OK;
    const int lock = out->holds_lock ? -1 : io_lock_target(&draft->target);
    const ferry_status status = io_is_as_found(&draft->target)
                                    ? io_place_draft(draft)
                                    : write_again(out, out->holds_lock || lock >= 0);
    if (lock >= 0) close(lock);
    return status;
}

static ferry_status commit(void *user) {
    io_output *out = user;
    io_draft *draft = &out->draft;
    IO_TRY(io_finish_draft(draft));
    if (draft->team.rank > 0) return FERRY_OK;
    if (out->format->holds != IO_NAMED_ARRAYS || draft->target.is_stream)
        return io_place_draft(draft);
    return place_among_others(out);
}

static ferry_status choose_format(io_output *out, const char *given) {
    const char *path = out->address.path;
    out->format = given ? NULL : io_format_of_name(path, strlen(path));
    for (int i = 0; given && i < IO_FORMATS; i++)
        if (strcasecmp(given, io_formats[i].name) == 0) out->format = &io_formats[i];
    if (!out->format && given)
        return IO_REFUSE(FERRY_BAD_ARGUMENT,
                         "the format '%s' is not tiff, hdf5, zarr, npy, mat or raw", given);
    if (!out->format)
        return IO_REFUSE(FERRY_BAD_ARGUMENT,
                         "%s does not end in " WRITTEN_ENDINGS "; rename it, or give %s",
                         out->draft.name, io_options.format);
    if (out->format->plan) return FERRY_OK;
    if (out->format <= &io_formats[IO_ZARR]) return IO_LACKS(out->draft.name, out->format->library);
    return IO_REFUSE(FERRY_UNSUPPORTED,
                     "cannot write %s: Ferry only reads %s, and writes " WRITTEN_ENDINGS,
                     out->draft.name, out->format->name);
}

static ferry_status describe(io_output *out, const ferry_create_options *options) {
    ferry_array_info *info = &out->info;
    if (ferry_byte_count(info->dtype, info->shape) < 0)
        return IO_REFUSE(FERRY_BAD_ARGUMENT, "%s: %s", out->draft.name, io_cause());
    IO_TRY(io_check_size(info->dtype, info->shape, out->draft.name));
    if (options->order && options->order != FERRY_ROW_MAJOR && options->order != FERRY_COL_MAJOR)
        return IO_REFUSE(FERRY_BAD_ARGUMENT,
                         "options.order is not FERRY_ROW_MAJOR or FERRY_COL_MAJOR");
    info->order = options->order ? options->order : FERRY_ROW_MAJOR;
    bool has_chunks = false;
    for (int a = 0; a < info->shape.rank; a++) {
        if (options->chunk[a] < 0 || options->spacing[a] < 0 || !isfinite(options->spacing[a]))
            return IO_REFUSE(FERRY_BAD_ARGUMENT,
                             "the chunk or the spacing on axis %d is negative, or is not finite",
                             a);
        has_chunks |= options->chunk[a] > 0;
        io_set_spacing(info, a, options->spacing[a], options->unit ? options->unit : "");
    }
    for (int a = 0; a < info->shape.rank && has_chunks; a++)
        info->chunk[a] = io_max(
            io_min(options->chunk[a] ? options->chunk[a] : INT64_MAX, info->shape.dim[a]), 1);
    const char *name = out->address.name;
    if (!name && (io_is(out->format, IO_HDF5) || io_is(out->format, IO_MAT))) name = "data";
    out->address.name = NULL; /* it is the caller's memory */
    if (!name || IO_PRINT(info->name, "%s", name)) return FERRY_OK;
    return IO_REFUSE(FERRY_BAD_ARGUMENT, "the name '%.40s...' is too long", name);
}

static ferry_status start(io_output *out, const char *path, const ferry_create_options *options,
                          const io_create_extras *extras) {
    io_draft *draft = &out->draft;
    IO_TRY(io_check_reserved(options->reserved));
    IO_TRY(io_parse_address(&out->address, path, options->name));
    draft->name = extras->shown_name ? extras->shown_name : out->address.path;
    if (extras->team) draft->team = *extras->team;
    out->holds_lock = extras->holds_lock;
    IO_TRY(choose_format(out, options->format));
    IO_TRY(describe(out, options));
    IO_TRY(io_find_target(&draft->target, out->address.path));
    IO_PRINT(out->full_path, "%s", draft->target.path);
    const bool is_folder = io_is(out->format, IO_ZARR);
    if (!is_folder && S_ISDIR(draft->target.status.st_mode))
        return IO_FAIL("cannot write %s: it is a folder", draft->name);
    if (!is_folder) IO_TRY(io_find_old_arrays(out));
    IO_TRY(out->format->plan(out));
    if (*out->others.text && !out->keeps_old)
        return io_refuse_to_lose(out, "Ferry cannot add to it in this format");
    IO_TRY(io_open_draft(draft, is_folder));
    if (draft->team.rank == 0) IO_TRY(out->format->lay_out(out));
    if (draft->team.size > 1) draft->team.share(&out->extent, sizeof out->extent);
    return (out->format->access ? out->format->access : access_extent)(out);
}

ferry_view io_create(const char *path, ferry_dtype dtype, ferry_shape shape,
                     const ferry_create_options *options, const io_create_extras *extras) {
    io_output *out = calloc(1, sizeof *out);
    if (!out) return ferry_failed_view(IO_NO_MEMORY("an output"));
    pthread_mutex_init(&out->mapping.lock, NULL);
    out->info.dtype = dtype;
    out->info.shape = shape;
    const ferry_status status = start(out, path, options, extras);
    ferry_store store = io_store_of(&out->info);
    store.read = read_box;
    store.write = write_box;
    store.commit = commit;
    store.close = close_output;
    store.user = out;
    store.is_private = !extras->team;
    const ferry_view view = status ? ferry_failed_view(status) : ferry_wrap_store(&store);
    if (view.status != FERRY_OK)
        close_output(out);
    else if (extras->made)
        *extras->made = out;
    return view;
}

ferry_view ferry_create(const char *path, ferry_dtype dtype, ferry_shape shape,
                        const ferry_create_options *options) {
    static const ferry_create_options defaults;
    return io_create(path, dtype, shape, options ? options : &defaults, &(io_create_extras){0});
}
