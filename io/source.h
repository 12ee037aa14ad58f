/* Bytes that any thread can read at any offset. What comes only in order, from a pipe or out of a
 * compressed stream, is spooled to a temporary file as far as it is needed. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "text.h"
#include "types.h"

/* Every format is known by this much, and a header within it needs no temporary file. */
enum { IO_HEAD_BYTES = 4096 };

typedef struct {
    /* Gives some of the next bytes, or none at the end. */
    ferry_status (*pull)(void *state, void *into, int64_t most, int64_t *got);
    void (*close)(void *state);
    void *state;
    int64_t most_bytes; /* that it could give */
} io_feed;

typedef struct {
    const char *name; /* for messages */
    int descriptor;   /* -1 while all that was spooled is in the head */
    _Atomic int64_t size;
    atomic_bool is_whole; /* else `size` may still grow */
    struct stat status;   /* of a file, when it was opened */
    io_feed feed;
    pthread_mutex_t lock;
    io_words failure; /* of the feed, which cannot be asked again */
    int64_t head_bytes;
    unsigned char head[IO_HEAD_BYTES + 1]; /* zeros follow the bytes */
} io_source;

/* These take over the descriptor or the feed, even if they fail. The name must outlive the source.
 */
ferry_status io_open_descriptor(io_source **source, int descriptor, const char *name);
ferry_status io_open_feed(io_source **source, io_feed feed, const char *name);

ferry_status io_open_source(io_source **source, const char *path);
void io_close_source(io_source *source);

/* What zlib or gzip has packed into some bytes of another source, which must outlive it. */
ferry_status io_open_inflated(io_source **source, io_source *packed, int64_t offset, int64_t bytes);

/* Spools until the source has `end` bytes, or has no more. */
ferry_status io_reach(io_source *source, int64_t end);

/* Fails unless the source has `end` bytes. */
ferry_status io_require(io_source *source, int64_t end);

/* The same, as far as it can tell without spooling. */
ferry_status io_expect(io_source *source, int64_t end);

ferry_status io_read(io_source *source, void *into, int64_t bytes, int64_t offset);

/* Spools all of it into its descriptor, for a library that reads the file itself. */
ferry_status io_spool(io_source *source);

/* Fails if a file has been cut short or written over since then. It may have grown. */
ferry_status io_check_unchanged(int descriptor, const struct stat *then, const char *name);

/* An offset of -1 is where the descriptor stands. Only the end of the file stops the first. */
ferry_status io_read_some(int descriptor, void *into, int64_t most, int64_t offset, int64_t *got,
                          const char *name);
ferry_status io_read_all(int descriptor, void *into, int64_t bytes, int64_t offset,
                         const char *name);
ferry_status io_write_all(int descriptor, const void *data, int64_t bytes, int64_t offset,
                          const char *name);

/* Writes all of a small file. The descriptor is what `open` has just returned, even if that failed.
 */
ferry_status io_write_and_close(int descriptor, const void *data, int64_t bytes, const char *name);

const char *io_temporary_folder(void);
