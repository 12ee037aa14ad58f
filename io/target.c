#include "target.h"

#include <ftw.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "locks.h"
#include "text.h"

enum { MOST_LINKS = 40, OPEN_FOLDERS = 16, MOST_REMOVALS = 100 };

#define CANNOT_WRITE(name) IO_SYSTEM_FAIL("cannot write %s", name)

static bool join(char *path, const char *folder, const char *file) {
    errno = ENAMETOOLONG;
    if (!io_print(path, PATH_MAX, "%s/%s", folder, file)) return false;
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';) path[--end] = '\0';
    return true;
}

static void note_stream(io_target *t, const char *folder, const char *file) {
    struct statfs system;
    char own[PATH_MAX];
    t->is_stream = !S_ISLNK(t->status.st_mode) ||
                   (statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC);
    if (realpath("/proc/self/fd", own) && strcmp(folder, own) == 0)
        t->descriptor = (int)strtol(file, NULL, 10);
}

/* Links are followed one at a time: realpath would refuse a dangling one, and would take a link in
 * /proc/PID/fd for the file's name rather than for an open descriptor. */
ferry_status io_find_target(io_target *t, const char *name) {
    *t = (io_target){.descriptor = -1};
    if (!join(t->path, *name == '/' ? "" : ".", name)) return CANNOT_WRITE(name);
    for (int links = 0; links < MOST_LINKS; links++) {
        char folder[PATH_MAX], file[PATH_MAX];
        char *slash = strrchr(t->path, '/');
        IO_PRINT(file, "%s", slash + 1);
        slash[1] = '\0';
        if (!realpath(t->path, folder) || !join(t->path, folder, file)) return CANNOT_WRITE(name);
        if (lstat(t->path, &t->status) != 0) t->status = (struct stat){0};
        const mode_t mode = t->status.st_mode;
        if (!mode || S_ISREG(mode) || S_ISDIR(mode)) return FERRY_OK;
        note_stream(t, folder, file);
        if (t->is_stream) return FERRY_OK;
        const ssize_t length = readlink(t->path, file, sizeof file - 1);
        if (length < 0) return CANNOT_WRITE(name);
        file[length] = '\0';
        if (!join(t->path, *file == '/' ? "" : folder, file)) return CANNOT_WRITE(name);
    }
    errno = ELOOP;
    return CANNOT_WRITE(name);
}

bool io_is_as_found(const io_target *target) {
    const struct stat *then = &target->status;
    struct stat now;
    if (stat(target->path, &now) != 0) return !then->st_mode;
    return now.st_ino == then->st_ino && now.st_size == then->st_size &&
           now.st_mtime == then->st_mtime && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

ferry_status io_open_stream(int *descriptor, const io_target *t, const char *name) {
    /* Appending keeps what another process's descriptor has written; a disk has no end. */
    struct stat status;
    const int append = stat(t->path, &status) == 0 && S_ISREG(status.st_mode) ? O_APPEND : 0;
    *descriptor = t->descriptor >= 0 ? fcntl(t->descriptor, F_DUPFD_CLOEXEC, 0)
                                     : open(t->path, O_WRONLY | O_CLOEXEC | append);
    if (*descriptor < 0) return CANNOT_WRITE(name);
    if (!isatty(*descriptor)) return FERRY_OK;
    return IO_FAIL("%s is a terminal; redirect it to a file or a pipe", name);
}

int io_lock_target(const io_target *target) {
    if (target->is_stream) return -1;
    for (int held; (held = open(target->path, O_WRONLY | O_CLOEXEC)) >= 0; close(held)) {
        struct stat locked, named;
        /* The lock's last holder may have put a new file under the name. */
        if (!io_lock_bytes(held, F_WRLCK, IO_REWRITE_LOCK_BYTE, 1) || fstat(held, &locked) != 0 ||
            stat(target->path, &named) != 0 || locked.st_ino == named.st_ino)
            return held;
    }
    return -1;
}

/* Access lists are extended attributes. Those that the destination already has stay. */
static void copy_attributes(int to, int from, int flags) {
    char *names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
    if (!names) return;
    char *value = names + XATTR_LIST_MAX;
    const ssize_t used = flistxattr(from, names, XATTR_LIST_MAX);
    for (const char *key = names; key - names < used; key += strlen(key) + 1) {
        const ssize_t bytes = fgetxattr(from, key, value, XATTR_SIZE_MAX);
        const bool is_label = strncmp(key, "user.", 5) == 0;
        if (bytes >= 0 && (is_label || strcmp(key, "system.posix_acl_access") == 0))
            fsetxattr(to, key, value, (size_t)bytes, is_label ? flags : 0);
    }
    free(names);
}

/* As cp does. The space is claimed first and signals wait, so that only a fault of the disk can
 * stop it halfway, and the draft is then kept. */
static ferry_status copy_over(int old, int fresh, char *draft, const char *name) {
    const off_t bytes = lseek(fresh, 0, SEEK_END);
    if (bytes > 0 && fallocate(old, FALLOC_FL_KEEP_SIZE, 0, bytes) != 0 && errno != EOPNOTSUPP)
        return CANNOT_WRITE(name);
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    off_t done = 0;
    while (done < bytes && sendfile(old, fresh, &done, (size_t)(bytes - done)) > 0) continue;
    ferry_status status = FERRY_OK;
    if (done < bytes || ftruncate(old, bytes) != 0 || fsync(old) != 0) {
        status = IO_SYSTEM_FAIL("cannot copy the result, which is in %s, over %s", draft, name);
    } else {
        copy_attributes(old, fresh, 0);
        unlink(draft);
    }
    *draft = '\0';
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return status;
}

static ferry_status replace_open_file(const io_target *t, int old, int fresh, char *draft,
                                      const char *name) {
    struct stat status;
    if (fresh < 0 || (old < 0 ? errno != ENOENT : fstat(old, &status) != 0))
        return CANNOT_WRITE(name);
    if (old >= 0) {
        /* A rename would part the file from its other hard links, or from its owner. */
        if (status.st_nlink > 1 || fchown(fresh, status.st_uid, status.st_gid) != 0)
            return copy_over(old, fresh, draft, name);
        copy_attributes(fresh, old, XATTR_CREATE);
        fchmod(fresh, status.st_mode & 0777);
    }
    if (rename(draft, t->path) != 0) return CANNOT_WRITE(name);
    *draft = '\0';
    return FERRY_OK;
}

ferry_status io_replace_file(const io_target *t, char *draft, const char *name) {
    const int fresh = open(draft, O_RDONLY | O_CLOEXEC), old = open(t->path, O_WRONLY | O_CLOEXEC);
    const ferry_status status = replace_open_file(t, old, fresh, draft, name);
    if (fresh >= 0) close(fresh);
    if (old >= 0) close(old);
    return status;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    return remove(path) != 0 && errno != ENOENT && errno != ENOTEMPTY;
}

/* Other threads or ranks may still be adding files. */
void io_remove_folder(const char *path) {
    for (int i = 0; i < MOST_REMOVALS && access(path, F_OK) == 0; i++)
        if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) > 0) return;
}

/* The old folder is whole under a hidden name until the new one has taken its place. */
ferry_status io_replace_folder(const io_target *t, const char *draft, const char *name) {
    char aside[PATH_MAX + sizeof ".old"];
    IO_PRINT(aside, "%s.old", draft);
    const bool replaces = t->status.st_mode;
    if (replaces) chmod(draft, t->status.st_mode & 07777);
    if (replaces && rename(t->path, aside) != 0) return CANNOT_WRITE(name);
    if (rename(draft, t->path) != 0) {
        const ferry_status status = CANNOT_WRITE(name);
        if (replaces) rename(aside, t->path);
        return status;
    }
    if (replaces) io_remove_folder(aside);
    return FERRY_OK;
}
