/* Copies between valid views in any two places, but not two stores. The queue may be on any
 * processor. */
#pragma once

#include "plan/copy.h"
#include "runtime/queue.h"

ferry_status fy_copy(fy_queue queue, const ferry_view *dst, const ferry_view *src);

/* fy_plan_copy, for this machine and two views that are not empty. */
void fy_plan_copy_here(fy_copy_plan *plan, const ferry_view *dst, const ferry_view *src,
                       ferry_place preferred);

/* Plans and runs a move whose sides the queue's processor can both reach, and which share no byte.
 */
ferry_status fy_move_locally(fy_queue queue, const fy_move *move);
