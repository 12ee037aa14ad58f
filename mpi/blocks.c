/* A communicator as the team of ferry_share_blocks. */
#include "call.h"

static ferry_status report(call *c, int error) {
    note_mpi(c, error);
    return error == MPI_SUCCESS ? FERRY_OK : ferry_fail(c->first.status, c->first.message);
}

static ferry_status minimum(int64_t *values, int count, void *user) {
    call *c = user;
    return report(c, MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, c->comm));
}

static ferry_status broadcast(void *data, size_t bytes, int root, void *user) {
    call *c = user;
    return report(c, MPI_Bcast(data, (int)bytes, MPI_BYTE, root, c->comm));
}

ferry_status ferry_mpi_share_blocks(ferry_status (*work)(void *user), void *user, MPI_Comm comm) {
    call c;
    const ferry_status status = begin_call(&c, __func__, comm);
    if (status != FERRY_OK) return status;
    const ferry_team team = {c.rank, c.size, minimum, broadcast, &c, {0}};
    return ferry_share_blocks(&team, work, user);
}
