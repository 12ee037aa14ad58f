// FERRY_FOR_EACH beside the same kernels written by hand with a 3-D grid.
#include <algorithm>
#include <ferry/kernel.h>
#include <ferry/pitched.h>

#include "plain.hpp"
#include "suites.hpp"

namespace {

FERRY_KERNEL void scale(ferry_view a, float factor) {
    FERRY_FOR_EACH(a, i, j, k) FERRY_AT(float, a, i, j, k) *= factor;
}

FERRY_KERNEL void stencil(ferry_view out, ferry_view in) {
    const int64_t *n = in.shape.dim;
    FERRY_FOR_EACH(out, i, j, k) {
        if (i == 0 || j == 0 || k == 0 || i == n[0] - 1 || j == n[1] - 1 || k == n[2] - 1) continue;
        FERRY_AT(float, out, i, j, k) =
            FERRY_AT(float, in, i - 1, j, k) + FERRY_AT(float, in, i + 1, j, k) +
            FERRY_AT(float, in, i, j - 1, k) + FERRY_AT(float, in, i, j + 1, k) +
            FERRY_AT(float, in, i, j, k - 1) + FERRY_AT(float, in, i, j, k + 1) -
            6 * FERRY_AT(float, in, i, j, k);
    }
}

// Lengths, and steps in elements.
struct Box {
    int nx, ny, nz, row, plane;
};

__global__ void scale_by_hand(float *a, Box box, float factor) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
              z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < box.nx && y < box.ny && z < box.nz) a[z * box.plane + y * box.row + x] *= factor;
}

__global__ void stencil_by_hand(float *__restrict__ out, const float *__restrict__ in, Box box) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
              z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x == 0 || y == 0 || z == 0 || x >= box.nx - 1 || y >= box.ny - 1 || z >= box.nz - 1) return;
    const int at = z * box.plane + y * box.row + x;
    out[at] = in[at - box.plane] + in[at + box.plane] + in[at - box.row] + in[at + box.row] +
              in[at - 1] + in[at + 1] - 6 * in[at];
}

Box box_of(const ferry_view &view, ferry_layout layout) {
    cudaPitchedPtr pointer = {};
    cudaExtent extent = {};
    require(ferry_to_pitched(&pointer, &extent, view, layout));
    const int row = static_cast<int>(pointer.pitch / sizeof(float));
    return {static_cast<int>(extent.width / sizeof(float)), static_cast<int>(extent.height),
            static_cast<int>(extent.depth), row, row * static_cast<int>(pointer.ysize)};
}

using Queue = std::function<void(ferry_stream)>;
using ByHand = std::function<void(dim3 grid, dim3 block, ferry_stream)>;

Queue with_block(const ByHand &launch, Box box, dim3 block) {
    const dim3 grid((box.nx - 1) / block.x + 1, (box.ny - 1) / block.y + 1,
                    (box.nz - 1) / block.z + 1);
    return [=](ferry_stream stream) { launch(grid, block, stream); };
}

// The reference is the quickest of several block shapes.
Result compare(const std::string &name, const Queue &own, const ByHand &by_hand, Box box) {
    Result result = {name, device_seconds(own), 1e9, ""};
    for (dim3 block : {dim3(32, 8), dim3(64, 4), dim3(128, 2), dim3(256), dim3(32, 4, 2)}) {
        const double seconds = device_seconds(with_block(by_hand, box, block));
        if (seconds >= result.reference_seconds) continue;
        result.reference_seconds = seconds;
        result.note = "by hand, blocks of " + std::to_string(block.x) + "x" +
                      std::to_string(block.y) + "x" + std::to_string(block.z);
    }
    return result;
}

void measure(std::vector<Result> &results, ferry_shape shape, ferry_layout layout) {
    ferry_view arrays[3];
    for (ferry_view &array : arrays) array = ferry_alloc(FERRY_F32, shape, layout, FERRY_GPU(0));
    const ferry_view in = arrays[0], ours = arrays[1], theirs = arrays[2];
    // Whole numbers, whose sums are the same in any order.
    require(ferry_copy(in, source(FERRY_GPU(0), FERRY_I16, shape), nullptr));
    const Box box = box_of(in, layout);
    float *const plain_out = static_cast<float *>(theirs.data);
    const std::string name = " " + shape_text(shape) +
                             (layout & FERRY_ROW_MAJOR ? " row-major" : " column-major") +
                             (layout & FERRY_PITCHED ? ", pitched" : "");
    auto run = [&](const char *kernel, const Queue &own, const ByHand &by_hand) {
        require(ferry_copy(ours, in, nullptr));
        require(ferry_copy(theirs, in, nullptr));
        own(nullptr);
        with_block(by_hand, box, dim3(32, 8))(nullptr);
        check_equal(ours, theirs);
        results.push_back(compare(kernel + name, own, by_hand, box));
    };
    run(
        "scale", [&](ferry_stream s) { require(FERRY_LAUNCH(scale, ours, s, ours, -1.25F)); },
        [&](dim3 grid, dim3 block, ferry_stream s) {
            scale_by_hand<<<grid, block, 0, s>>>(plain_out, box, -1.25F);
        });
    run(
        "stencil", [&](ferry_stream s) { require(FERRY_LAUNCH(stencil, ours, s, ours, in)); },
        [&](dim3 grid, dim3 block, ferry_stream s) {
            stencil_by_hand<<<grid, block, 0, s>>>(plain_out, static_cast<float *>(in.data), box);
        });
    for (ferry_view &array : arrays) ferry_free(&array);
}

} // namespace

void run_kernels() {
    std::vector<Result> results;
    for (ferry_shape shape :
         {FERRY_SHAPE(512, 512, 512), FERRY_SHAPE(501, 403, 405), FERRY_SHAPE(200, 180, 160)})
        for (ferry_layout order : {FERRY_ROW_MAJOR, FERRY_COL_MAJOR})
            for (ferry_layout pitch : {0, +FERRY_PITCHED}) measure(results, shape, order | pitch);
    summarise("kernels", results, 0);
}
