/* A library for LD_PRELOAD that stands in for systems which the tests do not have. Each MOCK_
 * variable in the environment turns one of them on. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

enum { PAGE_BYTES = 4096 };

static _Thread_local struct flock held;

/* Long enough for another rank to get ahead. */
enum { DELAY_MICROSECONDS = 200000 };

/* MOCK_SLOW_LOCKS: each lock comes late. */
EXPORTED int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (command == F_OFD_SETLKW) held = *(struct flock *)argument;
    if (command == F_OFD_SETLKW && getenv("MOCK_SLOW_LOCKS")) usleep(DELAY_MICROSECONDS);
    return REAL(fcntl)(descriptor, command, argument);
}

/* MOCK_NFS: a write outside a lock takes along the start of its page, as this client last saw it.
 * MOCK_FULL_DISK: no write succeeds. */
EXPORTED ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset) {
    static const char stale[PAGE_BYTES];
    const int is_locked = held.l_type == F_WRLCK && held.l_start <= offset &&
                          offset + (off_t)bytes <= held.l_start + held.l_len;
    if (getenv("MOCK_NFS") && !is_locked)
        REAL(pwrite)(descriptor, stale, offset % PAGE_BYTES, offset - offset % PAGE_BYTES);
    if (getenv("MOCK_FULL_DISK")) usleep(DELAY_MICROSECONDS);
    errno = ENOSPC;
    return getenv("MOCK_FULL_DISK") ? -1 : REAL(pwrite)(descriptor, data, bytes, offset);
}

/* MOCK_NO_XATTR: a file system without extended attributes. */
EXPORTED ssize_t getxattr(const char *path, const char *key, void *value, size_t size) {
    errno = ENOTSUP;
    return getenv("MOCK_NO_XATTR") ? -1 : REAL(getxattr)(path, key, value, size);
}

/* MOCK_SHRINK=N: another program cuts in.npy to N bytes just after its header is read. */
EXPORTED ssize_t pread(int descriptor, void *into, size_t bytes, off_t offset) {
    const ssize_t got = REAL(pread)(descriptor, into, bytes, offset);
    const char *length = getenv("MOCK_SHRINK");
    if (length && truncate("in.npy", strtol(length, NULL, 10)) != 0) abort();
    return got;
}

/* MOCK_NO_NVRTC: the compiler's library is not installed. */
EXPORTED void *dlopen(const char *path, int flags) {
    const int is_missing = getenv("MOCK_NO_NVRTC") && path && strstr(path, "libnvrtc");
    return REAL(dlopen)(is_missing ? "/nowhere/libnvrtc.so" : path, flags);
}

/* MOCK_ROOT=FOLDER: the control groups' files lie under that folder. */
EXPORTED FILE *fopen(const char *path, const char *mode) {
    const char *root = getenv("MOCK_ROOT");
    char moved[PATH_MAX];
    snprintf(moved, sizeof moved, "%s%s", root && strstr(path, "/cgroup") ? root : "", path);
    return REAL(fopen)(moved, mode);
}
