#include <cstdio>
#include <cstdlib>

#include "plain.hpp"

void cuda(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
    exit(1);
}

namespace {

void cufft(cufftResult result) { cuda(result == CUFFT_SUCCESS ? cudaSuccess : cudaErrorUnknown); }

size_t length_from_end(const ferry_view &view, int from_end) {
    return view.shape.rank > from_end ? view.shape.dim[view.shape.rank - 1 - from_end] : 1;
}

cudaPitchedPtr pitched(const ferry_view &view) {
    size_t width = length_from_end(view, 0) * ferry_dtype_size(view.dtype);
    int rank = view.shape.rank;
    size_t pitch = rank > 1 ? view.stride[rank - 2] : width;
    return {view.data, pitch, width,
            rank > 2 ? view.stride[rank - 3] / pitch : length_from_end(view, 1)};
}

template <class T>
__global__ void to_float(float *out, const T *in, int64_t count) {
    int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count) out[i] = static_cast<float>(in[i]);
}

} // namespace

void plain_copy_3d(const ferry_view &dst, const ferry_view &src) {
    cudaMemcpy3DParms box = {};
    box.dstPtr = pitched(dst);
    box.srcPtr = pitched(src);
    box.extent = {box.srcPtr.xsize, length_from_end(src, 1), length_from_end(src, 2)};
    box.kind = cudaMemcpyDefault;
    cuda(cudaMemcpy3D(&box));
}

PlainRealFft::PlainRealFft(ferry_dtype input, ferry_shape size, int axes)
    : padded(ferry_alloc(input, size, FERRY_ROW_MAJOR, FERRY_AUTO)) {
    cuda(padded.status == FERRY_OK ? cudaSuccess : cudaErrorMemoryAllocation);
    int n[3] = {}, batch = 1, first = size.rank - axes;
    for (int a = 0; a < size.rank; a++) {
        elements *= size.dim[a];
        if (a < first)
            batch *= static_cast<int>(size.dim[a]);
        else
            n[a - first] = static_cast<int>(size.dim[a]);
    }
    spectrum_bytes = elements / n[axes - 1] * (n[axes - 1] / 2 + 1) * sizeof *spectrum;
    real = static_cast<float *>(padded.data);
    if (input != FERRY_F32) cuda(cudaMalloc(&real, elements * sizeof *real));
    cuda(cudaMalloc(&spectrum, spectrum_bytes));
    cufft(cufftPlanMany(&plan, axes, n, nullptr, 1, 0, nullptr, 1, 0, CUFFT_R2C, batch));
}

PlainRealFft::~PlainRealFft() {
    cufftDestroy(plan);
    cudaFree(spectrum);
    if (real != padded.data) cudaFree(real);
    ferry_free(&padded);
}

void PlainRealFft::transform(cudaStream_t stream) {
    cufft(cufftSetStream(plan, stream));
    cufft(cufftExecR2C(plan, real, spectrum));
}

void PlainRealFft::run(const ferry_view &dst, const ferry_view &src) {
    size_t bytes = elements * ferry_dtype_size(padded.dtype);
    if (src.stride[0] * src.shape.dim[0] == static_cast<int64_t>(bytes)) {
        cuda(cudaMemcpy(padded.data, src.data, bytes, cudaMemcpyDefault));
    } else {
        cuda(cudaMemset(padded.data, 0, bytes));
        plain_copy_3d(padded, src);
    }
    auto blocks = static_cast<unsigned>((elements + 255) / 256);
    if (padded.dtype == FERRY_I32)
        to_float<<<blocks, 256>>>(real, static_cast<int32_t *>(padded.data), elements);
    if (padded.dtype == FERRY_I16)
        to_float<<<blocks, 256>>>(real, static_cast<int16_t *>(padded.data), elements);
    transform(nullptr);
    cuda(cudaMemcpy(dst.data, spectrum, spectrum_bytes, cudaMemcpyDefault));
}
