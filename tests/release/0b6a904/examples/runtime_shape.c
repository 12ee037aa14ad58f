/* A kernel fills an array whose sizes are read at run time: runtime_shape 4 3 5.
 * Any C compiler builds it for the CPU, and `nvcc -x cu` for the GPU as well. */
#include <ferry/kernel.h>
#include <stdio.h>
#include <stdlib.h>

FERRY_KERNEL void ramp(ferry_view a) {
    FERRY_FOR_EACH(a, i, j, k) FERRY_AT(int32_t, a, i, j, k) = (int32_t)(i - j + k);
}

static void check(ferry_status status) {
    if (status == FERRY_OK) return;
    fprintf(stderr, "%s\n", ferry_error());
    exit(1);
}

int main(int argc, char **argv) {
    ferry_shape shape = FERRY_SHAPE(4, 3, 5);
    for (int a = 0; a < 3 && a + 1 < argc; a++) shape.dim[a] = strtol(argv[a + 1], NULL, 10);
#ifdef __CUDACC__
    const ferry_place place = FERRY_AUTO;
#else
    const ferry_place place = FERRY_HOST;
#endif
    ferry_view d = ferry_alloc(FERRY_I32, shape, FERRY_ROW_MAJOR | FERRY_PITCHED, place);
    ferry_view h = ferry_alloc(FERRY_I32, shape, FERRY_ROW_MAJOR, FERRY_HOST);
    check(FERRY_LAUNCH(ramp, d, NULL, d));
    check(ferry_copy(h, d, NULL));

    printf("on the %s\n", d.place == FERRY_HOST ? "CPU" : "GPU");
    for (int64_t i = 0; i < shape.dim[0]; i++)
        for (int64_t j = 0; j < shape.dim[1]; j++)
            for (int64_t k = 0; k < shape.dim[2]; k++)
                printf("%d%c", FERRY_AT(int32_t, h, i, j, k), k + 1 < shape.dim[2] ? ' ' : '\n');
    ferry_free(&d);
    ferry_free(&h);
    return 0;
}
