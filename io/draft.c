#include "draft.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "locks.h"
#include "source.h"

enum { COPIED_BYTES = 1 << 20 };

#define CANNOT_WRITE(draft) IO_SYSTEM_FAIL("cannot write %s", (draft)->name)

/* The lock guards the list, and each draft's paths. */
static pthread_mutex_t drafts_lock = PTHREAD_MUTEX_INITIALIZER;
static io_draft *newest;

/* A child that was forked leaves its parent's drafts alone. */
static void remove_draft(io_draft *draft) {
    if (draft->process != getpid()) return;
    if (*draft->path) unlink(draft->path);
    if (*draft->folder) io_remove_folder(draft->folder);
    *draft->path = *draft->folder = '\0';
}

static void lock_drafts(void) { pthread_mutex_lock(&drafts_lock); }
static void unlock_drafts(void) { pthread_mutex_unlock(&drafts_lock); }

void io_abandon_drafts(void) {
    lock_drafts();
    for (io_draft *draft = newest; draft; draft = draft->older) remove_draft(draft);
}

__attribute__((destructor)) static void remove_drafts(void) {
    io_abandon_drafts();
    unlock_drafts();
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(lock_drafts, unlock_drafts, unlock_drafts);
}

static ferry_status create_files(io_draft *draft, bool is_folder) {
    const io_target *t = &draft->target;
    if (!t->is_stream && t->status.st_mode && access(t->path, W_OK) != 0)
        return CANNOT_WRITE(draft);
    const char *folder = t->is_stream ? io_temporary_folder() : t->path;
    const int length =
        (int)(t->is_stream ? strlen(folder) : (size_t)(strrchr(folder, '/') - folder));
    uint64_t number = 0;
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    if (getentropy(&number, sizeof number) != 0 ||
        !IO_PRINT(path, "%.*s/.ferry-%016" PRIx64 ".d", length, folder, number))
        return CANNOT_WRITE(draft);
    if (is_folder && mkdir(path, 0777) != 0) return CANNOT_WRITE(draft);
    if (is_folder) IO_PRINT(draft->folder, "%s", path);
    *strrchr(path, '.') = '\0';
    /* What replaces a file may be private, until it gets that file's mode. */
    draft->descriptor =
        open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, t->status.st_mode ? 0600 : 0666);
    if (draft->descriptor < 0 && t->is_stream)
        return IO_SYSTEM_FAIL("cannot write a copy of %s in TMPDIR (%s)", draft->name, folder);
    if (draft->descriptor < 0) return CANNOT_WRITE(draft);
    IO_PRINT(draft->path, "%s", path);
    return FERRY_OK;
}

static ferry_status join_draft(io_draft *draft) {
    char paths[2][PATH_MAX];
    memcpy(paths[0], draft->path, PATH_MAX);
    memcpy(paths[1], draft->folder, PATH_MAX);
    draft->team.share(paths, sizeof paths);
    if (draft->team.rank == 0) return FERRY_OK;
    lock_drafts();
    memcpy(draft->path, paths[0], PATH_MAX);
    memcpy(draft->folder, paths[1], PATH_MAX);
    unlock_drafts();
    draft->descriptor = open(paths[0], O_RDWR | O_CLOEXEC);
    if (draft->descriptor >= 0) return FERRY_OK;
    return IO_SYSTEM_FAIL("rank %d cannot write %s, whose folder all ranks must share",
                          draft->team.rank, draft->name);
}

ferry_status io_open_draft(io_draft *draft, bool is_folder) {
    draft->descriptor = draft->stream = -1;
    draft->process = getpid();
    pthread_mutex_init(&draft->lock, NULL);
    lock_drafts();
    draft->older = newest;
    newest = draft;
    const ferry_status status = draft->team.rank == 0 ? create_files(draft, is_folder) : FERRY_OK;
    unlock_drafts();
    IO_TRY(status);
    if (draft->target.is_stream)
        IO_TRY(io_open_stream(&draft->stream, &draft->target, draft->name));
    if (draft->team.size > 1) IO_TRY(join_draft(draft));
    if (draft->team.watch) draft->team.watch(draft->path);
    return FERRY_OK;
}

void io_close_draft(io_draft *draft) {
    if (!draft->process) return;
    lock_drafts();
    remove_draft(draft);
    io_draft **link = &newest;
    while (*link != draft) link = &(*link)->older;
    *link = draft->older;
    unlock_drafts();
    if (draft->descriptor >= 0) close(draft->descriptor);
    if (draft->stream >= 0) close(draft->stream);
    draft->process = 0;
}

/* An NFS client widens a write to whole pages, and so to other ranks' bytes, unless it holds a lock
 * on the range. The lock also makes it drop the pages that it has cached. File systems that answer
 * ENOSYS, such as Lustre, need neither. A process's threads share its locks, so they take turns. */
ferry_status io_hold_range(io_draft *draft, short type, int64_t first, int64_t bytes) {
    if (draft->team.size <= 1) return FERRY_OK;
    pthread_mutex_lock(&draft->lock);
    if (io_lock_bytes(draft->descriptor, type, first, io_max(bytes, 1)) || errno == ENOSYS)
        return FERRY_OK;
    pthread_mutex_unlock(&draft->lock);
    return IO_SYSTEM_FAIL("several ranks can write %s only where files can be locked", draft->name);
}

ferry_status io_let_go(io_draft *draft, ferry_status status) {
    if (draft->team.size <= 1) return status;
    io_lock_bytes(draft->descriptor, F_UNLCK, 0, IO_REWRITE_LOCK_BYTE);
    pthread_mutex_unlock(&draft->lock);
    return status;
}

ferry_status io_write(io_draft *draft, const void *data, int64_t bytes, int64_t offset) {
    IO_TRY(io_hold_range(draft, F_WRLCK, offset, bytes));
    return io_let_go(draft, io_write_all(draft->descriptor, data, bytes, offset, draft->name));
}

ferry_status io_resize(io_draft *draft, int64_t bytes) {
    return ftruncate(draft->descriptor, bytes) == 0 ? FERRY_OK : CANNOT_WRITE(draft);
}

/* An offset of -1 writes to the stream. */
ferry_status io_copy(io_draft *draft, int from, int64_t first, int64_t bytes, int64_t offset) {
    char *buffer = malloc(COPIED_BYTES);
    ferry_status status = buffer ? FERRY_OK : IO_NO_MEMORY(draft->name);
    for (int64_t done = 0; done < bytes && status == FERRY_OK; done += COPIED_BYTES) {
        const int64_t own = io_min(bytes - done, COPIED_BYTES);
        status = io_read_all(from, buffer, own, first + done, draft->name);
        if (status != FERRY_OK) break;
        status = offset < 0 ? io_write_all(draft->stream, buffer, own, -1, draft->name)
                            : io_write(draft, buffer, own, offset + done);
    }
    free(buffer);
    return status;
}

/* What replaces something reaches the disk first, or a crash could lose both. Closing a descriptor
 * brings the errors that NFS has kept back. */
ferry_status io_finish_draft(io_draft *draft) {
    const bool replaces = !draft->target.is_stream && access(draft->target.path, F_OK) == 0;
    if (replaces && (*draft->folder ? syncfs : fsync)(draft->descriptor) != 0)
        return CANNOT_WRITE(draft);
    const int twin = fcntl(draft->descriptor, F_DUPFD_CLOEXEC, 0);
    if (twin < 0 || close(twin) != 0) return CANNOT_WRITE(draft);
    if (draft->team.size > 1) draft->team.meet();
    lock_drafts();
    if (draft->team.rank > 0) *draft->path = *draft->folder = '\0';
    unlock_drafts();
    return FERRY_OK;
}

ferry_status io_place_draft(io_draft *draft) {
    if (draft->target.is_stream)
        return io_copy(draft, draft->descriptor, 0, lseek(draft->descriptor, 0, SEEK_END), -1);
    lock_drafts();
    const ferry_status status = *draft->folder
                                    ? io_replace_folder(&draft->target, draft->folder, draft->name)
                                    : io_replace_file(&draft->target, draft->path, draft->name);
    unlock_drafts();
    return status;
}

/* The draft's own name goes when it is closed. */
bool io_place_new_draft(io_draft *draft) { return link(draft->path, draft->target.path) == 0; }
