#include "output.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"
#include "names.h"
#include "team.h"

static const char *name;
static char target[PATH_MAX], draft[PATH_MAX + sizeof "/.ferry-XXXXXX"];
static int descriptor;

static void remove_draft(void) {
    if (*draft) unlink(draft);
}

static void stop(int signal_number) {
    if (*draft) unlink(draft);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static _Noreturn void fail(void) { err(EXIT_FAILED, "cannot write %s", name); }

static void create_draft(void) {
    mode_t mask = umask(0);
    umask(mask);
    struct stat old = {.st_mode = 0666 & ~mask};
    if (stat(name, &old) == 0 && access(name, W_OK) != 0) fail();
    /* A link keeps pointing at the file. */
    if (!realpath(name, target)) snprintf(target, sizeof target, "%s", name);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", target);
    snprintf(draft, sizeof draft, "%s/.ferry-XXXXXX", dirname(folder));
    descriptor = mkstemp(draft);
    if (descriptor < 0) fail();
    fchmod(descriptor, old.st_mode & 0777);
}

bool is_stream(const char *path) {
    struct stat status;
    return is_standard(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

void output_open(const char *path) {
    name = is_standard(path) ? "standard output" : path;
    signal(SIGXFSZ, SIG_IGN);
    if (is_stream(path)) {
        descriptor = is_standard(path) ? STDOUT_FILENO : open(path, O_WRONLY);
        if (descriptor < 0) fail();
        if (isatty(descriptor))
            errx(EXIT_FAILED, "%s is a terminal; redirect it to a file or a pipe", name);
        return;
    }
    atexit(remove_draft);
    const int stoppers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGBUS, SIGPIPE};
    for (size_t i = 0; i < sizeof stoppers / sizeof *stoppers; i++)
        if (signal(stoppers[i], stop) == SIG_IGN) signal(stoppers[i], SIG_IGN);
    if (team_rank() == 0) create_draft();
    team_share(draft, sizeof draft);
    if (team_rank() > 0 && (descriptor = open(draft, O_WRONLY)) < 0)
        err(EXIT_FAILED, "rank %d cannot write %s, whose folder all ranks must share", team_rank(),
            name);
}

void output_write(const void *data, int64_t bytes, int64_t offset) {
    for (int64_t done = 0, wrote; done < bytes; done += wrote) {
        const char *at = (const char *)data + done;
        wrote = *draft ? pwrite(descriptor, at, (size_t)(bytes - done), offset + done)
                       : write(descriptor, at, (size_t)(bytes - done));
        if (wrote < 0) fail();
    }
}

void output_commit(void) {
    if ((*draft && fsync(descriptor) != 0) || close(descriptor) != 0) fail();
    team_meet();
    if (*draft && team_rank() == 0 && rename(draft, target) != 0) fail();
    *draft = '\0';
}

const char *output_draft(void) { return draft; }
