/* ferry_demo [IN] smooths and rotates a volume of any format and size, or else a phantom that it
 * makes. It checks the result against the plain way, times both, and writes to the current folder.
 */
#include <err.h>
#include <ferry/io.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "job.h"

#define RESULT "turned.h5"
#define PLAIN_RESULT "turned_plainly.raw"
#define PICTURE "planes.tif"
#define TOLERANCE 1e-5

/* The plain way holds its volume in memory, so it gets only about this many elements. */
enum { SAMPLE_ELEMENTS = 1 << 27 };

static void require(ferry_status status) {
    if (status != FERRY_OK) errx(EXIT_FAILURE, "%s", ferry_error());
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int64_t count_of(ferry_view view) { return ferry_byte_count(FERRY_U8, view.shape); }

static ferry_view new_floats(ferry_shape shape) {
    const ferry_view floats = ferry_alloc(FERRY_F32, shape, FERRY_ROW_MAJOR, FERRY_HOST);
    require(floats.status);
    return floats;
}

/* An ellipsoid with a grid of rods in it, under noise. */
static const char *make_phantom(const char *path) {
    ferry_view phantom = ferry_create(path, FERRY_U16, FERRY_SHAPE(400, 512, 512), NULL);
    require(
        ferry_compute(phantom,
                      "z = index(0) - 200; y = index(1) - 256; x = index(2) - 256;"
                      "rod = (y % 64 - 32) ** 2 + (x % 64 - 32) ** 2 < 200;"
                      "seed = (z * 262147 + y * 521 + x) * 2654435761; mixed = seed ^ seed >> 15;"
                      "where((z / 190) ** 2 + (y / 160) ** 2 + (x / 230) ** 2 < 1,"
                      "      1000 + 1000 * rod, 0) + (mixed * 2246822519 >> 24 & 2047)",
                      NULL, 0, NULL, NULL));
    require(ferry_commit(&phantom));
    return path;
}

/* A view's first volume, with three axes. */
static ferry_view first_volume(ferry_view view) {
    while (view.shape.rank > 3) view = ferry_index(view, 0, 0);
    return view.shape.rank == 2 ? ferry_select(view, "None") : view;
}

static int show_progress(double done, void *shown) {
    enum { MARKS = 40 };
    for (int *marks = shown; *marks < (int)(done * MARKS); ++*marks) putchar('#');
    fflush(stdout);
    return 0;
}

/* The time omits the commit, which waits for the disk if it replaces an old result. */
static double time_ferry(ferry_view scan) {
    int marks = 0;
    printf("Progress:   ");
    ferry_set_progress(show_progress, &marks);
    const double start = seconds();
    ferry_view out = ferry_create(RESULT, FERRY_F32, scan.shape, NULL);
    require(smooth_and_rotate(out, scan));
    const double elapsed = seconds() - start;
    require(ferry_commit(&out));
    ferry_set_progress(NULL, NULL);
    puts(" 100%");
    return elapsed;
}

/* From file to file too. Ferry reads for it, so that any format will do, and it writes raw floats.
 * It leaves them in `floats`. */
static double time_plain(ferry_view floats, ferry_view sample, int on_gpu) {
    const int64_t *n = sample.shape.dim;
    const double start = seconds();
    require(ferry_copy(floats, sample, NULL));
    const char *fault =
        smooth_and_rotate_plainly(floats.data, (int)n[0], (int)n[1], (int)n[2], on_gpu);
    if (fault) errx(EXIT_FAILURE, "the plain way failed: %s", fault);
    const size_t count = (size_t)count_of(floats);
    FILE *out = fopen(PLAIN_RESULT, "wb");
    if (!out || fwrite(floats.data, sizeof(float), count, out) != count || fclose(out) != 0)
        err(EXIT_FAILURE, "cannot write %s", PLAIN_RESULT);
    const double elapsed = seconds() - start;
    remove(PLAIN_RESULT);
    return elapsed;
}

/* The largest difference over the largest value, wherever `expected` is finite. */
static double relative_error(ferry_view found, ferry_view expected) {
    ferry_view copy = new_floats(expected.shape);
    require(ferry_copy(copy, found, NULL));
    const float *a = copy.data, *b = expected.data;
    double error = 0, peak = 0;
    for (int64_t i = 0, count = count_of(expected); i < count; i++) {
        if (!isfinite(b[i])) continue;
        error = isfinite(a[i]) ? fmax(error, fabsf(a[i] - b[i])) : INFINITY;
        peak = fmax(peak, fabsf(b[i]));
    }
    ferry_free(&copy);
    return error == 0 ? 0 : error / peak;
}

/* The middle planes, side by side. */
static void write_picture(ferry_view before, ferry_view after) {
    const int64_t *n = before.shape.dim;
    ferry_view picture = ferry_create(PICTURE, FERRY_F32, FERRY_SHAPE(n[1], 2 * n[2]), NULL);
    require(
        ferry_copy(ferry_slice(picture, 1, 0, n[2], 1), ferry_index(before, 0, n[0] / 2), NULL));
    require(ferry_copy(ferry_slice(picture, 1, n[2], FERRY_END, 1), ferry_index(after, 0, n[0] / 2),
                       NULL));
    require(ferry_commit(&picture));
}

static void print_job(const char *path, ferry_view scan) {
    char place[256];
    require(ferry_describe(FERRY_AUTO, place, sizeof place));
    printf("Input:      %s, %s", path, ferry_dtype_name(scan.dtype));
    for (int a = 0; a < scan.shape.rank; a++)
        printf("%s%" PRId64, a ? " x " : ", ", scan.shape.dim[a]);
    printf("\nJob:        a Gaussian of sigma %d, then a rotation by %d degrees, to %s\n", SIGMA,
           DEGREES, RESULT);
    printf("Place:      %s\n", place);
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : make_phantom("phantom.npy");
    ferry_view scan = ferry_open(path, NULL);
    require(scan.status);
    if (scan.shape.rank < 2 || count_of(scan) == 0 || scan.dtype >= FERRY_C64)
        errx(EXIT_FAILURE, "%s is not a real array with two axes or more, or is empty", path);
    print_job(path, scan);

    const ferry_view volume = first_volume(scan);
    const int64_t depth = volume.shape.dim[0], area = count_of(volume) / depth;
    const int64_t wanted = SAMPLE_ELEMENTS / area + RADIUS + 1,
                  planes = wanted < depth ? wanted : depth;
    const ferry_view sample = ferry_slice(volume, 0, 0, planes, 1);
    ferry_view plain = new_floats(sample.shape);
    ferry_place place = FERRY_AUTO;
    require(ferry_resolve_place(&place));
    /* This starts the GPU and builds the kernels, before either is timed. */
    if (place != FERRY_HOST) require(smooth_and_rotate(plain, sample));

    const double ferry_seconds = time_ferry(scan);
    const double share = (double)count_of(sample) / (double)count_of(scan);
    const double plain_seconds = time_plain(plain, sample, place != FERRY_HOST) / share;
    printf("Ferry:      %.3f s from file to file, %.0f million voxels a second\n", ferry_seconds,
           (double)count_of(scan) / ferry_seconds / 1e6);
    printf("%s %.3f s%s, which is %.1f times as long\n",
           place == FERRY_HOST ? "Plain C:   " : "Plain CUDA:", plain_seconds,
           share < 1 ? " at its rate on the first planes" : "", plain_seconds / ferry_seconds);

    /* The last planes of a sample lack their neighbours. */
    const int64_t sound = planes < depth ? planes - RADIUS : planes;
    ferry_view result = ferry_open(RESULT, NULL);
    require(result.status);
    const double error = relative_error(ferry_slice(first_volume(result), 0, 0, sound, 1),
                                        ferry_slice(plain, 0, 0, sound, 1));
    printf("Check:      they differ by %.1e of the peak\n", error);
    if (!(error < TOLERANCE)) errx(EXIT_FAILURE, "the results differ");
    write_picture(volume, first_volume(result));
    ferry_free(&result);
    ferry_free(&plain);
    ferry_free(&scan);
    return 0;
}
