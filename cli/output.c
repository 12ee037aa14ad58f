#include "output.h"

#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"

static const char *name;
static char target[PATH_MAX], draft[PATH_MAX + sizeof "/.ferry-XXXXXX"];
static FILE *file;

static void remove_draft(void) {
    if (*draft) unlink(draft);
}

static void stop(int signal_number) {
    if (*draft) unlink(draft);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static _Noreturn void fail(void) { err(EXIT_FAILED, "cannot write %s", name); }

static FILE *open_draft(mode_t mode) {
    atexit(remove_draft);
    const int stoppers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof stoppers / sizeof *stoppers; i++)
        if (signal(stoppers[i], stop) == SIG_IGN) signal(stoppers[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", target);
    snprintf(draft, sizeof draft, "%s/.ferry-XXXXXX", dirname(folder));
    int descriptor = mkstemp(draft);
    if (descriptor < 0) fail();
    fchmod(descriptor, mode);
    return fdopen(descriptor, "wb");
}

void output_open(const char *path) {
    name = path;
    mode_t mask = umask(0);
    umask(mask);
    struct stat old = {.st_mode = S_IFREG | (0666 & ~mask)};
    if (stat(path, &old) == 0 && access(path, W_OK) != 0) fail();
    /* A link keeps pointing at the file, and a device or a pipe is not replaced. */
    if (!realpath(path, target)) snprintf(target, sizeof target, "%s", path);
    file = S_ISREG(old.st_mode) ? open_draft(old.st_mode & 0777) : fopen(path, "wb");
    if (!file) fail();
}

void output_write(const void *data, size_t bytes) {
    if (bytes && fwrite(data, 1, bytes, file) != bytes) fail();
}

void output_commit(void) {
    if (fflush(file) != 0 || (*draft && fsync(fileno(file)) != 0) || fclose(file) != 0) fail();
    if (*draft && rename(draft, target) != 0) fail();
    *draft = '\0';
}
