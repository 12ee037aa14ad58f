#include "backend/common/sample_point.h"
#include "backend/cuda/launchers.h"

namespace {

constexpr int threads = 256;

// With the texels' type a constant, a point's loads are all in flight at once.
template <int Rank, ferry_dtype Type, bool IsDouble>
__global__ void ferry_sample_points(const __grid_constant__ fy_sampling sampling) {
    const int64_t point = (int64_t{blockIdx.y} * gridDim.x + blockIdx.x) * threads + threadIdx.x;
    ferry_texels_ texels = sampling.texels;
    texels.dtype = Type;
    texels.is_row_major = false;
    if (Type == FERRY_F64 || Type == FERRY_C128) texels.object = 0;
    if (point < sampling.count) fy_sample_point(&sampling, &texels, Rank, IsDouble, point);
}

using Kernel = void (*)(fy_sampling);

template <int Rank>
Kernel kernel_of_rank(ferry_dtype type, bool is_double) {
    switch (type) {
    case FERRY_F32:
        return is_double ? ferry_sample_points<Rank, FERRY_F32, true>
                         : ferry_sample_points<Rank, FERRY_F32, false>;
    case FERRY_C64:
        return is_double ? ferry_sample_points<Rank, FERRY_C64, true>
                         : ferry_sample_points<Rank, FERRY_C64, false>;
    case FERRY_F64: return ferry_sample_points<Rank, FERRY_F64, true>;
    default: return ferry_sample_points<Rank, FERRY_C128, true>;
    }
}

Kernel kernel_for(int rank, ferry_dtype type, bool is_double) {
    return (rank == 1   ? kernel_of_rank<1>
            : rank == 2 ? kernel_of_rank<2>
                        : kernel_of_rank<3>)(type, is_double);
}

} // namespace

int fy_launch_sample(const fy_sampling *sampling, ferry_stream stream) {
    const int64_t blocks = fy_ceil_div(sampling->count, threads);
    const int64_t rows = fy_ceil_div(blocks, INT32_MAX);
    const dim3 grid(fy_ceil_div(blocks, rows), rows);
    kernel_for(sampling->rank, sampling->texels.dtype,
               sampling->is_double)<<<grid, threads, 0, stream>>>(*sampling);
    return cudaGetLastError();
}

void fy_load_sample() {
    cudaFuncAttributes unused;
    for (int rank = 1; rank <= 3; rank++)
        for (ferry_dtype type = FERRY_F32; type <= FERRY_C128; type++)
            for (int is_double = 0; is_double < 2; is_double++)
                cudaFuncGetAttributes(&unused, kernel_for(rank, type, is_double));
}
