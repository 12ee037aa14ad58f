#include "target.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fail.h"
#include "locks.h"
#include "names.h"

enum { MOST_LINKS = 40 };

static _Noreturn void fail(const char *name) { err(EXIT_FAILED, "cannot write %s", name); }

static void join(char *path, const char *folder, const char *file, const char *name) {
    errno = ENAMETOOLONG;
    if (snprintf(path, PATH_MAX, "%s/%s", folder, file) >= PATH_MAX) fail(name);
}

/* Links are followed one at a time: realpath would refuse a dangling one, and would take a link in
 * /proc/PID/fd for the file's name rather than for an open descriptor. */
target target_of(const char *name) {
    target t = {.descriptor = -1};
    if (is_standard(name)) return (target){.descriptor = STDOUT_FILENO, .is_stream = true};
    join(t.path, *name == '/' ? "" : ".", name, name);
    for (int links = 0; links < MOST_LINKS; links++) {
        char parent[PATH_MAX], folder[PATH_MAX], file[PATH_MAX], own[PATH_MAX];
        const char *slash = strrchr(t.path, '/');
        snprintf(file, sizeof file, "%s", slash + 1);
        snprintf(parent, sizeof parent, "%.*s", (int)(slash + 1 - t.path), t.path);
        if (!realpath(parent, folder)) fail(name);
        join(t.path, folder, file, name);

        struct stat status;
        struct statfs system;
        if (lstat(t.path, &status) != 0 || S_ISREG(status.st_mode)) return t;
        t.is_stream = !S_ISLNK(status.st_mode) ||
                      (statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC);
        if (realpath("/proc/self/fd", own) && strcmp(folder, own) == 0)
            t.descriptor = (int)strtol(file, NULL, 10);
        if (t.is_stream) return t;

        const ssize_t length = readlink(t.path, file, sizeof file - 1);
        if (length < 0) fail(name);
        file[length] = '\0';
        join(t.path, *file == '/' ? "" : folder, file, name);
    }
    errno = ELOOP;
    fail(name);
}

static bool is_same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The paths count too, since another process may replace the file between two calls of stat. */
bool is_rewrite(const char *in, const char *out) {
    const target t = target_of(out);
    char path[PATH_MAX];
    struct stat read, written;
    if (t.is_stream || stat(t.path, &written) != 0) return false;
    if (is_standard(in)) return fstat(STDIN_FILENO, &read) == 0 && is_same_inode(&read, &written);
    return (realpath(in, path) && strcmp(path, t.path) == 0) ||
           (stat(in, &read) == 0 && is_same_inode(&read, &written));
}

bool target_can_lock(const char *name) {
    const int descriptor = open(name, O_WRONLY);
    struct flock query = {.l_type = F_WRLCK, .l_start = REWRITE_LOCK_BYTE, .l_len = 1};
    const bool has_locks = fcntl(descriptor, F_OFD_GETLK, &query) == 0;
    if (descriptor >= 0) close(descriptor);
    return has_locks;
}

void target_lock(const char *name) {
    if (target_of(name).is_stream) return;
    for (int descriptor; (descriptor = open(name, O_WRONLY | O_CLOEXEC)) >= 0; close(descriptor)) {
        struct stat locked, named;
        /* The lock's last holder may have put a new file under the name. */
        if (!lock_bytes(descriptor, F_WRLCK, REWRITE_LOCK_BYTE, 1) ||
            fstat(descriptor, &locked) != 0 || stat(name, &named) != 0 ||
            is_same_inode(&locked, &named))
            return;
    }
}

/* Access lists are extended attributes. Those that the destination already has stay. */
static void copy_attributes(int to, int from, int flags) {
    static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
    const ssize_t used = flistxattr(from, names, sizeof names);
    for (const char *key = names; key < names + used; key += strlen(key) + 1) {
        const ssize_t bytes = fgetxattr(from, key, value, sizeof value);
        const bool is_label = strncmp(key, "user.", 5) == 0;
        if (bytes >= 0 && (is_label || strcmp(key, "system.posix_acl_access") == 0))
            fsetxattr(to, key, value, (size_t)bytes, is_label ? flags : 0);
    }
}

/* As cp does. The space is claimed first and signals wait, so that only a fault of the disk can
 * stop it halfway, and the draft is then kept. */
static void copy_over(int old, int fresh, const char *name, char *draft) {
    const off_t bytes = lseek(fresh, 0, SEEK_END);
    if (bytes > 0 && fallocate(old, FALLOC_FL_KEEP_SIZE, 0, bytes) != 0 && errno != EOPNOTSUPP)
        fail(name);
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    char kept[PATH_MAX];
    snprintf(kept, sizeof kept, "%s", draft);
    *draft = '\0';
    off_t done = 0;
    while (done < bytes && sendfile(old, fresh, &done, (size_t)(bytes - done)) > 0) continue;
    if (done < bytes || ftruncate(old, bytes) != 0 || fsync(old) != 0)
        err(EXIT_FAILED, "cannot copy the result, which is in %s, over %s", kept, name);
    copy_attributes(old, fresh, 0);
    unlink(kept);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

void target_replace(const char *name, char *draft) {
    const target t = target_of(name);
    const mode_t mask = umask(0);
    umask(mask);
    struct stat status = {.st_mode = 0666 & ~mask};
    const int fresh = open(draft, O_RDONLY), old = open(t.path, O_WRONLY);
    if (fresh < 0 || (old < 0 ? errno != ENOENT : fstat(old, &status) != 0)) fail(name);
    /* A rename would part the file from its other hard links, or from its owner. */
    if (old >= 0 && (status.st_nlink > 1 || fchown(fresh, status.st_uid, status.st_gid) != 0)) {
        copy_over(old, fresh, name, draft);
    } else {
        if (old >= 0) copy_attributes(fresh, old, XATTR_CREATE);
        fchmod(fresh, status.st_mode & 0777);
        if (rename(draft, t.path) != 0) fail(name);
    }
    close(fresh);
    if (old >= 0) close(old);
}
