/* The file that OUT names, and how a finished draft takes its place. Each function exits on
 * failure. */
#pragma once

#include <limits.h>
#include <stdbool.h>

typedef struct {
    char path[PATH_MAX]; /* at the end of any symbolic links; it need not exist */
    int descriptor;      /* of this process, for - and /dev/stdout and the like; else -1 */
    bool is_stream;      /* a descriptor, a pipe or a device: written from start to end */
} target;

target target_of(const char *name);

/* Whether writing OUT replaces the file that IN is read from. */
bool is_rewrite(const char *in, const char *out);

/* Waits for other ferry commands that build on this file's contents, and holds them off until this
 * process ends. */
void target_lock(const char *name);

/* False where target_lock would do nothing, for want of a file or of locks on its file system. */
bool target_can_lock(const char *name);

/* Gives the draft's contents to the target. The draft is gone on success. */
void target_replace(const char *name, char *draft);
