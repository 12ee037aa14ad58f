/* A launcher need not stop the other ranks when one fails. So each meeting is a vote, in which a
 * rank that is exiting takes part, and each rank holds a lock that shows its neighbour that it has
 * not been killed. */
#include <ferry/mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fail.h"
#include "launcher.h"
#include "locks.h"
#include "result.h"
#include "team.h"

enum { POLL_MICROSECONDS = 100 }; /* the ranks meet after every block */

#define FIRST_RANK_LOCK_BYTE (IO_REWRITE_LOCK_BYTE + 1)

static MPI_Comm team;
static int rank, size = 1;
static bool is_running, all_know_of_failure;

static char watched_path[PATH_MAX];
static int watched = -1;
static bool sees_neighbour;

static void use_own_gpu(void) {
    ferry_place place = FERRY_HOST;
    require(ferry_mpi_place(&place, MPI_COMM_WORLD));
    char setting[32];
    snprintf(setting, sizeof setting, "cuda:%d", place - FERRY_GPU(0));
    if (place != FERRY_HOST) setenv("FERRY_DEVICE", setting, 1);
}

static int neighbour(void) { return (rank + 1) % size; }

static bool is_locked_by_another(int descriptor, int64_t byte) {
    struct flock query = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(descriptor, F_OFD_GETLK, &query) == 0 && query.l_type != F_UNLCK;
}

/* No collective call can finish without the dead rank, MPI_Finalize included. */
static void stop_if_neighbour_died(void) {
    if (!sees_neighbour || is_locked_by_another(watched, FIRST_RANK_LOCK_BYTE + neighbour()))
        return;
    if (unlink(watched_path) == 0) warnx("rank %d has died", neighbour());
    io_abandon_drafts();
    _exit(EXIT_FAILED);
}

/* A blocking call would wait for ever on a rank that has died. */
static void await(MPI_Request *pending) {
    for (int is_done = 0; MPI_Test(pending, &is_done, MPI_STATUS_IGNORE), !is_done;) {
        stop_if_neighbour_died();
        usleep(POLL_MICROSECONDS);
    }
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test ends each request */
static void reduce(void *values, int count, MPI_Datatype type, MPI_Op operation) {
    MPI_Request pending;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, type, operation, team, &pending);
    await(&pending);
}

static void send_to_all(void *data, size_t bytes, int root) {
    MPI_Request pending;
    MPI_Ibcast(data, (int)bytes, MPI_BYTE, root, team, &pending);
    await(&pending);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static bool has_any_failed(int has_failed) {
    reduce(&has_failed, 1, MPI_INT, MPI_MAX);
    return has_failed;
}

static void leave_after_failure(void) {
    if (!is_running) return;
    if (!all_know_of_failure) has_any_failed(true);
    MPI_Finalize();
}

/* Ranks with the same key form a team, in their own order. */
static void split_by(uint64_t key) {
    MPI_Comm alike;
    MPI_Comm_split(MPI_COMM_WORLD, (int)(key & INT32_MAX), 0, &alike);
    MPI_Comm_split(alike, (int)(key >> 32 & INT32_MAX), 0, &team);
    MPI_Comm_free(&alike);
    MPI_Comm_rank(team, &rank);
    MPI_Comm_size(team, &size);
}

bool team_is_possible(void) { return true; }

team_role team_join(const request *r, char **argv, bool shares) {
    io_target out = result_target(r);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
    int world_size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    team = MPI_COMM_WORLD;
    is_running = true;
    atexit(leave_after_failure);
    use_own_gpu();

    const uint64_t own = hash_words(argv + 1);
    split_by(out.is_stream ? own : hash_words((char *[]){out.path, NULL}));
    uint64_t first = own;
    team_share(&first, sizeof first);
    if (own != first)
        errx(EXIT_USAGE, "another rank writes %s too, but with other arguments", r->out);
    if (size > 1 && shares) {
        if (rank > 0) team_meet();
        return TEAM_WORKS;
    }
    const bool is_spare = rank > 0;
    team_leave();
    return is_spare ? TEAM_IS_SPARE : world_size > 1 ? TEAM_WORKS : TEAM_UNKNOWN;
}

void team_admit(void) {
    static bool has_admitted;
    if (rank == 0 && !has_admitted) team_meet();
    has_admitted = true;
}

void team_leave(void) {
    if (!is_running) return;
    team_meet();
    is_running = false;
    MPI_Finalize();
    rank = 0;
    size = 1;
}

int team_rank(void) { return rank; }
int team_size(void) { return size; }

void team_share(void *data, size_t bytes) {
    team_meet();
    if (size > 1) send_to_all(data, bytes, 0);
}

/* The rank that failed has said why. */
void team_meet(void) {
    all_know_of_failure = size > 1 && has_any_failed(false);
    if (all_know_of_failure) exit(EXIT_FAILED);
}

static ferry_status take_minimum(int64_t *values, int count, void *user) {
    team_meet();
    reduce(values, count, MPI_INT64_T, MPI_MIN);
    return FERRY_OK;
}

static ferry_status broadcast(void *data, size_t bytes, int root, void *user) {
    team_meet();
    send_to_all(data, bytes, root);
    return FERRY_OK;
}

ferry_status team_share_blocks(ferry_status (*work)(void *user), void *user) {
    if (size == 1) return work(user);
    return ferry_share_blocks(&(ferry_team){rank, size, take_minimum, broadcast, NULL, {0}}, work,
                              user);
}

void team_watch(const char *draft) {
    if (size == 1) return;
    IO_PRINT(watched_path, "%s", draft);
    watched = open(draft, O_WRONLY);
    io_lock_bytes(watched, F_WRLCK, FIRST_RANK_LOCK_BYTE + rank, 1);
    team_meet();
    /* Some file systems keep their locks within each node. */
    sees_neighbour = is_locked_by_another(watched, FIRST_RANK_LOCK_BYTE + neighbour());
    team_meet();
}
