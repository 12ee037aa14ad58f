/* A folder or a pattern of TIFF files, each of which is one index of the first axis. */
#include <stdlib.h>
#include <string.h>

#include "slice_names.h"
#include "tiff_stack.h"

typedef struct {
    slice_names names;
    tiff_member *members; /* of the stack that is open */
    int64_t count;
} folder;

typedef struct {
    const io_source *source;
    tiff_member *member;
    ferry_array_info *info;
} slice;

static ferry_status take_series(const tiff_series *series, void *user) {
    const slice *s = user;
    if (s->member->pages)
        return IO_FAIL("%s has pages of several shapes or types, and so is no slice",
                       s->source->name);
    *s->info = series->info;
    return tiff_fill_member(s->member, series, s->source);
}

static ferry_status read_slice(const char *path, tiff_member *member, ferry_array_info *info) {
    *member = (tiff_member){.path = strdup(path), .descriptor = -1};
    if (!member->path) return IO_NO_MEMORY(path);
    io_source *source = NULL;
    IO_TRY(io_open_source(&source, path));
    tiff_contents contents = {.is_slice = true};
    ferry_status status = tiff_read_contents(&contents, source);
    if (status == FERRY_OK)
        status = tiff_list_series(&contents,
                                  &(tiff_taker){take_series, &(slice){source, member, info}, 0});
    tiff_free_contents(&contents);
    io_close_source(source);
    return status;
}

/* The first slice stands for the others. */
static ferry_status describe_stack(const slice_names *names, io_array *array) {
    tiff_member member;
    ferry_array_info own = {0}, *info = &array->info;
    const ferry_status status = read_slice(names->paths[array->where[0]], &member, &own);
    tiff_free_member(&member);
    IO_TRY(status);
    if (own.shape.rank == FERRY_MAX_RANK)
        return IO_FAIL("%s has 8 axes, which leaves none for a stack",
                       names->paths[array->where[0]]);
    *info = own;
    info->shape.rank++;
    info->shape.dim[0] = array->where[1];
    info->chunk[0] = own.chunk[0] > 0;
    info->spacing[0] = 0;
    for (int a = 0; a < own.shape.rank; a++) {
        info->shape.dim[a + 1] = own.shape.dim[a];
        info->chunk[a + 1] = own.chunk[a];
        info->spacing[a + 1] = own.spacing[a];
    }
    slices_name(info->name, sizeof info->name, names->paths[array->where[0]]);
    return FERRY_OK;
}

/* Beside numbered slices, a lone file is a stray one. */
ferry_status io_list_slices(io_file *file, const io_listing *listing) {
    folder *own = file->state;
    if (!own) {
        if (!(file->state = own = calloc(1, sizeof *own))) return IO_NO_MEMORY(file->path);
        IO_TRY(slices_find(&own->names, file->path));
    }
    const slice_names *names = &own->names;
    for (int64_t first = 0, count; first < names->count; first += count) {
        count = slices_in_stack(names, first);
        if (count == 1 && !names->is_one_stack) continue;
        io_array array = {.where = {first, count}};
        IO_TRY(describe_stack(names, &array));
        if (names->is_one_stack) *array.info.name = '\0';
        IO_TRY(listing->take(&array, listing->user));
    }
    return FERRY_OK;
}

typedef struct {
    char *const *paths;
    tiff_member *members;
    ferry_array_info first;
} survey;

static ferry_status read_like_first(int64_t index, void *scratch, void *user) {
    const survey *s = user;
    ferry_array_info info = {0};
    IO_TRY(read_slice(s->paths[index + 1], &s->members[index + 1], &info));
    const io_words own = io_shape_words(info.shape), wanted = io_shape_words(s->first.shape);
    if (strcmp(own.text, wanted.text) == 0 &&
        tiff_is_same_form(&s->members[index + 1].pages->form, &s->members->pages->form))
        return FERRY_OK;
    return IO_FAIL("%s is %s %s, unlike %s, which is %s %s", s->paths[index + 1], own.text,
                   ferry_dtype_name(info.dtype), s->paths[0], wanted.text,
                   ferry_dtype_name(s->first.dtype));
}

ferry_status io_open_slices(io_file *file, const io_array *array, io_access *access) {
    folder *own = file->state;
    const int64_t count = array->where[1];
    survey s = {own->names.paths + array->where[0],
                .members = calloc((size_t)count, sizeof *s.members)};
    if (!(own->members = s.members)) return IO_NO_MEMORY(file->path);
    own->count = count;
    if (!own->names.is_pattern && !own->names.is_one_stack)
        IO_TRY(slices_check_numbers(s.paths, count, file->path));
    IO_TRY(slices_check_points(s.paths, count));
    IO_TRY(read_slice(s.paths[0], s.members, &s.first));
    if (s.first.dtype != array->info.dtype || s.first.shape.rank + 1 != array->info.shape.rank ||
        memcmp(s.first.shape.dim, array->info.shape.dim + 1,
               (size_t)s.first.shape.rank * sizeof(int64_t)) != 0)
        return IO_CHANGED(s.paths[0]);
    IO_TRY(ferry_run_tasks(read_like_first, count - 1, 0, &s));
    return tiff_access_stack(access, &array->info, s.members, count);
}

void io_close_slices(io_file *file) {
    folder *own = file->state;
    for (int64_t i = 0; i < own->count; i++) tiff_free_member(&own->members[i]);
    free(own->members);
    slices_free(&own->names);
    free(own);
}
