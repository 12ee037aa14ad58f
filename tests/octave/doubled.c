/* [twice, is_on_gpu] = doubled(x), where x lies. */
#include <ferry/mex.h>

FERRY_MEX(call) {
    const ferry_view x = ferry_mex_input(call, 0, 0, 0);
    const ferry_view twice = ferry_mex_output_array(call, 0, x.dtype, x.shape, x.place);
    ferry_mex_check(FERRY_COMPUTE(twice, "2 * x", NULL, x));
    if (call->nlhs > 1) call->plhs[1] = mxCreateLogicalScalar(x.place >= FERRY_GPU(0));
    if (call->nrhs > 1) ferry_mex_in_place(call, 0, 0, 0);
}
