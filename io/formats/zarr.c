/* The arrays of a Zarr hierarchy. Of an OME-Zarr image, the first level comes before the others. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "file.h"
#include "zarr.h"

/* Symbolic links may lead in circles. */
enum { MOST_DEPTH = 12, MOST_NODES = 1 << 20 };

/* An image comes before its labels. */
enum { LABELS = 1, IMAGE = 2 };

typedef struct {
    const io_file *file;
    const io_listing *listing;
    int folder;
    int64_t nodes;
} walk;

/* The nearest group above a node that describes an image. */
typedef struct {
    const json_t *multiscale;
    size_t path_length;
} image;

static const json_t *multiscale_of(const zarr_node *node) {
    const json_t *ome = json_object_get(node->attributes, "ome");
    return json_array_get(json_object_get(ome ? ome : node->attributes, "multiscales"), 0);
}

static double scale_of(const json_t *holder, size_t axis, double usual) {
    const json_t *steps = json_object_get(holder, "coordinateTransformations");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *scale =
            json_array_get(json_object_get(json_array_get(steps, i), "scale"), axis);
        if (scale) return json_number_value(scale);
    }
    return usual;
}

/* A level's path is only ever compared with what the folder holds. */
static void describe_level(io_array *array, const char *path, const image *above) {
    const json_t *levels = json_object_get(above->multiscale, "datasets");
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const json_t *level = json_array_get(levels, i);
        if (!io_is_same_name(json_text_of(level, "path", "/"), path + above->path_length)) continue;
        if (i == 0) array->precedence = strstr(array->info.name, "/labels/") ? LABELS : IMAGE;
        for (int a = array->info.shape.rank - 1; a >= 0; a--) {
            const json_t *axis =
                json_array_get(json_object_get(above->multiscale, "axes"), (size_t)a);
            if (strcmp(json_text_of(axis, "type", ""), "space") == 0)
                io_set_spacing(&array->info, a,
                               scale_of(level, (size_t)a, 0) *
                                   scale_of(above->multiscale, (size_t)a, 1),
                               json_text_of(axis, "unit", ""));
        }
    }
}

static ferry_status list_array(const walk *w, const zarr_node *node, const char *path,
                               const image *above) {
    io_array array = {0};
    zarr_layout layout;
    IO_PRINT(array.info.name, "%s%s", *path ? "/" : "", path);
    zarr_parse(node, &array, &layout);
    json_read_spacing(node->attributes, &array.info);
    describe_level(&array, path, above);
    return w->listing->take(&array, w->listing->user);
}

static bool leads_to_wanted(const walk *w, const char *path) {
    const char *wanted = w->listing->wanted ? w->listing->wanted : "";
    wanted += strspn(wanted, "/");
    return strncmp(path, wanted, (size_t)io_min((int64_t)strlen(path), (int64_t)strlen(wanted))) ==
           0;
}

static int may_be_folder(const struct dirent *entry) {
    return *entry->d_name != '.' && entry->d_type != DT_REG;
}

static ferry_status list_node(walk *w, const char *path, image above, int depth);

static ferry_status list_children(walk *w, const char *path, const image *above, int depth) {
    struct dirent **entries = NULL;
    const int count =
        scandirat(w->folder, *path ? path : ".", &entries, may_be_folder, versionsort);
    if (count < 0) return IO_SYSTEM_FAIL("cannot list %s/%s", w->file->path, path);
    ferry_status status = FERRY_OK;
    for (int i = 0; i < count; free(entries[i++])) {
        char child[sizeof(io_array){0}.info.name - 1];
        if (status == FERRY_OK &&
            IO_PRINT(child, "%s%s%s", path, *path ? "/" : "", entries[i]->d_name) &&
            leads_to_wanted(w, child))
            status = list_node(w, child, *above, depth + 1);
    }
    free(entries);
    return status;
}

static ferry_status list_node(walk *w, const char *path, image above, int depth) {
    if (++w->nodes > MOST_NODES || depth > MOST_DEPTH)
        return IO_FAIL("%s has more than 2^20 groups and arrays, or %d levels of them",
                       w->file->path, MOST_DEPTH);
    zarr_node node;
    ferry_status status = zarr_read_node(&node, w->folder, path, w->file->path);
    if (multiscale_of(&node) && !node.is_array) above = (image){multiscale_of(&node), strlen(path)};
    /* Some writers give the root no metadata. */
    if (status == FERRY_OK && (node.metadata || depth == 0))
        status = node.is_array ? list_array(w, &node, path, &above)
                               : list_children(w, path, &above, depth);
    zarr_free_node(&node);
    return status;
}

ferry_status io_list_zarr(io_file *file, const io_listing *listing) {
    walk w = {file, listing, open(file->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), 0};
    if (w.folder < 0) return IO_SYSTEM_FAIL("cannot open %s", file->path);
    const ferry_status status = list_node(&w, "", (image){NULL, 0}, 0);
    close(w.folder);
    return status;
}

ferry_status io_open_zarr(io_file *file, const io_array *array, io_access *access) {
    char path[PATH_MAX];
    IO_PRINT(path, "%s%s", file->path, array->info.name);
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return IO_SYSTEM_FAIL("cannot open %s", path);
    zarr_node node;
    zarr_layout layout;
    io_array now = {0};
    ferry_status status = zarr_read_node(&node, folder, "", path);
    if (status == FERRY_OK) zarr_parse(&node, &now, &layout);
    zarr_free_node(&node);
    if (status == FERRY_OK &&
        (now.info.dtype != array->info.dtype || now.info.shape.rank != array->info.shape.rank))
        status = IO_CHANGED(path);
    if (status != FERRY_OK) {
        close(folder);
        return status;
    }
    layout.chunking.name = file->path;
    return zarr_access(access, folder, &layout, &array->info, false);
}
