// mpirun -n 2 ferry_halo_bench: the two faces across each axis of a 512^3 float array on a GPU,
// beside cudaMemcpy3D and MPI_Sendrecv.
#include <ferry/mpi.h>
#include <ferry/pitched.h>

#include "harness.hpp"
#include "plain.hpp"

namespace {

constexpr int n = 512;

void copy_3d(const ferry_view &dst, const ferry_view &src) {
    cudaMemcpy3DParms copy = {};
    require(ferry_to_pitched(&copy.dstPtr, &copy.extent, dst, FERRY_ROW_MAJOR));
    require(ferry_to_pitched(&copy.srcPtr, nullptr, src, FERRY_ROW_MAJOR));
    copy.kind = cudaMemcpyDefault;
    cuda(cudaMemcpy3D(&copy));
}

void exchange_plainly(const ferry_view &array, int axis, int width, const ferry_view *buffers,
                      MPI_Comm comm) {
    int peer[2];
    MPI_Cart_shift(comm, axis, 1, &peer[0], &peer[1]);
    auto face = [&](int start) { return ferry_slice(array, axis, start, start + width, 1); };
    const int bytes = static_cast<int>(byte_count(buffers[0]));
    for (int side = 0; side < 2; side++) {
        copy_3d(buffers[0], face(side ? n - 2 * width : width));
        MPI_Sendrecv(buffers[0].data, bytes, MPI_BYTE, peer[side], 0, buffers[1].data, bytes,
                     MPI_BYTE, peer[!side], 0, comm, MPI_STATUS_IGNORE);
        copy_3d(face(side ? 0 : n - width), buffers[1]);
    }
    cuda(cudaDeviceSynchronize());
}

void measure(const ferry_view *arrays, int axis, int width, ferry_place buffer_place) {
    int grid[3] = {1, 1, 1}, periodic[3] = {1, 1, 1}, rank = 0;
    int64_t widths[3] = {};
    MPI_Comm_size(MPI_COMM_WORLD, &grid[axis]);
    widths[axis] = width;
    MPI_Comm comm;
    MPI_Cart_create(MPI_COMM_WORLD, 3, grid, periodic, 0, &comm);
    MPI_Comm_rank(comm, &rank);
    ferry_view buffers[2];
    for (ferry_view &buffer : buffers)
        buffer = ferry_alloc(FERRY_F32, ferry_slice(arrays[0], axis, 0, width, 1).shape,
                             FERRY_ROW_MAJOR, buffer_place);
    const auto times = race({[&] { require(ferry_mpi_exchange_halos(arrays[0], widths, comm)); },
                             [&] { exchange_plainly(arrays[1], axis, width, buffers, comm); }},
                            11);
    check_equal(arrays[0], arrays[1]);
    if (rank == 0)
        report("halos",
               {"axis " + std::to_string(axis) + ", width " + std::to_string(width), times[0],
                times[1],
                buffer_place == FERRY_HOST ? "plain, pageable buffers" : "plain, pinned buffers"});
    for (ferry_view &buffer : buffers) ferry_free(&buffer);
    MPI_Comm_free(&comm);
}

} // namespace

int main() {
    MPI_Init(nullptr, nullptr);
    ferry_place place = FERRY_HOST;
    require(ferry_mpi_place(&place, MPI_COMM_WORLD));
    if (!is_gpu(place)) fail("this benchmark needs a GPU");
    cuda(cudaSetDevice(place - FERRY_GPU(0)));
    const ferry_shape cube = FERRY_SHAPE(n, n, n);
    const ferry_view noise = source(FERRY_HOST, FERRY_I16, cube);
    ferry_view arrays[2];
    for (ferry_view &array : arrays) array = ferry_alloc(FERRY_F32, cube, FERRY_ROW_MAJOR, place);
    for (int axis = 2; axis >= 0; axis--)
        for (int width : {1, 4})
            for (ferry_place buffers : {FERRY_PINNED, FERRY_HOST}) {
                for (const ferry_view &array : arrays) require(ferry_copy(array, noise, nullptr));
                measure(arrays, axis, width, buffers);
            }
    MPI_Finalize();
    return 0;
}
