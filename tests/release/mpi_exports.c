/* Calls what libferry_mpi exported at 0b6a904, on two ranks. */
#include <ferry/mpi.h>

#include "expect.h"

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm ring;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){1}, 0, &ring);
    int rank = 0;
    MPI_Comm_rank(ring, &rank);
    ferry_place place = FERRY_AUTO;
    OK(ferry_mpi_place(&place, ring));

    int32_t whole[5] = {1, 2, 3, 4, 5};
    const ferry_view all =
        ferry_wrap(whole, FERRY_I32, FERRY_SHAPE(5), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_view own = ferry_alloc(FERRY_F32, FERRY_SHAPE(ferry_mpi_share(5, 2, rank) + 2),
                                       FERRY_ROW_MAJOR, place);
    OK(ferry_mpi_scatter(ferry_select(own, "1:-1"), all, 0, 0, ring));
    OK(ferry_mpi_exchange_halos(own, (int64_t[]){1}, ring));
    OK(ferry_mpi_gather(all, ferry_select(own, "2:"), 0, 0, ring));
    EXPECT(rank > 0 || !memcmp(whole, (int32_t[]){2, 3, 4, 5, 1}, sizeof whole));
    return MPI_Finalize();
}
