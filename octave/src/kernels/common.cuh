#pragma once

#include <ferry/kernel.h>

#include "kernels.hpp"

namespace gpu::kernels {

// A view for a launch to cover, in the place of `array`. Its elements are never touched.
inline ferry_view grid_of(ferry_view array, int64_t n0, int64_t n1 = 1, int64_t n2 = 1) {
    array.shape = FERRY_SHAPE(n0, n1, n2);
    array.stride[0] = static_cast<int64_t>(ferry_dtype_size(array.dtype));
    array.stride[1] = array.stride[0] * n0;
    array.stride[2] = array.stride[1] * n1;
    return array;
}

// Aligned, so that a thread moves one with a single access.
template <class Real>
struct alignas(2 * sizeof(Real)) Pair {
    Real re, im;
};

template <class Real>
FERRY_KERNEL Pair<Real> operator+(Pair<Real> a, Pair<Real> b) {
    return {a.re + b.re, a.im + b.im};
}

template <class Real>
FERRY_KERNEL Pair<Real> operator*(Pair<Real> a, Pair<Real> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class Visit>
ferry_status with_float_type(ferry_dtype dtype, Visit visit) {
    switch (dtype) {
    case FERRY_F32: return visit(float());
    case FERRY_F64: return visit(double());
    case FERRY_C64: return visit(Pair<float>());
    default: return visit(Pair<double>());
    }
}

} // namespace gpu::kernels
