/* writer(x, in_place) adds 1 to x with a kernel, which only a ferry.Array in place may allow. */
#include <ferry/kernel.h>
#include <ferry/mex.h>

FERRY_KERNEL void add_one(ferry_view x) {
    FERRY_FOR_EACH(x, i, j) FERRY_AT(double, x, i, j) += 1;
}

FERRY_MEX(call) {
    const ferry_view x = ferry_mex_scalar(call, 1) ? ferry_mex_in_place(call, 0, FERRY_F64, 2)
                                                   : ferry_mex_input(call, 0, FERRY_F64, 2);
    ferry_mex_check(FERRY_LAUNCH(add_one, x, NULL, x));
}
