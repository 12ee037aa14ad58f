/* One TIFF file. Its series are named by their numbers, unless there is only one. */
#include <stdlib.h>
#include <string.h>

#include "tiff_stack.h"

typedef struct {
    tiff_contents contents;
    int64_t series;
    tiff_member member; /* of the series that is open */
} tiff_file;

typedef struct {
    io_file *file;
    const io_listing *listing;
    int64_t number, wanted;
} walk;

static ferry_status count_series(const tiff_series *series, void *user) { return FERRY_OK; }

static ferry_status list_series(const tiff_series *series, void *user) {
    walk *w = user;
    io_array array = {series->info, .where = {w->number++}};
    if (((tiff_file *)w->file->state)->series == 1 && !w->listing->wanted) *array.info.name = '\0';
    return w->listing->take(&array, w->listing->user);
}

ferry_status io_list_tiff(io_file *file, const io_listing *listing) {
    tiff_file *own = file->state;
    if (!own) {
        if (!(file->state = own = calloc(1, sizeof *own))) return IO_NO_MEMORY(file->path);
        tiff_taker counter = {count_series, NULL, 0};
        IO_TRY(tiff_read_contents(&own->contents, file->source));
        IO_TRY(tiff_list_series(&own->contents, &counter));
        own->series = counter.taken;
    }
    return tiff_list_series(&own->contents,
                            &(tiff_taker){list_series, &(walk){file, listing, 0, 0}, 0});
}

static ferry_status keep_series(const tiff_series *series, void *user) {
    walk *w = user;
    if (w->number++ != w->wanted) return FERRY_OK;
    return tiff_fill_member(&((tiff_file *)w->file->state)->member, series, w->file->source);
}

ferry_status io_open_tiff(io_file *file, const io_array *array, io_access *access) {
    tiff_file *own = file->state;
    own->member.descriptor = file->source->descriptor;
    if (!(own->member.path = strdup(file->path))) return IO_NO_MEMORY(file->path);
    IO_TRY(tiff_list_series(
        &own->contents, &(tiff_taker){keep_series, &(walk){file, NULL, 0, array->where[0]}, 0}));
    if (!own->member.pages) return IO_CHANGED(file->path);
    return tiff_access_stack(access, &array->info, &own->member, 1);
}

void io_close_tiff(io_file *file) {
    tiff_file *own = file->state;
    tiff_free_member(&own->member);
    tiff_free_contents(&own->contents);
    free(own);
}
