/* int32 volumes keep arriving in one buffer. Each is padded with zeros to (1024, 256, 128),
 * transformed and returned, while the next is on its way. */
#include <ferry/ferry.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 6, IN_FLIGHT = 3, VOXELS = 800 * 200 * 100 };

static void check(ferry_status status) {
    if (status == FERRY_OK) return;
    fprintf(stderr, "%s\n", ferry_error());
    exit(1);
}

/* The spectrum's shape sets the size of the transform, and so the padding. */
static ferry_status real_fft(ferry_view dst, ferry_view src, ferry_stream stream, void *user) {
    return ferry_fft(dst, src, &(ferry_fft_options){.kind = FERRY_FFT_REAL_FORWARD}, stream);
}

static void take_result(ferry_pipeline *pipeline, int frame) {
    ferry_view spectrum;
    check(ferry_pipeline_pop(pipeline, &spectrum));
    double mean = ((ferry_c64 *)spectrum.data)[0].re / VOXELS;
    printf("frame %d has mean %.3f\n", frame, mean);
    if (fabs(mean - frame) > 1e-3) exit(1);
}

int main(void) {
    ferry_view volume =
        ferry_alloc(FERRY_I32, FERRY_SHAPE(800, 200, 100), FERRY_ROW_MAJOR, FERRY_PINNED);
    ferry_view spectra = ferry_alloc(FERRY_C64, FERRY_SHAPE(IN_FLIGHT, 1024, 256, 128 / 2 + 1),
                                     FERRY_ROW_MAJOR, FERRY_PINNED);
    ferry_pipeline *pipeline = NULL;
    check(ferry_pipeline_create(&pipeline, real_fft, NULL, NULL));

    for (int frame = 0; frame < FRAMES + IN_FLIGHT; frame++) {
        if (frame >= IN_FLIGHT) take_result(pipeline, frame - IN_FLIGHT);
        if (frame >= FRAMES) continue;
        check(ferry_fill(volume, frame, NULL)); /* stands for the scanner */
        check(ferry_pipeline_push(pipeline, ferry_index(spectra, 0, frame % IN_FLIGHT), volume));
    }
    ferry_pipeline_free(pipeline);
    ferry_free(&spectra);
    ferry_free(&volume);
    return 0;
}
