#include "blocks/team.h"

#include <string.h>

#include "view/check.h"

_Thread_local fy_team *fy_this_team;

enum { FAILED_RANK, LEAST_SUBJECT, MOST_SUBJECT, VALUES };

ferry_status fy_broadcast_to_team(fy_team *team, void *data, int64_t bytes, int root) {
    const ferry_team *ranks = &team->ranks;
    const ferry_status status = FY_CALL_BACK(
        "the team's broadcast", ranks->broadcast(data, (size_t)bytes, root, ranks->user));
    fy_record_failure(&team->failure, status);
    return status;
}

static ferry_status hear_failure(fy_team *team, fy_failure *failure, int rank) {
    FY_TRY(fy_broadcast_to_team(team, failure, sizeof *failure, rank));
    return FY_FAIL(failure->status, "on rank %d, %s", rank, failure->message);
}

static ferry_status vote(fy_team *team, ferry_status status, uint64_t subject, int64_t *values,
                         int count) {
    const ferry_team *ranks = &team->ranks;
    fy_failure own = {.status = FERRY_OK};
    fy_record_failure(&own, status);
    int64_t ballot[VALUES + FY_MOST_AGREED] = {[FAILED_RANK] =
                                                   status == FERRY_OK ? ranks->size : ranks->rank,
                                               [LEAST_SUBJECT] = (int64_t)(subject >> 1),
                                               [MOST_SUBJECT] = -(int64_t)(subject >> 1)};
    for (int i = 0; i < count; i++) ballot[VALUES + i] = values[i];
    FY_TRY(FY_CALL_BACK("the team's minimum",
                        ranks->minimum(ballot, VALUES + FY_MOST_AGREED, ranks->user)));
    if (ballot[FAILED_RANK] < ranks->size)
        return hear_failure(team, &own, (int)ballot[FAILED_RANK]);
    if (ballot[LEAST_SUBJECT] != -ballot[MOST_SUBJECT])
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "the ranks have made different calls, or with different shapes or layouts");
    for (int i = 0; i < count; i++) values[i] = ballot[VALUES + i];
    return FERRY_OK;
}

ferry_status fy_agree(fy_team *team, ferry_status status, uint64_t subject, int64_t *values,
                      int count) {
    if (!team) return status;
    if (team->failure.status == FERRY_OK)
        fy_record_failure(&team->failure, vote(team, status, subject, values, count));
    return fy_report_failure(&team->failure);
}

ferry_status ferry_share_blocks(const ferry_team *ranks, ferry_status (*work)(void *user),
                                void *user) {
    fy_name_call(__func__);
    if (!ranks || !ranks->minimum || !ranks->broadcast)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "team or one of its functions is null");
    if (ranks->rank < 0 || ranks->rank >= ranks->size)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "team.rank is %d, and team.size %d", ranks->rank,
                       ranks->size);
    fy_team team = {.ranks = *ranks}, *const outer = fy_this_team;
    ferry_status status =
        work ? fy_check_reserved(ranks->reserved) : FY_FAIL(FERRY_BAD_ARGUMENT, "work is null");
    fy_this_team = &team;
    if (status == FERRY_OK) status = FY_CALL_BACK("the work", work(user));
    fy_this_team = outer;
    return fy_agree(&team, status, 0, NULL, 0);
}
