/* The file that an output's name stands for, and how a finished draft takes its place. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "error.h"

typedef struct {
    char path[PATH_MAX]; /* at the end of any symbolic links; it need not exist */
    int descriptor;      /* of this process, for /dev/stdout and the like; else -1 */
    bool is_stream;      /* a descriptor, a pipe or a device: written from start to end */
    struct stat status;  /* zeros if nothing is there */
} io_target;

ferry_status io_find_target(io_target *target, const char *name);

/* Whether it is still the file that was found, with the same contents. */
bool io_is_as_found(const io_target *target);

ferry_status io_open_stream(int *descriptor, const io_target *target, const char *name);

/* Waits for others that build on this file's contents, and holds them off until the descriptor is
 * closed. That is -1 where there is no file. */
int io_lock_target(const io_target *target);

/* Gives the draft's contents to the target. `draft` is emptied once it is not to be removed. */
ferry_status io_replace_file(const io_target *target, char *draft, const char *name);
ferry_status io_replace_folder(const io_target *target, const char *draft, const char *name);

void io_remove_folder(const char *path);
