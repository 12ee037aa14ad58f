#include "backend/cuda/launchers.h"

namespace {

constexpr int threads = 256, per_thread = 4;

template <class Real>
__global__ void ferry_scale(Real *data, int64_t count, Real factor) {
    int64_t first = int64_t{blockIdx.x} * (threads * per_thread) + threadIdx.x;
    Real held[per_thread] = {};
    for (int k = 0; k < per_thread; k++)
        if (first + k * threads < count) held[k] = data[first + k * threads];
    for (int k = 0; k < per_thread; k++)
        if (first + k * threads < count) data[first + k * threads] = held[k] * factor;
}

} // namespace

int fy_launch_scale(void *data, ferry_dtype real_type, int64_t count, double factor,
                    ferry_stream stream) {
    auto blocks = static_cast<unsigned>(fy_ceil_div(count, threads * per_thread));
    if (real_type == FERRY_F64)
        ferry_scale<<<blocks, threads, 0, stream>>>(static_cast<double *>(data), count, factor);
    else
        ferry_scale<<<blocks, threads, 0, stream>>>(static_cast<float *>(data), count,
                                                    static_cast<float>(factor));
    return cudaGetLastError();
}

void fy_load_scale() {
    cudaFuncAttributes unused;
    cudaFuncGetAttributes(&unused, ferry_scale<float>);
    cudaFuncGetAttributes(&unused, ferry_scale<double>);
}
