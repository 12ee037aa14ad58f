/* Byte-range locks, which belong to one open descriptor and end with its process. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>

/* Bytes far past any data, whose locks are signals between processes. */
#define IO_REWRITE_LOCK_BYTE ((int64_t)1 << 62)

/* Waits for the range. `type` is F_RDLCK, F_WRLCK or F_UNLCK. */
static inline bool io_lock_bytes(int descriptor, short type, int64_t first, int64_t bytes) {
    struct flock range = {.l_type = type, .l_start = first, .l_len = bytes};
    while (fcntl(descriptor, F_OFD_SETLKW, &range) != 0)
        if (errno != EINTR) return false;
    return true;
}
