/* Reading and writing the files of a Zarr array's chunks. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "zarr.h"

/* Chunks share this many locks, and this many shards are remembered to have a sound index. */
enum { LOCKS = 256, CHECKED_SHARDS = 256 };

enum { INDEX_ENTRY_BYTES = 16, MOST_INDEX_BYTES = 256 << 20 };

typedef struct {
    zarr_layout layout;
    ferry_shape shape;
    int folder;
    bool is_writable;
    pthread_mutex_t locks[LOCKS];
    _Atomic int64_t checked[CHECKED_SHARDS]; /* each shard's number, from 1 */
} zarr_array;

/* The file of a chunk or a shard. */
typedef struct {
    char key[22 * FERRY_MAX_RANK];
    int64_t number, inner; /* of the file in the array, and of the chunk in the file */
    int descriptor;        /* -1 where it is missing */
    int64_t offset, bytes; /* of the chunk */
} location;

static location locate(const zarr_array *z, const io_part *part) {
    const zarr_layout *layout = &z->layout;
    location at = {.descriptor = -1};
    IO_PRINT(at.key, "%s", layout->has_prefix ? "c" : z->shape.rank ? "" : "0");
    for (int a = 0; a < z->shape.rank; a++) {
        const int64_t each = layout->shard.rank < 0 ? 1 : layout->shard.dim[a];
        const int64_t length = layout->chunking.shape.dim[a], chunk = part->origin[a] / length;
        IO_APPEND(at.key, "%.*s%" PRId64, *at.key != 0, &layout->separator, chunk / each);
        at.number = at.number * io_ceil_div(z->shape.dim[a], length * each) + chunk / each;
        at.inner = at.inner * each + chunk % each;
    }
    return at;
}

static ferry_status check_index(zarr_array *z, const io_part *part, const location *at,
                                int64_t offset, int64_t bytes) {
    _Atomic int64_t *checked = &z->checked[at->number % CHECKED_SHARDS];
    if (!z->layout.has_index_checksum || *checked == at->number + 1) return FERRY_OK;
    char *index = malloc((size_t)bytes);
    if (!index) return IO_NO_MEMORY(z->layout.chunking.name);
    ferry_status status =
        io_read_all(at->descriptor, index, bytes, offset, z->layout.chunking.name);
    if (status == FERRY_OK &&
        !io_decode(&(io_codec){.kind = IO_CRC32C}, &(io_bytes){index, bytes}, (io_bytes){0}))
        status = io_refuse_chunk(&z->layout.chunking, part,
                                 "is in a shard whose index fails its checksum");
    if (status == FERRY_OK) *checked = at->number + 1;
    free(index);
    return status;
}

static int64_t index_bytes(const zarr_layout *layout) {
    return io_bytes_of(FERRY_U8, layout->shard) * INDEX_ENTRY_BYTES +
           (layout->has_index_checksum ? 4 : 0);
}

/* `at` has the whole shard. A chunk that is missing gets -1 bytes. */
static ferry_status find_in_shard(zarr_array *z, const io_part *part, location *at) {
    const zarr_layout *layout = &z->layout;
    const int64_t size = at->bytes, bytes = index_bytes(layout),
                  index = layout->has_index_first ? 0 : size - bytes;
    if (size < bytes)
        return io_refuse_chunk(&layout->chunking, part, "is in a shard with no index");
    IO_TRY(check_index(z, part, at, index, bytes));
    char entry[INDEX_ENTRY_BYTES];
    IO_TRY(io_read_all(at->descriptor, entry, sizeof entry, index + at->inner * INDEX_ENTRY_BYTES,
                       layout->chunking.name));
    at->offset = (int64_t)io_load(entry, 8, layout->has_big_endian_index);
    at->bytes = (int64_t)io_load(entry + 8, 8, layout->has_big_endian_index);
    if ((at->offset == -1 && at->bytes == -1) ||
        (at->offset >= 0 && at->bytes >= 0 && at->bytes <= size - at->offset))
        return FERRY_OK;
    return io_refuse_chunk(&layout->chunking, part, "lies outside its shard");
}

/* A chunk that is missing gets -1 bytes. Close the descriptor even if this fails. */
static ferry_status open_chunk(zarr_array *z, const io_part *part, location *at) {
    const char *name = z->layout.chunking.name;
    struct stat status;
    at->descriptor = openat(z->folder, at->key, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    at->bytes = -1;
    if (at->descriptor >= 0 && fstat(at->descriptor, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return io_refuse_chunk(&z->layout.chunking, part, "is not a file");
        at->bytes = status.st_size;
        return z->layout.shard.rank < 0 ? FERRY_OK : find_in_shard(z, part, at);
    }
    if (errno != ENOENT) return IO_SYSTEM_FAIL("cannot open %s in %s", at->key, name);
    /* A link that leads nowhere, as git-annex leaves them, is not a chunk that was never written.
     */
    if (fstatat(z->folder, at->key, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return IO_FAIL("%s in %s is a link to a file that is missing", at->key, name);
    if (z->is_writable || faccessat(z->folder, z->layout.mark, F_OK, 0) == 0) return FERRY_OK;
    return IO_FAIL("%s was removed or replaced while it was being read", name);
}

/* Puts it at the start of the scratch. */
static ferry_status load_chunk(const zarr_array *z, const io_part *part, const location *at) {
    const io_chunking *chunking = &z->layout.chunking;
    if (at->bytes > io_chunk_room(chunking)) return io_refuse_chunk(chunking, part, "is too large");
    return io_read_all(at->descriptor, part->scratch, at->bytes, at->offset, chunking->name);
}

static ferry_status read_chunk(zarr_array *z, const io_part *part, location *at) {
    const io_chunking *chunking = &z->layout.chunking;
    IO_TRY(open_chunk(z, part, at));
    if (at->bytes < 0) return io_fill(part->view, z->layout.fill);
    if (chunking->codecs > 0) {
        IO_TRY(load_chunk(z, part, at));
        return io_unpack_chunk(chunking, part, at->bytes, 0);
    }
    if (at->bytes != io_bytes_of(part->view.dtype, chunking->shape))
        return io_refuse_chunk(chunking, part, "has the wrong size");
    return io_read_plain_chunk(chunking, part, at->descriptor, at->offset);
}

static ferry_status save_chunk(const zarr_array *z, location *at, io_bytes bytes) {
    const char *name = z->layout.chunking.name;
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    int descriptor = openat(z->folder, at->key, flags, 0666);
    if (descriptor < 0 && errno == ENOENT) {
        for (char *slash = at->key; (slash = strchr(slash, '/')); *slash++ = '/') {
            *slash = '\0';
            if (mkdirat(z->folder, at->key, 0777) != 0 && errno != EEXIST)
                return IO_SYSTEM_FAIL("cannot write %s", name);
        }
        descriptor = openat(z->folder, at->key, flags, 0666);
    }
    return io_write_and_close(descriptor, bytes.data, bytes.bytes, name);
}

static bool covers_chunk(const zarr_array *z, const io_part *part) {
    for (int a = 0; a < z->shape.rank; a++) {
        const int64_t length = z->layout.chunking.shape.dim[a];
        if (part->origin[a] % length != 0 ||
            part->view.shape.dim[a] < io_min(length, z->shape.dim[a] - part->origin[a]))
            return false;
    }
    return true;
}

/* A chunk of zeros has no file. */
static ferry_status write_chunk(zarr_array *z, const io_part *part, location *at) {
    const io_chunking *chunking = &z->layout.chunking;
    io_bytes bytes = {part->scratch, io_bytes_of(part->view.dtype, chunking->shape)};
    at->bytes = -1;
    if (!covers_chunk(z, part)) IO_TRY(open_chunk(z, part, at));
    if (at->bytes >= 0) {
        IO_TRY(load_chunk(z, part, at));
        IO_TRY(io_decode_chunk(chunking, part, at->bytes, &bytes.data));
    } else if (io_bytes_of(part->view.dtype, part->view.shape) < bytes.bytes) {
        memset(bytes.data, 0, (size_t)bytes.bytes);
    }
    IO_TRY(ferry_copy(io_view_in_chunk(chunking, part, bytes.data), part->view, NULL));
    if (*bytes.data == 0 && memcmp(bytes.data, bytes.data + 1, (size_t)bytes.bytes - 1) == 0)
        return unlinkat(z->folder, at->key, 0) == 0 || errno == ENOENT
                   ? FERRY_OK
                   : IO_SYSTEM_FAIL("cannot write %s", chunking->name);
    const int64_t room = io_chunk_room(chunking);
    if (!io_encode_zstd(&bytes,
                        (io_bytes){part->scratch + (bytes.data == part->scratch ? room : 0), room}))
        return IO_NO_MEMORY(chunking->name);
    return save_chunk(z, at, bytes);
}

/* Two boxes may each have a part of one chunk, whose file is written anew for each. */
static ferry_status move_chunk(zarr_array *z, const io_part *part, __typeof__(read_chunk) *move) {
    location at = locate(z, part);
    pthread_mutex_t *lock = &z->locks[at.number % LOCKS];
    if (z->is_writable) pthread_mutex_lock(lock);
    const ferry_status status = move(z, part, &at);
    if (z->is_writable) pthread_mutex_unlock(lock);
    if (at.descriptor >= 0) close(at.descriptor);
    return status;
}

static ferry_status read_part(void *z, const io_part *part) {
    return move_chunk(z, part, read_chunk);
}

static ferry_status write_part(void *z, const io_part *part) {
    return move_chunk(z, part, write_chunk);
}

static void close_array(void *z) {
    close(((zarr_array *)z)->folder);
    free(z);
}

ferry_status zarr_access(io_access *access, int folder, const zarr_layout *layout,
                         const ferry_array_info *info, bool is_writable) {
    zarr_array *z = calloc(1, sizeof *z);
    if (!z) {
        close(folder);
        return IO_NO_MEMORY(layout->chunking.name);
    }
    z->layout = *layout;
    z->shape = info->shape;
    z->folder = folder;
    z->is_writable = is_writable;
    for (int i = 0; i < LOCKS; i++) pthread_mutex_init(&z->locks[i], NULL);
    *access = (io_access){.read = read_part, .write = write_part, .close = close_array, .state = z};
    IO_TRY(io_check_chunking(&layout->chunking));
    if (layout->shard.rank >= 0 && index_bytes(layout) > MOST_INDEX_BYTES)
        return IO_FAIL("%s has more than 2^24 chunks in a shard, the limit", layout->chunking.name);
    io_access_chunks(access, &layout->chunking, layout->chunking.codecs == 0);
    return FERRY_OK;
}
