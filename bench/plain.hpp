// The same jobs with plain CUDA calls, as a careful user would write them.
#pragma once

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <ferry/ferry.h>

// Exits on an error.
void cuda(cudaError_t error);

// One cudaMemcpy3D of src, which has rank 3 or less, into the corner of dst. Both are row-major.
void plain_copy_3d(const ferry_view &dst, const ferry_view &src);

// Exits unless two float arrays of rank 3 on the GPU hold the same values.
void check_equal(const ferry_view &a, const ferry_view &b);

// Upload, pad, convert, transform the last `axes` axes, and download: one after another.
class PlainRealFft {
  public:
    // The input is int16, int32 or float32.
    PlainRealFft(ferry_dtype input, ferry_shape size, int axes);
    PlainRealFft(const PlainRealFft &) = delete;
    ~PlainRealFft();

    void run(const ferry_view &dst, const ferry_view &src);

    // Only the transform, of what the last run left padded on the GPU.
    void transform(cudaStream_t stream);

  private:
    ferry_view padded;
    int64_t elements = 1;
    size_t spectrum_bytes = 0;
    float *real = nullptr;
    cufftComplex *spectrum = nullptr;
    cufftHandle plan = 0;
};
