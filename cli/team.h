/* The processes that share a file's blocks: this one alone, or the ranks that have the same OUT.
 * When one of them fails, the others exit too. */
#pragma once

#include <stddef.h>

#include "request.h"

typedef enum {
    TEAM_UNKNOWN, /* no other task could be reached */
    TEAM_WORKS,
    TEAM_IS_SPARE /* another rank does the whole job */
} team_role;

/* False where the command was built without MPI. */
bool team_is_possible(void);

/* In a team, only the first rank returns until it calls team_admit, so that a mistake in the
 * request is reported once. Unless the ranks share the work, that one does it all. */
team_role team_join(const request *r, char **argv, bool shares);
void team_admit(void);
void team_leave(void);

int team_rank(void);
int team_size(void);

/* Gives every member the first one's bytes. */
void team_share(void *data, size_t bytes);
void team_meet(void);

/* As ferry_share_blocks. */
ferry_status team_share_blocks(ferry_status (*work)(void *user), void *user);

/* From now on, the members learn of each other's end through this file, which they all have. */
void team_watch(const char *draft);
