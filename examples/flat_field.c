/* Flat-field correction of a CT scan in the Data Exchange format: flat_field SCAN.h5 OUT. It writes
 * each projection's attenuation as float32. The scan may be larger than memory. */
#include <err.h>
#include <ferry/io.h>

static void check(ferry_status status) {
    if (status != FERRY_OK) errx(1, "%s", ferry_error());
}

static ferry_view open_frames(const char *path, const char *name) {
    const ferry_view frames = ferry_open(path, &(ferry_open_options){.name = name});
    check(frames.status);
    return frames;
}

/* The mean's first axis has length 1, so that is the one reduced. It lies on the GPU if there is
 * one, and so the correction runs there too. */
static ferry_view mean_frame(const char *path, const char *name) {
    ferry_view frames = open_frames(path, name);
    ferry_shape shape = frames.shape;
    shape.dim[0] = 1;
    const ferry_view mean = ferry_alloc(FERRY_F32, shape, FERRY_ROW_MAJOR, FERRY_AUTO);
    check(FERRY_COMPUTE(mean, "mean(frames)", NULL, frames));
    ferry_free(&frames);
    return mean;
}

int main(int argc, char **argv) {
    if (argc != 3) errx(2, "usage: flat_field SCAN.h5 OUT");
    ferry_view raw = open_frames(argv[1], "/exchange/data");
    ferry_view dark = mean_frame(argv[1], "/exchange/data_dark");
    ferry_view flat = mean_frame(argv[1], "/exchange/data_white");
    ferry_view out = ferry_create(argv[2], FERRY_F32, raw.shape, NULL);
    check(FERRY_COMPUTE(out, "-log((raw - dark) / (flat - dark))", NULL, raw, dark, flat));
    check(ferry_commit(&out));
    ferry_free(&raw);
    ferry_free(&dark);
    ferry_free(&flat);
    return 0;
}
