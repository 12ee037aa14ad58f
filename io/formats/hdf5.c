/* The datasets of an HDF5 or NeXus file. */
#include <string.h>

#include "hdf5_library.h"

/* NeXus names the dataset to show in each group of data, and which group comes first. */
enum { SIGNAL = 1, DEFAULT_SIGNAL = 2, MOST_DEFAULTS = 8 };

typedef struct {
    const io_listing *listing;
    const char *group;
    int64_t default_signal;
    ferry_status status;
} walk;

static int64_t signal_of(hid_t group) {
    const io_words name = hdf5_text(group, "signal");
    HDF5_ID signal = *name.text ? hdf5_open_object(group, name.text, NULL) : -1;
    return signal < 0 ? 0 : hdf5_number_of(signal);
}

static int64_t find_default_signal(hid_t group, int depth) {
    const io_words name = hdf5_text(group, "default");
    HDF5_ID next =
        *name.text && depth < MOST_DEFAULTS ? hdf5_open_object(group, name.text, NULL) : -1;
    return next < 0 ? signal_of(group) : find_default_signal(next, depth + 1);
}

static int precedence_of(const walk *w, hid_t dataset, const io_array *array) {
    if (array->info.shape.rank < 2) return 0;
    if (array->identity == w->default_signal) return DEFAULT_SIGNAL;
    const char *name = array->info.name;
    char path[sizeof array->info.name];
    IO_PRINT(path, "%.*s", (int)(strrchr(name, '/') + 1 - name), name);
    HDF5_ID group = hdf5_open_object(dataset, path, NULL);
    double number = 0;
    hdf5_numbers(dataset, "signal", &number, 1);
    const bool is_marked = number == 1 || strcmp(hdf5_text(dataset, "signal").text, "1") == 0;
    return is_marked || (group >= 0 && signal_of(group) == array->identity) ? SIGNAL : 0;
}

/* The second is that of Fiji and ilastik, for the last axes. */
static void read_spacing(hid_t dataset, ferry_array_info *info) {
    double spacing[FERRY_MAX_RANK];
    io_words unit = hdf5_text(dataset, "spacing_unit");
    int count = hdf5_numbers(dataset, "spacing", spacing, FERRY_MAX_RANK);
    if (count != info->shape.rank) {
        count = hdf5_numbers(dataset, "element_size_um", spacing, FERRY_MAX_RANK);
        unit = (io_words){"um"};
    }
    for (int i = 0; i < count; i++) {
        const double own =
            spacing[i] == (float)spacing[i] ? io_widen((float)spacing[i]) : spacing[i];
        io_set_spacing(info, info->shape.rank - count + i, own, unit.text);
    }
}

/* A group is left to the caller. */
static ferry_status list_object(const walk *w, hid_t object, const char *path,
                                const io_words *outside) {
    io_array array = {0};
    IO_PRINT(array.info.name, "%s%s%s", w->group, *path && w->group[1] ? "/" : "", path);
    if (object < 0) {
        array.may_be_numeric = true;
        io_set_kind(&array,
                    *outside->text ? "a link to another file, %s"
                                   : "damaged, or too new for this HDF5 library%s",
                    outside->text);
    } else if (H5Iget_type(object) == H5I_DATASET) {
        hdf5_describe(object, &array);
        if (!*array.info.kind) read_spacing(object, &array.info);
        array.precedence = precedence_of(w, object, &array);
    } else {
        return FERRY_OK;
    }
    return w->listing->take(&array, w->listing->user);
}

static herr_t list_link(hid_t group, const char *path, const H5L_info_t *link, void *user) {
    walk *w = user;
    io_words outside = {""};
    HDF5_ID object = hdf5_open_object(group, path, &outside);
    const bool dangles = object < 0 && !*outside.text && link->type == H5L_TYPE_SOFT;
    if (!dangles) w->status = list_object(w, object, path, &outside);
    return w->status != FERRY_OK;
}

static herr_t find_octaves_mark(hid_t root, const char *name, const H5L_info_t *link, void *user) {
    HDF5_ID object = hdf5_open_object(root, name, NULL);
    return object >= 0 && H5Aexists(object, "OCTAVE_NEW_FORMAT") > 0 ? 1 : 2;
}

ferry_status io_list_hdf5(io_file *file, const io_listing *listing) {
    HDF5_CALLS;
    hid_t opened = -1;
    IO_TRY(hdf5_open(file, &opened));
    HDF5_ID root = hdf5_open_object(opened, "/", NULL);
    /* Its datasets have their axes reversed, and text and ranges look like numbers. */
    if (H5Literate(root, H5_INDEX_NAME, H5_ITER_INC, NULL, find_octaves_mark, NULL) == 1)
        return IO_FAIL("%s was saved by Octave with -hdf5; save it with -v7 or -binary",
                       file->path);
    char path[sizeof(io_array){0}.info.name];
    const char *wanted = listing->wanted ? listing->wanted : "";
    IO_PRINT(path, "/%s", wanted + strspn(wanted, "/"));
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';) path[--end] = '\0';
    walk w = {listing, path, find_default_signal(root, 0), FERRY_OK};
    io_words outside = {""};
    HDF5_ID start = hdf5_open_object(opened, path, &outside);
    if (start < 0 && !*outside.text && path[1]) return FERRY_OK;
    if (start < 0 || H5Iget_type(start) != H5I_GROUP) return list_object(&w, start, "", &outside);
    if (H5Lvisit(start, H5_INDEX_NAME, H5_ITER_INC, list_link, &w) < 0 && w.status == FERRY_OK)
        return IO_FAIL("%s is damaged: %s", file->path, hdf5_cause().text);
    return w.status;
}
