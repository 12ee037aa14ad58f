/* A rank that fails exits without MPI_Finalize, so mpirun stops the others before they commit. */
#include <ferry/mpi.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "fail.h"
#include "team.h"

static int rank, size = 1;

static void use_own_gpu(void) {
    ferry_place place = FERRY_HOST;
    require(ferry_mpi_place(&place, MPI_COMM_WORLD));
    char setting[32];
    snprintf(setting, sizeof setting, "cuda:%d", place - FERRY_GPU(0));
    if (place != FERRY_HOST) setenv("FERRY_DEVICE", setting, 1);
}

void team_join(char **argv) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    char own[2 * PATH_MAX] = "", first[sizeof own];
    for (size_t used = 0; *++argv; used = strlen(own))
        snprintf(own + used, sizeof own - used, "%s\n", *argv);
    memcpy(first, own, sizeof own);
    team_share(first, sizeof first);
    if (strcmp(own, first) != 0) errx(EXIT_USAGE, "rank %d has other arguments than rank 0", rank);
    use_own_gpu();
    if (rank > 0) team_meet();
}

void team_admit(void) {
    if (rank == 0) team_meet();
}

void team_leave(void) { MPI_Finalize(); }
int team_rank(void) { return rank; }
int team_size(void) { return size; }

void team_share(void *data, size_t bytes) {
    if (size > 1) MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

void team_meet(void) {
    if (size > 1) MPI_Barrier(MPI_COMM_WORLD);
}
