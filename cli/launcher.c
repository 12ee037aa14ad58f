#include "launcher.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fail.h"
#include "locks.h"
#include "source.h"
#include "values.h"

#define STAMP_KEY "user.ferry.task"

typedef struct {
    uint64_t job, command, rank;
} stamp;

static stamp own;

/* The first of these variables that is set, as a number. */
static long first_number(const char *const *names, long otherwise) {
    for (; *names; names++) {
        const char *text = getenv(*names);
        if (text) return strtol(text, NULL, 10);
    }
    return otherwise;
}

/* PMIx gives the number of tasks only through its own calls. */
bool launcher_has_other_tasks(void) {
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS",
                                        NULL};
    return first_number(sizes, getenv("PMIX_RANK") ? 2 : 1) > 1;
}

bool launcher_has_mpi(void) {
    return launcher_has_other_tasks() &&
           (getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_SIZE") || getenv("PMIX_RANK"));
}

bool launcher_started(const char *program) {
    const char *command = getenv("OMPI_COMMAND");
    if (command)
        return strcmp(basename(command), basename(program)) == 0 &&
               first_number((const char *[]){"OMPI_NUM_APP_CTX", NULL}, 1) == 1;
    char path[64], parent[32] = "";
    IO_PRINT(path, "/proc/%d/comm", getppid());
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) return false;
    io_read_some(descriptor, parent, sizeof parent - 1, -1, &(int64_t){0}, path);
    close(descriptor);
    parent[strcspn(parent, "\n")] = '\0';
    return find_word(parent, "slurmstepd, hydra_pmi_proxy, pmi_proxy") >= 0;
}

uint64_t hash_words(char *const *words) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *words; words++)
        for (size_t i = 0; i <= strlen(*words); i++)
            hash = (hash ^ (unsigned char)(*words)[i]) * 0x100000001b3U;
    return hash;
}

/* 0 where the launcher has no name for the job that a later job cannot have too. Slurm's name does
 * not serve under mpiexec, which may run many jobs inside one step. */
static uint64_t job_identity(void) {
    char *random_key = getenv("OMPI_MCA_orte_precondition_transports");
    if (random_key) return hash_words((char *[]){random_key, NULL});
    char *job = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");
    const bool has_own_launcher = getenv("OMPI_COMM_WORLD_SIZE") || getenv("MPI_LOCALRANKID");
    if (!job || !step || has_own_launcher) return 0;
    return hash_words((char *[]){job, step, getenv("SLURM_RESTART_COUNT"), NULL});
}

static bool can_lock(const char *path) {
    const int descriptor = open(path, O_WRONLY);
    struct flock query = {.l_type = F_WRLCK, .l_start = IO_REWRITE_LOCK_BYTE, .l_len = 1};
    const bool has_locks = fcntl(descriptor, F_OFD_GETLK, &query) == 0;
    if (descriptor >= 0) close(descriptor);
    return has_locks;
}

bool launcher_can_stamp(const char *path) {
    return job_identity() && can_lock(path) &&
           (getxattr(path, STAMP_KEY, NULL, 0) >= 0 || errno == ENODATA);
}

bool launcher_claim(const char *path, char **argv) {
    static const char *const ranks[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "SLURM_PROCID", NULL};
    if (!launcher_can_stamp(path))
        errx(EXIT_FAILED,
             "other tasks of this job may be rewriting %s too; choose another OUT, or give --alone "
             "if they are not",
             path);
    own = (stamp){job_identity(), hash_words(argv + 1), (uint64_t)first_number(ranks, 0)};
    stamp found = {0};
    getxattr(path, STAMP_KEY, &found, sizeof found);
    if (found.job != own.job || found.rank == own.rank) return true;
    if (found.command == own.command) return false;
    errx(EXIT_FAILED,
         "task %" PRIu64 " of this job has rewritten %s with another command; give --alone to "
         "work on its result",
         found.rank, path);
}

void launcher_stamp(const char *draft) {
    if (own.job && setxattr(draft, STAMP_KEY, &own, sizeof own, 0) != 0)
        err(EXIT_FAILED, "cannot mark the output for this job's other tasks");
}
