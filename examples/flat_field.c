/* Flat-field correction of a CT scan in the Data Exchange format: flat_field SCAN.h5 OUT.raw. It
 * writes each projection's attenuation as float32. */
#include <ferry/ferry.h>
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

static void fail(const char *cause, const char *subject) {
    fprintf(stderr, "%s%s\n", cause, subject);
    exit(1);
}

static void check(ferry_status status) {
    if (status != FERRY_OK) fail(ferry_error(), "");
}

/* A stack of frames, on the host. */
static ferry_view read_frames(hid_t file, const char *name) {
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), space = H5Dget_space(dataset);
    if (H5Sget_simple_extent_ndims(space) != 3) fail("the file has no 3-d dataset ", name);
    hsize_t n[3];
    H5Sget_simple_extent_dims(space, n, NULL);
    const ferry_view frames =
        ferry_alloc(FERRY_F32, FERRY_SHAPE(n[0], n[1], n[2]), FERRY_ROW_MAJOR, FERRY_HOST);
    check(frames.status);
    if (H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, frames.data) < 0)
        fail("cannot read ", name);
    H5Sclose(space);
    H5Dclose(dataset);
    return frames;
}

/* One frame, on the GPU if there is one. Its first axis has length 1, so that is the one reduced.
 */
static ferry_view read_mean(hid_t file, const char *name) {
    ferry_view frames = read_frames(file, name);
    const ferry_shape shape = FERRY_SHAPE(1, frames.shape.dim[1], frames.shape.dim[2]);
    const ferry_view mean = ferry_alloc(FERRY_F32, shape, FERRY_ROW_MAJOR, FERRY_AUTO);
    check(FERRY_COMPUTE(mean, "mean(frames)", NULL, frames));
    ferry_free(&frames);
    return mean;
}

int main(int argc, char **argv) {
    if (argc != 3) fail("usage: flat_field SCAN.h5 OUT.raw", "");
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t file = H5Fopen(argv[1], H5F_ACC_RDONLY, H5P_DEFAULT);
    if (file < 0) fail("cannot open as HDF5: ", argv[1]);
    ferry_view raw = read_frames(file, "/exchange/data");
    ferry_view dark = read_mean(file, "/exchange/data_dark"),
               flat = read_mean(file, "/exchange/data_white");
    H5Fclose(file);

    check(FERRY_COMPUTE(raw, "-log((raw - dark) / (flat - dark))", NULL, raw, dark, flat));

    const size_t bytes = (size_t)ferry_byte_count(raw.dtype, raw.shape);
    FILE *out = fopen(argv[2], "wb");
    if (!out || fwrite(raw.data, 1, bytes, out) != bytes || fclose(out) != 0)
        fail("cannot write ", argv[2]);
    ferry_free(&raw);
    ferry_free(&dark);
    ferry_free(&flat);
    return 0;
}
