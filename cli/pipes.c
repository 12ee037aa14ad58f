#include "pipes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fail.h"
#include "npy.h"

bool is_pipe(const char *name) {
    struct stat status;
    if (is_standard(name) ? fstat(STDIN_FILENO, &status) : stat(name, &status)) return false;
    return !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static int slowest_axis(const ferry_array_info *info) {
    return io_slowest_axis(info->order, info->shape.rank);
}

int64_t frame_bytes(const ferry_array_info *info, int axis) {
    ferry_shape frame = info->shape;
    frame.dim[axis] = 1;
    return io_bytes_of(info->dtype, frame);
}

bool has_frames_in_order(const ferry_array_info *info, int axis) {
    for (int i = info->shape.rank - 1, a;
         (a = io_axis_at(info->order, info->shape.rank, i)) != axis; i--)
        if (info->shape.dim[a] != 1) return false;
    return true;
}

static int64_t read_some(const inflow *from, void *into, int64_t bytes) {
    int64_t got = 0;
    require(io_read_some(from->descriptor, into, bytes, -1, &got, from->in.name));
    return got;
}

static void read_part(const inflow *from, void *into, int64_t bytes, const char *part) {
    const int64_t got = read_some(from, into, bytes);
    if (got < bytes)
        errx(EXIT_FAILED, "%s is cut short: its %s has %" PRId64 " of %" PRId64 " bytes",
             from->in.name, part, got, bytes);
}

static void read_npy_header(inflow *from) {
    static char text[NPY_PREFIX_BYTES + NPY_MOST_HEADER_BYTES + 1];
    const char *name = from->in.name;
    read_part(from, text, NPY_PREFIX_BYTES, "header");
    if (strncmp(text, "\x93NUMPY", 6) != 0)
        errx(EXIT_FAILED, "frames from %s must be .npy, or raw with %s", name, io_options.raw);
    int64_t start = 0, bytes = 0;
    require(npy_parse_prefix((const unsigned char *)text, name, &start, &bytes));
    read_part(from, text + NPY_PREFIX_BYTES, start + bytes - NPY_PREFIX_BYTES, "header");
    io_words problem;
    if (!npy_parse(text + start, &from->in.info, &problem))
        errx(EXIT_FAILED, "%s %s", name, problem.text);
    require(io_check_size(from->in.info.dtype, from->in.info.shape, name));
}

inflow inflow_open(const request *r) {
    inflow from = {{r->in, .name = is_standard(r->in) ? "standard input" : r->in},
                   .is_raw = r->open.dtype};
    from.descriptor = is_standard(r->in) ? STDIN_FILENO : open(r->in, O_RDONLY);
    if (from.descriptor < 0) err(EXIT_FAILED, "cannot open %s", from.in.name);
    if (isatty(from.descriptor)) errx(EXIT_FAILED, "%s is a terminal", from.in.name);
    if (!from.is_raw) {
        read_npy_header(&from);
        return from;
    }
    if (npy_describe_raw(&from.in.info, &r->open, from.in.name) != FERRY_OK)
        errx(EXIT_USAGE, "%s", io_cause());
    char skipped[BUFSIZ];
    for (int64_t left = r->open.offset; left > 0; left -= BUFSIZ)
        read_part(&from, skipped, io_min(left, BUFSIZ), "--raw-offset");
    return from;
}

/* Those that have arrived, or else one. A power of two, so that few plans are made. */
static int64_t frames_at_hand(const inflow *from, int64_t bytes, int64_t most) {
    int waiting = 0;
    ioctl(from->descriptor, FIONREAD, &waiting);
    int64_t frames = 1;
    while (2 * frames <= most && 2 * frames * bytes <= waiting) frames *= 2;
    return frames;
}

int64_t inflow_read(inflow *from, void *into, int64_t most) {
    ferry_array_info info = from->in.info;
    const int axis = from->axis;
    const bool is_endless = info.shape.dim[axis] == UNKNOWN;
    const int64_t bytes = frame_bytes(&info, axis);
    const int64_t wanted = bytes * (is_endless ? frames_at_hand(from, bytes, most) : most);
    const int64_t got = read_some(from, into, wanted);
    from->consumed += got;
    if (got < wanted)
        require(npy_settle_size(&info, from->is_raw, from->consumed, true, from->in.name));
    else if (!is_endless && from->consumed == io_bytes_of(info.dtype, info.shape))
        require(npy_settle_size(&info, from->is_raw,
                                from->consumed + read_some(from, &(char){0}, 1), false,
                                from->in.name));
    if (info.is_swapped) io_swap_bytes(info.dtype, into, got);
    return got / bytes;
}

static struct {
    const char *name;
    int descriptor;
    result file; /* with no frames, where OUT is not a pipe */
    bool has_header;
    int64_t stride[FERRY_MAX_RANK], written;
    pthread_mutex_t lock;
    pthread_cond_t has_advanced;
} outflow = {.lock = PTHREAD_MUTEX_INITIALIZER, .has_advanced = PTHREAD_COND_INITIALIZER};

/* Several threads bring boxes, and each waits until the stream has come to its own. A failure ends
 * the process, since the others would wait for ever. */
static ferry_status write_in_order(ferry_view box, const int64_t *origin, void *user) {
    const int64_t bytes = io_bytes_of(box.dtype, box.shape);
    int64_t first = 0;
    for (int a = 0; a < box.shape.rank; a++) first += origin[a] * outflow.stride[a];
    pthread_mutex_lock(&outflow.lock);
    while (outflow.written != first) pthread_cond_wait(&outflow.has_advanced, &outflow.lock);
    require(io_write_all(outflow.descriptor, box.data, bytes, -1, outflow.name));
    outflow.written += bytes;
    pthread_cond_broadcast(&outflow.has_advanced);
    pthread_mutex_unlock(&outflow.lock);
    return FERRY_OK;
}

static ferry_status refuse_to_read(ferry_view box, const int64_t *origin, void *user) {
    return ferry_fail(FERRY_UNSUPPORTED, "a pipe cannot be read back");
}

static void write_header(const ferry_array_info *info, int64_t offset) {
    char header[NPY_HEADER_BYTES];
    npy_format(info, header);
    if (outflow.has_header)
        require(io_write_all(outflow.descriptor, header, sizeof header, offset, outflow.name));
}

ferry_view outflow_open(const request *r, const input *like, const ferry_array_info *info) {
    ferry_store store = io_store_of(info);
    int64_t *frames = &store.shape.dim[slowest_axis(info)];
    const bool is_endless = *frames == UNKNOWN;
    const io_target target = result_target(r);
    const io_format *format = result_format(r, is_endless ? IO_RAW : IO_NPY);
    outflow.name = is_standard(r->out) ? "standard output" : r->out;
    outflow.has_header = io_is(format, IO_NPY);
    if (is_endless && !io_is(format, IO_RAW) && (!outflow.has_header || target.is_stream))
        errx(EXIT_FAILED, "an unknown number of frames can go only to raw data, or to a .npy file");
    if (target.is_stream) {
        require(io_open_stream(&outflow.descriptor, &target, outflow.name));
        write_header(info, -1);
    } else {
        *frames = 0;
        outflow.file = result_create(r, like, store.dtype, store.shape);
        outflow.descriptor = outflow.file.output->draft.descriptor;
        lseek(outflow.descriptor, 0, SEEK_END);
    }
    if (is_endless) *frames = IO_MOST_BYTES / frame_bytes(info, slowest_axis(info));
    io_dense_strides(outflow.stride, store.dtype, store.shape, store.order);
    store.read = refuse_to_read;
    store.write = write_in_order;
    return required(ferry_wrap_store(&store));
}

void outflow_close(const request *r, const ferry_array_info *info) {
    if (!outflow.file.output) {
        if (close(outflow.descriptor) != 0) err(EXIT_FAILED, "cannot write %s", outflow.name);
        result_summarise(r, info, "");
        return;
    }
    write_header(info, 0);
    outflow.file.info = *info;
    result_commit(&outflow.file);
}
