#include "output.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"
#include "launcher.h"
#include "locks.h"
#include "names.h"
#include "target.h"
#include "team.h"

enum { COPIED_BYTES = 1 << 20 };

static const char *name;
static char draft[PATH_MAX + sizeof "/.ferry-XXXXXX"];
static int descriptor;

/* A rank that fails in a write still holds its range. The others must not wait for that, or they
 * would never come to hear of the failure. */
static void remove_draft(void) {
    if (!*draft) return;
    unlink(draft);
    lock_bytes(descriptor, F_UNLCK, 0, REWRITE_LOCK_BYTE);
}

static void stop(int signal_number) {
    if (*draft) unlink(draft);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static _Noreturn void fail(void) { err(EXIT_FAILED, "cannot write %s", name); }

static void create_draft(target *t) {
    if (access(t->path, W_OK) != 0 && errno != ENOENT) fail();
    snprintf(draft, sizeof draft, "%s/.ferry-XXXXXX", dirname(t->path));
    descriptor = mkstemp(draft);
    if (descriptor < 0) fail();
    launcher_stamp(descriptor);
}

bool is_stream(const char *path) { return target_of(path).is_stream; }

void output_open(const char *path) {
    name = is_standard(path) ? "standard output" : path;
    signal(SIGXFSZ, SIG_IGN);
    target t = target_of(path);
    if (t.is_stream) {
        /* Appending keeps what another process's descriptor has written; a disk has no end. */
        struct stat status;
        const int append = stat(t.path, &status) == 0 && S_ISREG(status.st_mode) ? O_APPEND : 0;
        descriptor = t.descriptor >= 0 ? dup(t.descriptor) : open(t.path, O_WRONLY | append);
        if (descriptor < 0) fail();
        if (isatty(descriptor))
            errx(EXIT_FAILED, "%s is a terminal; redirect it to a file or a pipe", name);
        return;
    }
    atexit(remove_draft);
    const int stoppers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGBUS, SIGPIPE};
    for (size_t i = 0; i < sizeof stoppers / sizeof *stoppers; i++)
        if (signal(stoppers[i], stop) == SIG_IGN) signal(stoppers[i], SIG_IGN);
    if (team_rank() == 0) create_draft(&t);
    team_share(draft, sizeof draft);
    if (team_rank() > 0 && (descriptor = open(draft, O_RDWR)) < 0)
        err(EXIT_FAILED, "rank %d cannot write %s, whose folder all ranks must share", team_rank(),
            name);
    team_watch(draft);
}

/* An NFS client widens a write to whole pages, and so to other ranks' bytes, unless it holds a lock
 * on the range. File systems that answer ENOSYS, such as Lustre, write only the bytes given. */
static void lock_among_ranks(short type, int64_t first, int64_t bytes) {
    if (team_size() > 1 && !lock_bytes(descriptor, type, first, bytes) && errno != ENOSYS)
        err(EXIT_FAILED, "several ranks can write %s only where files can be locked", name);
}

void output_write_runs(const void *data, runs where, int64_t base) {
    if (where.bytes == 0 || where.count == 0) return;
    team_check();
    const int64_t first = base + where.first, span = (where.count - 1) * where.step + where.bytes;
    lock_among_ranks(F_WRLCK, first, span);
    for (int64_t run = 0; run < where.count; run++)
        for (int64_t done = 0, wrote; done < where.bytes; done += wrote) {
            const char *at = (const char *)data + run * where.bytes + done;
            const size_t left = (size_t)(where.bytes - done);
            wrote = *draft ? pwrite(descriptor, at, left, first + run * where.step + done)
                           : write(descriptor, at, left);
            if (wrote < 0) fail();
        }
    lock_among_ranks(F_UNLCK, first, span);
}

/* The lock also makes an NFS client drop the pages that it has cached. */
void output_read_runs(void *data, runs where, int64_t base) {
    const int64_t first = base + where.first, span = (where.count - 1) * where.step + where.bytes;
    lock_among_ranks(F_RDLCK, first, span);
    for (int64_t run = 0; run < where.count; run++)
        for (int64_t done = 0, got; done < where.bytes; done += got) {
            got = pread(descriptor, (char *)data + run * where.bytes + done,
                        (size_t)(where.bytes - done), first + run * where.step + done);
            if (got <= 0) errx(EXIT_FAILED, "cannot read back what was written to %s", name);
        }
    lock_among_ranks(F_UNLCK, first, span);
}

void output_write(const void *data, int64_t bytes, int64_t offset) {
    output_write_runs(data, (runs){0, bytes, 0, 1}, offset);
}

void output_copy(int source, int64_t from, int64_t bytes, int64_t offset) {
    static char buffer[COPIED_BYTES];
    for (int64_t done = 0, got; done < bytes; done += got) {
        const int64_t wanted = bytes - done < COPIED_BYTES ? bytes - done : COPIED_BYTES;
        got = pread(source, buffer, (size_t)wanted, from + done);
        if (got <= 0) errx(EXIT_FAILED, "cannot read what %s holds, in order to keep it", name);
        output_write(buffer, got, offset + done);
    }
}

void output_commit(void) {
    if ((*draft && fsync(descriptor) != 0) || close(descriptor) != 0) fail();
    team_meet();
    if (*draft && team_rank() == 0) target_replace(name, draft);
    *draft = '\0';
}

const char *output_draft(void) { return draft; }
