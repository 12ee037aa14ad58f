/* An entry is one file, named by its key's hash. It holds the value, the key, and a hash of both,
 * so neither a collision nor damage gives a wrong value. It gets its name only once it is whole. */
#include "system/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "system/environment.h"

/* Room for some thousands of kernels. */
enum { USUAL_LIMIT_MIB = 256, MOST_LIMIT_MIB = 1 << 20 };

/* The entries are spread over this many folders, each with its share of the limit, so that a write
 * has to list only a few of them. */
enum { FOLDERS = 16 };

/* "0123456789abcdef.kernel", and the ".XXXXXX" of a file that is being written. */
enum { NAME_BYTES = 23, SUFFIX_BYTES = 7 };

uint64_t fy_hash(uint64_t hash, const void *data, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + at, size - at < sizeof word ? size - at : sizeof word);
        /* An odd factor, from the golden ratio, carries each bit up, and the shift carries it down.
         */
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    }
    return hash + size;
}

static int64_t folder_limit(void) {
    return fy_setting("FERRY_KERNEL_CACHE_MIB", 0, MOST_LIMIT_MIB, USUAL_LIMIT_MIB) * FY_MIB /
           FOLDERS;
}

/* For free(), or null if there is no cache. */
static char *path_of(const char *key) {
    const char *cache = secure_getenv("XDG_CACHE_HOME");
    const bool has_cache = cache && *cache == '/';
    const char *root = has_cache ? cache : secure_getenv("HOME");
    if (!root || *root != '/' || folder_limit() == 0) return NULL;
    const uint64_t hash = fy_hash(0, key, strlen(key));
    char *path = NULL;
    return asprintf(&path, "%s%s/ferry/%x/%016" PRIx64 ".kernel", root, has_cache ? "" : "/.cache",
                    (unsigned)(hash % FOLDERS), hash) < 0
               ? NULL
               : path;
}

static uint64_t checksum_of(const char *key, fy_bytes value) {
    return fy_hash(fy_hash(0, value.data, value.size), key, strlen(key));
}

static bool read_entry(int file, const char *key, fy_bytes *value) {
    uint64_t checksum = 0;
    const size_t key_size = strlen(key), tail = key_size + sizeof checksum;
    struct stat facts;
    /* Another user's file could hold any code at all. */
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_uid != geteuid() ||
        facts.st_size <= (off_t)tail || facts.st_size > folder_limit())
        return false;
    *value = (fy_bytes){malloc((size_t)facts.st_size), (size_t)facts.st_size - tail};
    if (value->data && read(file, value->data, (size_t)facts.st_size) == facts.st_size) {
        memcpy(&checksum, value->data + value->size + key_size, sizeof checksum);
        if (memcmp(value->data + value->size, key, key_size) == 0 &&
            checksum == checksum_of(key, *value))
            return true;
    }
    free(value->data);
    return false;
}

bool fy_read_cached(const char *key, fy_bytes *value) {
    char *path = path_of(key);
    const int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    free(path);
    if (file < 0) return false;
    const bool is_found = read_entry(file, key, value);
    /* Its time now says when it was last used. */
    if (is_found) futimens(file, NULL);
    close(file);
    return is_found;
}

static bool is_entry(const char *name) {
    const size_t length = strlen(name);
    return (length == NAME_BYTES || length == NAME_BYTES + SUFFIX_BYTES) &&
           strncmp(name + strspn(name, "0123456789abcdef"), ".kernel", strlen(".kernel")) == 0;
}

/* Removes the entry that was used longest ago, unless there is room for `bytes` more. */
static bool remove_oldest(DIR *folder, int64_t bytes) {
    char oldest[NAME_BYTES + SUFFIX_BYTES + 1] = "";
    double earliest = 0;
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat facts;
        if (!is_entry(entry->d_name) ||
            fstatat(dirfd(folder), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(facts.st_mode))
            continue;
        bytes += facts.st_size;
        const double used = (double)facts.st_mtim.tv_sec + 1e-9 * (double)facts.st_mtim.tv_nsec;
        if (*oldest && used >= earliest) continue;
        memcpy(oldest, entry->d_name, strlen(entry->d_name) + 1);
        earliest = used;
    }
    return bytes > folder_limit() && unlinkat(dirfd(folder), oldest, 0) == 0;
}

/* Makes the folders of the path, and room in the last. */
static void make_room(char *path, int64_t bytes) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        DIR *folder = strchr(slash + 1, '/') ? NULL : opendir(path);
        *slash = '/';
        while (folder && remove_oldest(folder, bytes)) continue;
        if (folder) closedir(folder);
    }
}

void fy_write_cached(const char *key, fy_bytes value) {
    uint64_t checksum = checksum_of(key, value);
    const struct iovec parts[] = {
        {value.data, value.size}, {(char *)key, strlen(key)}, {&checksum, sizeof checksum}};
    const int64_t bytes = (int64_t)(parts[0].iov_len + parts[1].iov_len + parts[2].iov_len);
    /* A write beyond the process's limit would end it with a signal. */
    struct rlimit limit = {0, 0};
    getrlimit(RLIMIT_FSIZE, &limit);
    char *path = bytes <= folder_limit() && (rlim_t)bytes <= limit.rlim_cur ? path_of(key) : NULL;
    char *temporary = NULL;
    if (path && asprintf(&temporary, "%s.XXXXXX", path) >= 0) {
        make_room(path, bytes);
        const int file = mkostemp(temporary, O_CLOEXEC);
        if (file >= 0) {
            const bool is_written = writev(file, parts, 3) == bytes;
            if (close(file) != 0 || !is_written || rename(temporary, path) != 0) unlink(temporary);
        }
        free(temporary);
    }
    free(path);
}
