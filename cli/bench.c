/* A short measurement on random data, with every result checked. */
#include <stdio.h>
#include <stdlib.h>
#ifdef HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include "commands.h"
#include "fail.h"
#include "progress.h"

enum { ROWS = 8000, COLUMNS = 8200, ROUNDS = 3 };
static const size_t bytes = sizeof(uint32_t) * ROWS * COLUMNS;

typedef void copier(ferry_view dst, ferry_view src);

static void with_ferry(ferry_view dst, ferry_view src) { require(ferry_copy(dst, src, NULL)); }

static void plainly(ferry_view dst, ferry_view src) {
    if (dst.place < FERRY_GPU(0) && src.place < FERRY_GPU(0)) {
        memcpy(dst.data, src.data, bytes);
        return;
    }
#ifdef HAS_CUDA
    cudaError_t error =
        cudaSetDevice((dst.place > src.place ? dst.place : src.place) - FERRY_GPU(0));
    if (!error) error = cudaMemcpy(dst.data, src.data, bytes, cudaMemcpyDefault);
    if (!error) error = cudaDeviceSynchronize();
    if (error) errx(EXIT_FAILED, "cudaMemcpy: %s", cudaGetErrorString(error));
#endif
}

static uint32_t noise(int64_t row, int64_t column) {
    uint64_t bits = (uint64_t)(row * COLUMNS + column + 1) * 0x9e3779b97f4a7c15U;
    return (uint32_t)(bits ^ bits >> 29);
}

static ferry_view array_in(ferry_place place) {
    return required(ferry_alloc(FERRY_U32, FERRY_SHAPE(ROWS, COLUMNS), FERRY_ROW_MAJOR, place));
}

static void check(ferry_view result, bool is_transposed) {
    static ferry_view seen;
    if (!seen.data) seen = array_in(FERRY_HOST);
    plainly(seen, result);
    const uint32_t *value = seen.data;
    for (int64_t i = 0; i < (is_transposed ? COLUMNS : ROWS); i++)
        for (int64_t j = 0; j < (is_transposed ? ROWS : COLUMNS); j++)
            if (*value++ != (is_transposed ? noise(j, i) : noise(i, j)))
                errx(EXIT_FAILED, "a copy's result is wrong");
}

/* The median rate, in GB/s. */
static double rate(copier *copy, ferry_view dst, ferry_view src, bool is_transposed) {
    if (is_transposed) dst = ferry_wrap(dst.data, dst.dtype, dst.shape, FERRY_COL_MAJOR, dst.place);
    with_ferry(dst, ferry_broadcast(ferry_select(src, "0, 0"), dst.shape));
    double sum = 0, least = 1e9, most = 0;
    for (int i = 0; i < ROUNDS; i++) {
        double start = seconds_now();
        copy(dst, src);
        double time = seconds_now() - start;
        sum += time;
        least = time < least ? time : least;
        most = time > most ? time : most;
    }
    check(dst, is_transposed);
    return 1e-9 * (double)bytes / (sum - least - most);
}

static void compare(const char *name, ferry_view dst, ferry_view src) {
    const double transposed = rate(with_ferry, dst, src, true),
                 plain = rate(plainly, dst, src, false);
    printf("%-22s %10.1f %10.1f %18.1f\n", name, plain, rate(with_ferry, dst, src, false),
           transposed);
}

void bench_command(const request *r) {
    ferry_view host = array_in(FERRY_HOST), there = array_in(FERRY_AUTO);
    for (int64_t i = 0; i < (int64_t)ROWS * COLUMNS; i++) ((uint32_t *)host.data)[i] = noise(0, i);
    char text[256];
    require(ferry_describe(there.place, text, sizeof text));
    printf("%s\n%-22s %10s %10s %18s\n", text, "GB/s, for 262 MB",
           there.place == FERRY_HOST ? "memcpy" : "cudaMemcpy", "Ferry", "Ferry, transposed");
    compare(there.place == FERRY_HOST ? "within the host" : "ordinary memory, up", there, host);
    if (there.place == FERRY_HOST) return;
    ferry_view pinned = array_in(FERRY_PINNED);
    compare("ordinary memory, down", array_in(FERRY_HOST), there);
    compare("the link: pinned, down", pinned, there);
    compare("the link: pinned, up", there, pinned);
    compare("within the GPU", array_in(there.place), there);
}
