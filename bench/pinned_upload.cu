// seconds = pinned_upload(bytes): the median time of a pinned upload, as the ceiling for Octave.
#include <algorithm>
#include <chrono>
#include <ferry/mex.h>

FERRY_MEX(call) {
    const size_t bytes = static_cast<size_t>(ferry_mex_scalar(call, 0));
    const ferry_view h = ferry_alloc(FERRY_U8, FERRY_SHAPE(bytes), FERRY_COL_MAJOR, FERRY_PINNED),
                     d = ferry_alloc(FERRY_U8, h.shape, FERRY_COL_MAJOR, FERRY_GPU(0));
    ferry_mex_check(ferry_copy(d, h, nullptr));
    double times[5];
    for (double &time : times) {
        const auto start = std::chrono::steady_clock::now();
        if (cudaMemcpy(d.data, h.data, bytes, cudaMemcpyDefault) || cudaDeviceSynchronize())
            ferry_mex_check(ferry_fail(FERRY_DEVICE_FAILED, "cudaMemcpy failed"));
        time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    std::sort(times, times + 5);
    call->plhs[0] = mxCreateDoubleScalar(times[2]);
}
