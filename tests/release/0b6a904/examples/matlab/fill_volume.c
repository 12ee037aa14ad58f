/* Fills a pitched 9x5x6 array with 7 on the GPU, and returns it.
 *
 *     ferry.mex('fill_volume.c'); v = fill_volume() */
#include <ferry/mex.h>

FERRY_MEX(call) {
    ferry_view d =
        ferry_alloc(FERRY_F64, FERRY_SHAPE(9, 5, 6), FERRY_COL_MAJOR | FERRY_PITCHED, FERRY_AUTO);
    ferry_mex_check(ferry_fill(d, 7, NULL));
    ferry_mex_check(ferry_copy(ferry_mex_output(call, 0, FERRY_F64, d.shape), d, NULL));
}
