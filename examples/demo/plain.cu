// The job as it is usually written: a loop, or a kernel with cudaMemcpy before and after it.
// Without nvcc this file is C++, and has only the loops.
#include <algorithm>
#include <cmath>
#include <memory>

#include "job.h"

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

namespace {

struct Blur {
    const float *in;
    int axis, length;
    int64_t stride;
    float weights[2 * RADIUS + 1];

    ANYWHERE float operator()(int64_t i, int z, int y, int x) const {
        const int at = axis == 0 ? z : axis == 1 ? y : x;
        float sum = 0;
        for (int k = -RADIUS; k <= RADIUS; k++) {
            const int from = at + k < 0 ? 0 : at + k >= length ? length - 1 : at + k;
            sum += weights[k + RADIUS] * in[i + (from - at) * stride];
        }
        return sum;
    }
};

struct Rotation {
    const float *in;
    int rows, columns;
    double cosine, sine;

    ANYWHERE float value(int z, int y, int x) const {
        const bool is_inside = y >= 0 && y < rows && x >= 0 && x < columns;
        return is_inside ? in[(int64_t{z} * rows + y) * columns + x] : 0;
    }

    ANYWHERE float operator()(int64_t i, int z, int y, int x) const {
        const double middle_y = (rows - 1) / 2.0, middle_x = (columns - 1) / 2.0;
        const double v = middle_y + cosine * (y - middle_y) + sine * (x - middle_x),
                     u = middle_x - sine * (y - middle_y) + cosine * (x - middle_x);
        const int top = static_cast<int>(floor(v)), left = static_cast<int>(floor(u));
        const auto down = static_cast<float>(v - top), right = static_cast<float>(u - left);
        const float above = (1 - right) * value(z, top, left) + right * value(z, top, left + 1),
                    below =
                        (1 - right) * value(z, top + 1, left) + right * value(z, top + 1, left + 1);
        return (1 - down) * above + down * below;
    }
};

// Each step reads one array and writes the other, and the last writes `a`.
template <class ForEach>
void run_steps(float *a, float *b, int planes, int rows, int columns, ForEach for_each) {
    const int lengths[] = {planes, rows, columns};
    const int64_t strides[] = {int64_t{rows} * columns, columns, 1};
    Blur blur = {};
    float total = 0;
    for (int k = -RADIUS; k <= RADIUS; k++)
        total += blur.weights[k + RADIUS] = static_cast<float>(exp(-0.5 * k * k / (SIGMA * SIGMA)));
    for (float &weight : blur.weights) weight /= total;
    for (blur.axis = 0; blur.axis < 3; blur.axis++) {
        blur.in = a;
        blur.length = lengths[blur.axis];
        blur.stride = strides[blur.axis];
        for_each(b, blur);
        std::swap(a, b);
    }
    for_each(b, Rotation{a, rows, columns, cos(DEGREES * M_PI / 180), sin(DEGREES * M_PI / 180)});
}

#ifdef __CUDACC__
template <class Step>
__global__ void kernel(float *out, Step step, int64_t count, int rows, int columns) {
    const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count) out[i] = step(i, i / columns / rows, i / columns % rows, i % columns);
}

cudaError_t run_kernels(float *volume, int planes, int rows, int columns) {
    const int64_t count = int64_t{planes} * rows * columns, bytes = count * sizeof(float);
    float *both = nullptr;
    cudaError_t error = cudaMalloc(&both, 2 * bytes);
    if (!error) error = cudaMemcpy(both, volume, bytes, cudaMemcpyDefault);
    if (!error) {
        run_steps(both, both + count, planes, rows, columns, [&](float *out, auto step) {
            kernel<<<(count + 255) / 256, 256>>>(out, step, count, rows, columns);
        });
        error = cudaGetLastError();
    }
    if (!error) error = cudaMemcpy(volume, both, bytes, cudaMemcpyDefault);
    cudaFree(both);
    return error;
}
#endif

} // namespace

const char *smooth_and_rotate_plainly(float *volume, int planes, int rows, int columns,
                                      int on_gpu) {
#ifdef __CUDACC__
    if (on_gpu) {
        const cudaError_t error = run_kernels(volume, planes, rows, columns);
        return error ? cudaGetErrorString(error) : nullptr;
    }
#endif
    const std::unique_ptr<float[]> other(new float[int64_t{planes} * rows * columns]);
    run_steps(volume, other.get(), planes, rows, columns, [&](float *out, auto step) {
        int64_t i = 0;
        for (int z = 0; z < planes; z++)
            for (int y = 0; y < rows; y++)
                for (int x = 0; x < columns; x++, i++) out[i] = step(i, z, y, x);
    });
    return nullptr;
}
