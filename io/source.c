#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPOOLED_BYTES = 256 << 10 };

ferry_status io_read_some(int descriptor, void *into, int64_t most, int64_t offset, int64_t *got,
                          const char *name) {
    for (*got = 0; *got < most;) {
        char *at = (char *)into + *got;
        const size_t left = (size_t)(most - *got);
        const ssize_t more =
            offset < 0 ? read(descriptor, at, left) : pread(descriptor, at, left, offset + *got);
        if (more == 0) break;
        if (more < 0 && errno != EINTR) return IO_SYSTEM_FAIL("cannot read %s", name);
        *got += io_max(more, 0);
    }
    return FERRY_OK;
}

ferry_status io_read_all(int descriptor, void *into, int64_t bytes, int64_t offset,
                         const char *name) {
    int64_t got = 0;
    IO_TRY(io_read_some(descriptor, into, bytes, offset, &got, name));
    return got == bytes ? FERRY_OK : IO_FAIL("%s was cut short while it was being read", name);
}

ferry_status io_write_all(int descriptor, const void *data, int64_t bytes, int64_t offset,
                          const char *name) {
    for (int64_t done = 0; done < bytes;) {
        const char *at = (const char *)data + done;
        const size_t left = (size_t)(bytes - done);
        const ssize_t more =
            offset < 0 ? write(descriptor, at, left) : pwrite(descriptor, at, left, offset + done);
        if (more < 0 && errno != EINTR) return IO_SYSTEM_FAIL("cannot write %s", name);
        done += io_max(more, 0);
    }
    return FERRY_OK;
}

const char *io_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

static io_words spool_name(const io_source *source) {
    io_words name;
    IO_PRINT(name.text, "a copy of %s in TMPDIR (%s)", source->name, io_temporary_folder());
    return name;
}

static ferry_status start_spool(io_source *source) {
    if (source->descriptor >= 0) return FERRY_OK;
    char path[PATH_MAX];
    IO_PRINT(path, "%s/.ferry-XXXXXX", io_temporary_folder());
    source->descriptor = mkostemp(path, O_CLOEXEC);
    if (source->descriptor < 0) return IO_SYSTEM_FAIL("cannot write %s", spool_name(source).text);
    unlink(path);
    return io_write_all(source->descriptor, source->head, source->head_bytes, 0,
                        spool_name(source).text);
}

static ferry_status pull(io_source *source, void *into, int64_t most, int64_t *got) {
    *got = 0;
    for (int64_t more = 1; *got < most && more > 0; *got += more)
        IO_TRY(source->feed.pull(source->feed.state, (char *)into + *got, most - *got, &more));
    return FERRY_OK;
}

static ferry_status spool_until(io_source *source, int64_t end, char *buffer) {
    IO_TRY(start_spool(source));
    while (!source->is_whole && source->size < end) {
        int64_t got = 0;
        IO_TRY(pull(source, buffer, SPOOLED_BYTES, &got));
        IO_TRY(
            io_write_all(source->descriptor, buffer, got, source->size, spool_name(source).text));
        source->size += got;
        source->is_whole = got < SPOOLED_BYTES;
    }
    return FERRY_OK;
}

ferry_status io_reach(io_source *source, int64_t end) {
    if (source->is_whole || source->size >= end) return FERRY_OK;
    char *buffer = malloc(SPOOLED_BYTES);
    if (!buffer) return IO_NO_MEMORY(source->name);
    pthread_mutex_lock(&source->lock);
    const ferry_status status = *source->failure.text ? IO_FAIL("%s", source->failure.text)
                                                      : spool_until(source, end, buffer);
    if (status != FERRY_OK) IO_PRINT(source->failure.text, "%s", io_cause());
    pthread_mutex_unlock(&source->lock);
    free(buffer);
    return status;
}

ferry_status io_spool(io_source *source) {
    IO_TRY(io_reach(source, INT64_MAX));
    return start_spool(source);
}

ferry_status io_expect(io_source *source, int64_t end) {
    if (end <= (source->is_whole ? source->size : source->feed.most_bytes)) return FERRY_OK;
    return IO_FAIL("%s is cut short or damaged: it has %s%" PRId64 " of %" PRId64 " bytes",
                   source->name, source->is_whole ? "" : "at most ",
                   source->is_whole ? (int64_t)source->size : source->feed.most_bytes, end);
}

ferry_status io_require(io_source *source, int64_t end) {
    IO_TRY(io_expect(source, end));
    IO_TRY(io_reach(source, end));
    return io_expect(source, end);
}

ferry_status io_read(io_source *source, void *into, int64_t bytes, int64_t offset) {
    if (offset < 0 || offset > IO_MOST_BYTES)
        return IO_FAIL("%s is damaged: it points outside itself", source->name);
    IO_TRY(io_require(source, offset + bytes));
    if (offset + bytes > source->head_bytes)
        return io_read_all(source->descriptor, into, bytes, offset, source->name);
    memcpy(into, source->head + offset, (size_t)bytes);
    return FERRY_OK;
}

ferry_status io_check_unchanged(int descriptor, const struct stat *then, const char *name) {
    struct stat now;
    if (!S_ISREG(then->st_mode) || fstat(descriptor, &now) != 0) return FERRY_OK;
    const bool is_untouched = now.st_size == then->st_size && now.st_mtime == then->st_mtime &&
                              now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
    if (now.st_ino == then->st_ino && (is_untouched || now.st_size > then->st_size))
        return FERRY_OK;
    return IO_CHANGED(name);
}

void io_close_source(io_source *source) {
    if (!source) return;
    if (source->feed.close) source->feed.close(source->feed.state);
    if (source->descriptor >= 0) close(source->descriptor);
    free(source);
}

static io_source *new_source(int descriptor, const char *name) {
    io_source *source = calloc(1, sizeof *source);
    if (!source) return NULL;
    source->name = name;
    source->descriptor = descriptor;
    pthread_mutex_init(&source->lock, NULL);
    return source;
}

static ferry_status keep_or_close(io_source **made, io_source *source, ferry_status status) {
    if (status != FERRY_OK) io_close_source(source);
    *made = status == FERRY_OK ? source : NULL;
    return status;
}

ferry_status io_open_feed(io_source **made, io_feed feed, const char *name) {
    io_source *source = new_source(-1, name);
    if (!source) {
        feed.close(feed.state);
        return IO_NO_MEMORY(name);
    }
    source->feed = feed;
    const ferry_status status = pull(source, source->head, IO_HEAD_BYTES, &source->head_bytes);
    source->size = source->head_bytes;
    source->is_whole = source->head_bytes < IO_HEAD_BYTES;
    return keep_or_close(made, source, status);
}

/* A pipe's feed has a source of its own for its descriptor and its name. */
static ferry_status pull_pipe(void *state, void *into, int64_t most, int64_t *got) {
    const io_source *pipe = state;
    return io_read_some(pipe->descriptor, into, most, -1, got, pipe->name);
}

static void close_pipe(void *state) { io_close_source(state); }

ferry_status io_open_descriptor(io_source **made, int descriptor, const char *name) {
    io_source *source = new_source(descriptor, name);
    if (!source) {
        close(descriptor);
        return IO_NO_MEMORY(name);
    }
    if (fstat(descriptor, &source->status) != 0)
        return keep_or_close(made, source, IO_SYSTEM_FAIL("cannot open %s", name));
    if (isatty(descriptor)) return keep_or_close(made, source, IO_FAIL("%s is a terminal", name));
    if (!S_ISREG(source->status.st_mode) || lseek(descriptor, 0, SEEK_CUR) != 0)
        return io_open_feed(made, (io_feed){pull_pipe, close_pipe, source, INT64_MAX}, name);
    source->size = source->status.st_size;
    source->is_whole = true;
    return keep_or_close(
        made, source,
        io_read_some(descriptor, source->head, IO_HEAD_BYTES, 0, &source->head_bytes, name));
}

ferry_status io_open_source(io_source **source, const char *path) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return IO_SYSTEM_FAIL("cannot open %s", path);
    return io_open_descriptor(source, descriptor, path);
}

ferry_status io_write_and_close(int descriptor, const void *data, int64_t bytes, const char *name) {
    if (descriptor < 0) return IO_SYSTEM_FAIL("cannot write %s", name);
    const ferry_status status = io_write_all(descriptor, data, bytes, 0, name);
    return close(descriptor) != 0 && status == FERRY_OK ? IO_SYSTEM_FAIL("cannot write %s", name)
                                                        : status;
}
