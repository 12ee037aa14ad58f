/* Which of a file's arrays is meant. */
#include <string.h>

#include "file.h"

typedef struct {
    const io_file *file;
    const char *wanted;
    io_array *best;
    int best_score; /* 0 while there is none */
    bool is_tied;
} choice;

static size_t trim(const char **name) {
    *name += strspn(*name, "/");
    size_t length = strlen(*name);
    while (length > 0 && (*name)[length - 1] == '/') length--;
    return length;
}

bool io_is_same_name(const char *a, const char *b) {
    const size_t length = trim(&a);
    return length == trim(&b) && strncmp(a, b, length) == 0;
}

static bool is_in_group(const char *name, const char *group) {
    const size_t length = trim(&group);
    return trim(&name) > length && strncmp(name, group, length) == 0 &&
           (length == 0 || name[length] == '/');
}

/* 0 for what cannot be meant. Scalars and vectors are all alike. */
static int score_of(const choice *c, const io_array *array) {
    enum { EXACT = 1000 };
    const ferry_array_info *info = &array->info;
    if (c->wanted && io_is_same_name(info->name, c->wanted)) return EXACT;
    if (c->wanted && !is_in_group(info->name, c->wanted)) return 0;
    if (*info->kind && !array->may_be_numeric) return 0;
    int long_axes = *info->kind ? FERRY_MAX_RANK : 0;
    for (int a = 0; a < info->shape.rank; a++) long_axes += info->shape.dim[a] > 1;
    return 10 * array->precedence + (int)io_max(io_min(long_axes, c->file->format->volume_axes), 1);
}

/* Of two variables with one name, MATLAB and Octave load the later. */
static ferry_status consider(const io_array *array, void *user) {
    choice *c = user;
    const int score = score_of(c, array);
    if (score == 0 || score < c->best_score) return FERRY_OK;
    const bool is_same =
        score == c->best_score && ((array->identity && array->identity == c->best->identity) ||
                                   strcmp(array->info.name, c->best->info.name) == 0);
    if (!is_same) c->is_tied = score == c->best_score;
    c->best_score = score;
    *c->best = *array;
    return FERRY_OK;
}

/* The list is short, so volumes come first. */
typedef struct {
    io_words volumes, others;
} names;

static ferry_status add_name(const io_array *array, void *user) {
    names *all = user;
    const ferry_array_info *info = &array->info;
    const bool is_volume =
        array->may_be_numeric ||
        (info->shape.rank >= 2 &&
         io_bytes_of(FERRY_U8, info->shape) > io_max(info->shape.dim[0], info->shape.dim[1]));
    io_add_to_list(is_volume ? &all->volumes : &all->others, info->name,
                   *info->kind ? info->kind : ferry_dtype_name(info->dtype));
    return FERRY_OK;
}

static ferry_status refuse(io_file *file, const choice *c) {
    names all = {{""}, {""}};
    IO_TRY(file->format->list(file, &(io_listing){.take = add_name, .user = &all}));
    if (*all.others.text) io_add_to_list(&all.volumes, all.others.text, NULL);
    const char *list = all.volumes.text;
    if (!*list) return IO_FAIL("%s has no array", file->path);
    if (c->is_tied)
        return IO_REFUSE(FERRY_BAD_ARGUMENT,
                         "%s has several arrays, so choose one with %s or FILE:NAME: %s",
                         file->path, io_options.name, list);
    if (c->wanted)
        return IO_REFUSE(FERRY_BAD_ARGUMENT, "%s has no array '%s'; it has %s", file->path,
                         c->wanted, list);
    return IO_FAIL("%s has no dense numeric array; it has %s", file->path, list);
}

ferry_status io_choose(io_file *file, const char *name, io_array *array) {
    if (name && file->format->holds == IO_ONE_ARRAY)
        return IO_REFUSE(FERRY_BAD_ARGUMENT, "%s has one array, with no name such as '%s'",
                         file->path, name);
    choice c = {file, name, array, 0, false};
    /* What is inside a struct counts only where nothing outside does. */
    for (int is_shallow = !name; is_shallow >= 0 && c.best_score == 0; is_shallow--)
        IO_TRY(file->format->list(file, &(io_listing){name, is_shallow, consider, &c}));
    if (c.best_score == 0 || c.is_tied) return refuse(file, &c);
    const ferry_array_info *info = &array->info;
    if (!*info->kind) return io_check_size(info->dtype, info->shape, file->path);
    return IO_FAIL("%s%s%s is %s, not a dense numeric array that Ferry takes", info->name,
                   *info->name ? " in " : "", file->path, info->kind);
}
