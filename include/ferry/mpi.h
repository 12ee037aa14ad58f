/* Arrays across MPI ranks. Link libferry_mpi.
 *
 * Views may have any layout and place, and MPI need not know CUDA. Each function but
 * ferry_mpi_share is collective and complete on return. A failure on one rank is a failure on all,
 * with that rank's status and message. One thread at a time may use a communicator. */
#ifndef FERRY_MPI_H
#define FERRY_MPI_H

#include <ferry/ferry.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The GPU for this rank: those of a node take its GPUs in turn. It is FERRY_HOST where there is
 * none. FERRY_DEVICE=cpu or cuda:N overrides it. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_mpi_place(ferry_place *place, MPI_Comm comm);

/* The length of share `part` when `length` is cut into `parts` that differ by at most one. */
static inline int64_t ferry_mpi_share(int64_t length, int parts, int part) {
    return length / parts + (part < length % parts);
}

/* Cuts the root's src along an axis, and copies the pieces into each rank's dst, in rank order. The
 * lengths of the dsts on that axis may differ, or be zero, and must add up to src's. Other ranks
 * may pass anything for src. Types convert as in ferry_copy. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_mpi_scatter(ferry_view dst, ferry_view src, int axis,
                                                          int root, MPI_Comm comm);

/* The reverse: each rank's src goes into the root's dst. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_mpi_gather(ferry_view dst, ferry_view src, int axis,
                                                         int root, MPI_Comm comm);

/* Fills the halo of `array`, corners included, from its neighbours in a Cartesian communicator.
 * Dimension d of that is axis d of the array, which has widths[d] halo elements at both ends. A
 * halo may be wider than the neighbour. Where an axis ends and is not periodic, its halo is left
 * to you, and is passed along the other axes. The type and the widths are the same on all ranks. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_mpi_exchange_halos(ferry_view array,
                                                                 const int64_t *widths,
                                                                 MPI_Comm comm);

/* Calls `work` on each rank, as ferry_share_blocks does. In it, the ranks share the blocks of each
 * verb that writes a store or reduces one. Each rank wraps the same data as its own store, and what
 * one has written the others must be able to read. No two ranks write one chunk. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_mpi_share_blocks(ferry_status (*work)(void *user),
                                                               void *user, MPI_Comm comm);

#ifdef __cplusplus
}
#endif

#endif
