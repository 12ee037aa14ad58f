/* The ranks that share blocks. Every exchange begins with fy_agree, so a rank that has failed meets
 * the others there, whatever they were about to do. */
#pragma once

#include "view/view.h"

typedef struct {
    ferry_team ranks;
    fy_failure failure; /* once all know of one, nothing more is exchanged */
} fy_team;

/* Null outside ferry_share_blocks, and while a verb of this thread works in blocks. */
extern _Thread_local fy_team *fy_this_team;

enum { FY_MOST_AGREED = 5 };

/* Gives all ranks the failure of the lowest that has one. Otherwise each value becomes the least of
 * any rank's. `subject` is the same on ranks that are doing the same. With no team it only passes
 * `status` on. */
ferry_status fy_agree(fy_team *team, ferry_status status, uint64_t subject, int64_t *values,
                      int count);

/* Only just after fy_agree, or another broadcast. */
ferry_status fy_broadcast_to_team(fy_team *team, void *data, int64_t bytes, int root);
