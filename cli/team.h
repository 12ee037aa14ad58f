/* The processes that share a file's frames: this one alone, or the ranks that mpirun started. */
#pragma once

#include <stddef.h>

/* Under mpirun, only the first rank returns until it calls team_admit, so that a mistake in the
 * request is reported once. */
void team_join(char **argv);
void team_admit(void);
void team_leave(void);

int team_rank(void);
int team_size(void);

/* Gives every member the first one's bytes. */
void team_share(void *data, size_t bytes);
void team_meet(void);
