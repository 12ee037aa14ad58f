/* Byte-range locks, which belong to one open descriptor and end with its process. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>

/* Bytes far past any data, whose locks are signals between processes. */
#define REWRITE_LOCK_BYTE ((int64_t)1 << 62)
#define FIRST_RANK_LOCK_BYTE (REWRITE_LOCK_BYTE + 1)

/* Waits for the range. `type` is F_RDLCK, F_WRLCK or F_UNLCK. */
static inline bool lock_bytes(int descriptor, short type, int64_t first, int64_t bytes) {
    struct flock range = {.l_type = type, .l_start = first, .l_len = bytes};
    while (fcntl(descriptor, F_OFD_SETLKW, &range) != 0)
        if (errno != EINTR) return false;
    return true;
}

static inline bool is_locked_by_another(int descriptor, int64_t byte) {
    struct flock query = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(descriptor, F_OFD_GETLK, &query) == 0 && query.l_type != F_UNLCK;
}
