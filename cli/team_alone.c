/* The plain command links no MPI. Under mpirun it hands over to its twin, which does. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fail.h"
#include "launcher.h"
#include "team.h"

static const char *find_twin(void) {
    static char twin[PATH_MAX + sizeof "-mpi"];
    char self[PATH_MAX] = "";
    if (!realpath("/proc/self/exe", self)) err(EXIT_FAILED, "cannot find this program's folder");
    snprintf(twin, sizeof twin, "%s-mpi", self);
    return twin;
}

bool team_is_possible(void) { return access(find_twin(), X_OK) == 0; }

team_role team_join(const request *r, char **argv, bool shares) {
    if (!launcher_has_mpi()) return TEAM_UNKNOWN;
    const char *twin = find_twin();
    execv(twin, argv);
    err(EXIT_FAILED,
        "give --alone if each task has its own files; sharing one needs %s, which "
        "`make mpi` builds",
        twin);
}

void team_admit(void) {}
void team_leave(void) {}
int team_rank(void) { return 0; }
int team_size(void) { return 1; }
void team_share(void *data, size_t bytes) {}
void team_meet(void) {}
ferry_status team_share_blocks(ferry_status (*work)(void *user), void *user) { return work(user); }
void team_watch(const char *draft) {}
