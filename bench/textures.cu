// Filling a texture, and rotating a volume through one, beside plain CUDA.
#include <ferry/kernel.h>

#include "plain.hpp"
#include "suites.hpp"

namespace {

constexpr int n = 512;
const ferry_shape cube = FERRY_SHAPE(n, n, n);
const ferry_place gpu = FERRY_GPU(0);

struct PlainTexture {
    cudaArray_t array = nullptr;
    cudaTextureObject_t object = 0;

    PlainTexture() {
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
        cuda(cudaMalloc3DArray(&array, &format, make_cudaExtent(n, n, n)));
        cudaResourceDesc resource = {};
        resource.resType = cudaResourceTypeArray;
        resource.res.array.array = array;
        cudaTextureDesc reading = {};
        for (auto &mode : reading.addressMode) mode = cudaAddressModeBorder;
        reading.filterMode = cudaFilterModeLinear;
        cuda(cudaCreateTextureObject(&object, &resource, &reading, nullptr));
    }

    ~PlainTexture() {
        cudaDestroyTextureObject(object);
        cudaFreeArray(array);
    }

    void fill(const ferry_view &src) const {
        cudaMemcpy3DParms copy = {};
        copy.srcPtr = make_cudaPitchedPtr(src.data, n * sizeof(float), n, n);
        copy.dstArray = array;
        copy.extent = make_cudaExtent(n, n, n);
        copy.kind = cudaMemcpyDefault;
        cuda(cudaMemcpy3D(&copy));
        cuda(cudaDeviceSynchronize());
    }
};

__device__ float fetch(const ferry_texture &texture, float z, float y, float x) {
    return ferry_tex3(texture, z, y, x);
}

__device__ float fetch(cudaTextureObject_t object, float z, float y, float x) {
    return tex3D<float>(object, x + 0.5F, y + 0.5F, z + 0.5F);
}

// About the middle axis. A turn with few bits in it gives both versions the same coordinates.
template <class Texture>
__global__ void rotate(float *out, Texture texture, float cosine, float sine) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
              z = blockIdx.z;
    const float u = x - n / 2, w = z - n / 2;
    out[(z * n + y) * n + x] =
        fetch(texture, cosine * w + sine * u + n / 2, y, cosine * u - sine * w + n / 2);
}

template <class Texture>
void queue_rotation(const ferry_view &out, Texture texture, float cosine, float sine,
                    ferry_stream stream) {
    rotate<<<dim3(n / 32, n / 8, n), dim3(32, 8), 0, stream>>>(static_cast<float *>(out.data),
                                                               texture, cosine, sine);
}

void measure_fills(ferry_texture texture, const PlainTexture &plain, const ferry_view &volume) {
    const ferry_view pinned = source(FERRY_PINNED, FERRY_F32, cube),
                     d = target(gpu, FERRY_F32, cube);
    ferry_view sent = ferry_alloc(FERRY_F32, cube, FERRY_ROW_MAJOR, gpu);
    require(sent.status);
    cuda(cudaMemcpy(sent.data, volume.data, byte_count(sent), cudaMemcpyDefault));
    auto link = [&] { cuda(cudaMemcpy(d.data, pinned.data, byte_count(d), cudaMemcpyDefault)); };
    for (bool is_transposed : {true, false}) {
        const ferry_view src = is_transposed ? ferry_permute(volume, nullptr) : volume;
        std::vector<double> times =
            race({[&] { require(ferry_texture_update(texture, src, nullptr)); }, link}, 7);
        queue_rotation(d, texture, 1, 0, nullptr);
        check_equal(d, is_transposed ? ferry_permute(sent, nullptr) : sent);
        report("textures",
               {is_transposed ? "fill 512^3, transposed" : "fill 512^3 from pageable memory",
                times[0], times[1], "pinned copy"});
    }
    std::vector<double> times = race({[&] { plain.fill(volume); }, link}, 2);
    report("textures", {"the same by cudaMemcpy3D", times[0], times[1], "pinned copy"});
    ferry_free(&sent);
}

} // namespace

void run_textures() {
    ferry_view volume = ferry_alloc(FERRY_F32, cube, FERRY_ROW_MAJOR, FERRY_HOST);
    require(ferry_copy(volume, source(FERRY_HOST, FERRY_I16, cube), nullptr));
    ferry_texture texture;
    const ferry_texture_options options = {FERRY_LINEAR, FERRY_CONSTANT, 0, gpu, {}};
    require(ferry_texture_create(&texture, volume, &options));
    const PlainTexture plain;
    measure_fills(texture, plain, volume);

    ferry_view ours = target(gpu, FERRY_F32, cube);
    ferry_view theirs = ferry_alloc(FERRY_F32, cube, FERRY_ROW_MAJOR, gpu);
    require(theirs.status);
    const float cosine = 887 / 1024.0F, sine = 511 / 1024.0F;
    const double own =
        device_seconds([&](ferry_stream s) { queue_rotation(ours, texture, cosine, sine, s); });
    const double bare = device_seconds(
        [&](ferry_stream s) { queue_rotation(theirs, plain.object, cosine, sine, s); });
    check_equal(ours, theirs);
    report("textures", {"rotate 512^3 by 30 degrees with ferry_tex3", own, bare, "bare tex3D"});
    ferry_texture_free(&texture);
    ferry_free(&theirs);
    ferry_free(&volume);
}
