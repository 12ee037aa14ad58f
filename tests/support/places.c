/* Where a test runs. */
#include <stdlib.h>

#include "device.h"
#include "suite.h"

ferry_place host_site = FERRY_HOST, gpu_site = FERRY_GPU(0);

ferry_place site(void **state) {
    ferry_place place = *(ferry_place *)*state;
    restart_random();
    if (place == FERRY_HOST || ferry_gpu_count() > 0) return place;
    const char *device = getenv("FERRY_DEVICE");
    if (device && strncmp(device, "cuda", 4) == 0) fail_msg("%s", ferry_error());
    skip();
    return place;
}

static ferry_place random_gpu(void) { return FERRY_GPU(ferry_gpu_count() > 1 && one_in(4)); }

ferry_place random_place(ferry_place main_place) {
    if (main_place == FERRY_HOST) return FERRY_HOST;
    return one_in(2) ? random_gpu() : one_in(2) ? FERRY_PINNED : FERRY_HOST;
}

ferry_stream random_stream(ferry_place main_place) {
    static ferry_stream streams[2];
    if (main_place == FERRY_HOST || one_in(2)) return NULL;
    ferry_place place = random_gpu();
    ferry_stream *stream = &streams[place - FERRY_GPU(0)];
    if (!*stream) *stream = device_open_stream(place);
    return *stream;
}

void finish_stream(ferry_stream stream) {
    if (stream) assert_ok(ferry_wait(stream));
}
