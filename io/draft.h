/* An output is written under a hidden name, and so appears whole or not at all. */
#pragma once

#include <pthread.h>

#include "target.h"

/* The processes that write one output. All call each function together, and none returns from one
 * after another has failed. */
typedef struct {
    int rank, size;
    void (*share)(void *data, size_t bytes); /* gives all the first one's */
    void (*meet)(void);
    void (*watch)(const char *draft); /* is told of a file that they all have until the commit */
} io_team;

typedef struct io_draft {
    const char *name; /* of the output, for messages */
    io_target target;
    io_team team;
    char path[PATH_MAX];   /* empty once it is gone */
    char folder[PATH_MAX]; /* beside that file, where the output is a folder; else empty */
    int descriptor, stream;
    pthread_mutex_t lock;
    pid_t process;
    struct io_draft *older;
} io_draft;

/* The name, the target and the team must be set. Close the draft even if this fails. */
ferry_status io_open_draft(io_draft *draft, bool is_folder);

/* Removes it, unless it has been placed. */
void io_close_draft(io_draft *draft);

/* Around each read and write of the file. `type` is F_RDLCK or F_WRLCK. */
ferry_status io_hold_range(io_draft *draft, short type, int64_t first, int64_t bytes);
ferry_status io_let_go(io_draft *draft, ferry_status status);

ferry_status io_write(io_draft *draft, const void *data, int64_t bytes, int64_t offset);
ferry_status io_resize(io_draft *draft, int64_t bytes);

/* Takes bytes of another file. */
ferry_status io_copy(io_draft *draft, int from, int64_t first, int64_t bytes, int64_t offset);

/* All ranks finish the draft, and the first then places it. */
ferry_status io_finish_draft(io_draft *draft);
ferry_status io_place_draft(io_draft *draft);

/* Places it only if no file has the target's name, and says whether it did. */
bool io_place_new_draft(io_draft *draft);

/* For a process that a signal is about to end. No draft is opened, placed or closed afterwards. */
void io_abandon_drafts(void);
