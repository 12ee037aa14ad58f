/* A kernel reads a velocity table vel[line][trace][depth] through a 3-D texture, with its indices
 * in that same order, and sums the travel time along slanted rays.
 * Any C compiler builds it for the CPU, and `nvcc -x cu` for the GPU as well. */
#include <ferry/kernel.h>
#include <stdio.h>
#include <stdlib.h>

enum { LINES = 20, TRACES = 90, DEPTHS = 150, RAYS = 5, METRES_PER_SAMPLE = 20 };

/* Ray r starts at trace 10 r, between two lines, and drifts a quarter of a trace each sample. */
FERRY_KERNEL void travel_times(ferry_view seconds, ferry_texture velocity) {
    FERRY_FOR_EACH(seconds, ray) {
        float sum = 0;
        for (int depth = 0; depth < DEPTHS; depth++)
            sum += (float)METRES_PER_SAMPLE /
                   ferry_tex3(velocity, 7.5, 10.0 * (double)ray + depth / 4.0, depth);
        FERRY_AT(float, seconds, ray) = sum * hypotf(1, 0.25F);
    }
}

static void check(ferry_status status) {
    if (status == FERRY_OK) return;
    fprintf(stderr, "%s\n", ferry_error());
    exit(1);
}

int main(void) {
    static float vel[LINES][TRACES][DEPTHS];
    for (int line = 0; line < LINES; line++)
        for (int trace = 0; trace < TRACES; trace++)
            for (int depth = 0; depth < DEPTHS; depth++)
                vel[line][trace][depth] = (float)(1500 + 8 * line + 3 * trace + 20 * depth);
    ferry_view table =
        ferry_wrap(vel, FERRY_F32, FERRY_SHAPE(LINES, TRACES, DEPTHS), FERRY_ROW_MAJOR, FERRY_HOST);

    ferry_texture_options options = {FERRY_LINEAR, FERRY_EDGE, 0, FERRY_AUTO, {0}};
#ifndef __CUDACC__
    options.place = FERRY_HOST;
#endif
    ferry_texture velocity;
    check(ferry_texture_create(&velocity, table, &options));
    ferry_view times = ferry_alloc(FERRY_F32, FERRY_SHAPE(RAYS), FERRY_ROW_MAJOR, velocity.place);
    check(FERRY_LAUNCH(travel_times, times, NULL, times, velocity));

    float seconds[RAYS];
    check(ferry_copy(ferry_wrap(seconds, FERRY_F32, times.shape, FERRY_ROW_MAJOR, FERRY_HOST),
                     times, NULL));
    printf("on the %s\n", times.place == FERRY_HOST ? "CPU" : "GPU");
    for (int ray = 0; ray < RAYS; ray++) printf("ray %d takes %.5f s\n", ray, seconds[ray]);
    ferry_free(&times);
    ferry_texture_free(&velocity);
    return 0;
}
