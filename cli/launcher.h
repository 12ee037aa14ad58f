/* What mpirun, mpiexec or srun tells this process through its environment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool launcher_has_other_tasks(void);

/* Whether the tasks can also find each other through MPI. */
bool launcher_has_mpi(void);

/* Whether the launcher runs this program as every task, and not a script around it. */
bool launcher_started(const char *program);

/* FNV-1a over a list of words that ends in a null. */
uint64_t hash_words(char *const *words);

/* If each task rewrote the same file, each would work on another's result. So a task stamps its
 * result with the job, the command and its own rank, in an extended attribute, and the other tasks
 * leave a stamped file alone. This needs no MPI, which a task may be using for itself. */
bool launcher_can_stamp(const char *path);

/* False if another task has already done this command to the file, which must be locked. */
bool launcher_claim(const char *path, char **argv);

/* Does nothing unless a file was claimed. */
void launcher_stamp(const char *draft);
