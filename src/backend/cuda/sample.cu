#include "backend/common/sample_point.h"
#include "backend/cuda/launchers.h"

namespace {

constexpr int threads = 256;

// With the texels' type a constant, a point's loads are all in flight at once.
template <int Rank, ferry_dtype Type, fy_sampler Sampler>
__global__ void ferry_sample_points(const __grid_constant__ fy_sampling sampling) {
    const int64_t point = (int64_t{blockIdx.y} * gridDim.x + blockIdx.x) * threads + threadIdx.x;
    ferry_texels_ texels = sampling.texels;
    texels.dtype = Type;
    texels.is_row_major = false;
    if (Type == FERRY_F64 || Type == FERRY_C128 || Sampler == FY_BY_SPLINE) texels.object = 0;
    if (point < sampling.count) fy_sample_point(&sampling, &texels, Rank, Sampler, point);
}

using Kernel = void (*)(fy_sampling);

template <int Rank, ferry_dtype Type>
Kernel kernel_of_type(fy_sampler sampler) {
    constexpr fy_sampler narrowest =
        Type == FERRY_F32 || Type == FERRY_C64 ? FY_IN_SINGLE : FY_IN_DOUBLE;
    return sampler == FY_BY_SPLINE   ? ferry_sample_points<Rank, Type, FY_BY_SPLINE>
           : sampler == FY_IN_DOUBLE ? ferry_sample_points<Rank, Type, FY_IN_DOUBLE>
                                     : ferry_sample_points<Rank, Type, narrowest>;
}

template <int Rank>
Kernel kernel_of_rank(ferry_dtype type, fy_sampler sampler) {
    switch (type) {
    case FERRY_F32: return kernel_of_type<Rank, FERRY_F32>(sampler);
    case FERRY_C64: return kernel_of_type<Rank, FERRY_C64>(sampler);
    case FERRY_F64: return kernel_of_type<Rank, FERRY_F64>(sampler);
    default: return kernel_of_type<Rank, FERRY_C128>(sampler);
    }
}

Kernel kernel_for(int rank, ferry_dtype type, fy_sampler sampler) {
    return (rank == 1   ? kernel_of_rank<1>
            : rank == 2 ? kernel_of_rank<2>
                        : kernel_of_rank<3>)(type, sampler);
}

} // namespace

int fy_launch_sample(const fy_sampling *sampling, ferry_stream stream) {
    const int64_t blocks = fy_ceil_div(sampling->count, threads);
    const int64_t rows = fy_ceil_div(blocks, INT32_MAX);
    const dim3 grid(fy_ceil_div(blocks, rows), rows);
    kernel_for(sampling->rank, sampling->texels.dtype,
               fy_sampler_of(sampling))<<<grid, threads, 0, stream>>>(*sampling);
    return cudaGetLastError();
}

void fy_load_sample() {
    cudaFuncAttributes unused;
    for (int rank = 1; rank <= 3; rank++)
        for (ferry_dtype type = FERRY_F32; type <= FERRY_C128; type++)
            for (fy_sampler sampler : {FY_IN_SINGLE, FY_IN_DOUBLE, FY_BY_SPLINE})
                cudaFuncGetAttributes(&unused, kernel_for(rank, type, sampler));
}
