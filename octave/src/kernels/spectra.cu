#include "common.cuh"

namespace gpu::kernels {
namespace {

// Where the half holds both a frequency and its negative, only one is read. So the result is
// exactly symmetric, and so are its products with others.
template <class T>
FERRY_KERNEL void mirror_half(ferry_view dst, const T *half, int first, int last) {
    const int64_t n0 = dst.shape.dim[0], n1 = dst.shape.dim[1], n2 = dst.shape.dim[2];
    const int64_t h0 = first == 0 ? n0 / 2 + 1 : n0, h1 = first == 1 ? n1 / 2 + 1 : n1;
    FERRY_FOR_EACH(dst, i, j, k) {
        const int64_t i2 = first == 0 && i > 0 ? n0 - i : i, j2 = last >= 1 && j > 0 ? n1 - j : j,
                      k2 = last == 2 && k > 0 ? n2 - k : k;
        const int64_t order = i != i2 ? i - i2 : j != j2 ? j - j2 : k - k2;
        T value = half[order > 0 ? i2 + h0 * (j2 + h1 * k2) : i + h0 * (j + h1 * k)];
        value.im = order > 0 ? -value.im : order < 0 ? value.im : 0;
        static_cast<T *>(dst.data)[i + n0 * (j + n1 * k)] = value;
    }
}

} // namespace

ferry_status mirror(const ferry_view &dst, const void *half, int first, int last,
                    ferry_stream stream) {
    const auto launch = [&](auto element) {
        using T = decltype(element);
        return FERRY_LAUNCH(mirror_half<T>, dst, stream, dst, static_cast<const T *>(half), first,
                            last);
    };
    return dst.dtype == FERRY_C64 ? launch(Pair<float>()) : launch(Pair<double>());
}

} // namespace gpu::kernels
