/* FERRY_AT cannot tell a write from a read, so checked code compares a read-only view afterwards
 * with a copy that it took before. */
#pragma once

#include <ferry/detail/exports.h>

#include "view/view.h"

typedef struct {
    ferry_view view, before; /* zeroed where nothing is watched */
    char name[32];
} fy_watch;

/* The watch is named as in "argument 2". */
ferry_status fy_begin_watch(fy_watch *watch, ferry_view view, ferry_stream stream, const char *noun,
                            int number);

/* Undoes any change, and posts it. With no mailbox, the view's memory is not touched. */
void fy_end_watch(fy_watch *watch, ferry_mailbox_ *mailbox);

/* Whether the scope being released is still running, so that its inputs are there to compare. */
extern _Thread_local bool fy_inputs_are_alive;
