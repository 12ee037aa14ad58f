/* Any bytes, as a file of each kind, must be refused with one line or be read without a fault. The
 * first byte picks the file's name. A Zarr array has its metadata up to a null, and then a chunk.
 */
#include <ferry/io.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 12, MOST_ARRAYS = 8 };

static void check(ferry_status status) {
    if (status != FERRY_OK && (!*ferry_error() || strchr(ferry_error(), '\n'))) abort();
}

static void save(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) abort();
}

static void read_corner(const char *path, const char *name) {
    static char values[MOST_BYTES];
    ferry_view file = ferry_open(path, &(ferry_open_options){.name = name}), part = file;
    for (int a = 0; a < part.shape.rank && ferry_byte_count(part.dtype, part.shape) > MOST_BYTES;
         a++)
        if (part.shape.dim[a] > 2) part = ferry_slice(part, a, -2, FERRY_END, 1);
    check(file.status
              ? file.status
              : ferry_copy(ferry_wrap(values, part.dtype, part.shape, FERRY_ROW_MAJOR, FERRY_HOST),
                           part, NULL));
    ferry_free(&file);
}

typedef struct {
    const char *path;
    int count;
} listing;

static ferry_status read_array(const ferry_array_info *info, void *user) {
    listing *l = user;
    if (++l->count <= MOST_ARRAYS) read_corner(l->path, info->name);
    return FERRY_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {"x.mat", "x.mrc", "x.sgy", "2.zarr", "3.zarr"};
    /* HDF5 is parsed by its own library, which does not survive this. */
    if (size < 2 || memmem(data, size, "\x89HDF", 4)) return 0;
    const char *name = names[*data++ % (sizeof names / sizeof *names)];
    size--;
    if (*name == 'x') {
        save(name, data, size);
    } else {
        const size_t text = strnlen((const char *)data, size), start = text + (text < size);
        mkdir(name, 0777);
        save(*name == '2' ? "2.zarr/.zarray" : "3.zarr/zarr.json", data, text);
        save(*name == '2' ? "2.zarr/0.0" : "3.zarr/c.0.0", data + start, size - start);
    }
    check(ferry_list_arrays(name, read_array, &(listing){name, 0}));
    read_corner(name, NULL);
    return 0;
}
