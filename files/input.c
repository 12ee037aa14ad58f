#include "input.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"
#include "mat.h"
#include "names.h"
#include "npy.h"

enum { MOST_HEADER_BYTES = 1 << 20, CHUNK_BYTES = 1 << 20 };

/* From an offset, or with -1 from where the file stands. It stops short only at the end. */
static int64_t read_bytes(const input *in, void *into, int64_t bytes, int64_t offset) {
    int64_t done = 0;
    for (ssize_t got = 1; done < bytes && got > 0; done += got) {
        char *at = (char *)into + done;
        got = offset < 0 ? read(in->descriptor, at, (size_t)(bytes - done))
                         : pread(in->descriptor, at, (size_t)(bytes - done), offset + done);
        if (got < 0) err(EXIT_FAILED, "cannot read %s", in->name);
    }
    return done;
}

static void read_part(const input *in, void *into, int64_t bytes, const char *part) {
    int64_t got = read_bytes(in, into, bytes, -1);
    if (got < bytes)
        errx(EXIT_FAILED, "%s is cut short: its %s has %" PRId64 " of %" PRId64 " bytes", in->name,
             part, got, bytes);
}

static void read_npy_header(input *in) {
    unsigned char version[2], length[4] = {0};
    read_part(in, version, sizeof version, "version");
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        errx(EXIT_FAILED, "%s has .npy version %d.%d; Ferry reads 1.0, 2.0 and 3.0", in->name,
             version[0], version[1]);
    read_part(in, length, version[0] == 1 ? 2 : 4, "header length");
    int64_t bytes = 0;
    for (int i = 3; i >= 0; i--) bytes = bytes << 8 | length[i];
    if (bytes > MOST_HEADER_BYTES)
        errx(EXIT_FAILED, "%s has a header of %" PRId64 " bytes; the limit is %d", in->name, bytes,
             MOST_HEADER_BYTES);
    static char text[MOST_HEADER_BYTES + 1];
    read_part(in, text, bytes, "header");
    words problem;
    if (!npy_parse(text, &in->form, &problem)) errx(EXIT_FAILED, "%s %s", in->name, problem.text);
}

bool is_octaves_own(const char *magic) {
    return strncmp(magic, "# Crea", 6) == 0 || strncmp(magic, "# name", 6) == 0 ||
           strncmp(magic, "Octave", 6) == 0;
}

static file_format find_format(const input *in) {
    char magic[sizeof NPY_MAGIC] = "";
    if (read_bytes(in, magic, sizeof magic - 1, -1) == 0)
        errx(EXIT_FAILED, "%s is empty", in->name);
    if (strcmp(magic, NPY_MAGIC) == 0) return NPY;
    if (strncmp(magic, "PK\3\4", 4) == 0 || strncmp(magic, "\x1f\x8b", 2) == 0)
        errx(EXIT_FAILED, "%s is an archive, such as .npz or .gz; unpack it first", in->name);
    if (is_octaves_own(magic))
        errx(EXIT_FAILED, "%s is in Octave's own format; save it with -v7", in->name);
    if (strcmp(magic, "MATLAB") == 0 || format_of_name(in->name) == MAT) return MAT;
    if (magic[0] == '\x80' && magic[1] >= 2 && magic[1] <= 5 && format_of_name(in->name) != RAW)
        errx(EXIT_FAILED, "%s is a pickle, not an array; save it with numpy.save", in->name);
    errx(EXIT_FAILED,
         "%s is not a .npy or .mat file; for raw data give --raw-shape and --raw-dtype", in->name);
}

/* Checks the data's size, and finds an unknown length from it. */
static void settle_size(input *in, int64_t present, bool is_exact) {
    form *f = &in->form;
    if (has_unknown_length(f)) {
        int64_t frame = runs_of_slab(f, slowest_axis(f), 0, 1).bytes;
        if (frame == 0 || present % frame != 0)
            errx(EXIT_FAILED,
                 "%s has %" PRId64
                 " bytes of data, which is not a whole number of frames of %" PRId64,
                 in->name, present, frame);
        f->shape.dim[slowest_axis(f)] = present / frame;
    }
    int64_t bytes = ferry_byte_count(f->dtype, f->shape);
    if (present == bytes) return;
    if (in->format == RAW)
        errx(EXIT_FAILED, "%s has %s%" PRId64 " bytes of data, but %s %s takes %" PRId64 "%s",
             in->name, is_exact ? "" : "at least ", present, shape_words(f->shape).text,
             ferry_dtype_name(f->dtype), bytes,
             is_exact ? "" : "; a length of -1 takes all there is");
    if (present < bytes)
        errx(EXIT_FAILED, "%s is cut short: its data has %" PRId64 " of %" PRId64 " bytes",
             in->name, present, bytes);
    /* Either several arrays were saved to one file, or a text-mode transfer has damaged it. */
    errx(EXIT_FAILED, "%s has more data than the one array that its header describes", in->name);
}

static void start_raw(input *in, const input_source *source, int64_t size) {
    in->form = source->raw;
    for (int a = 0; a < source->raw.shape.rank; a++)
        if (source->raw.shape.dim[a] == UNKNOWN && a != slowest_axis(&source->raw))
            errx(EXIT_USAGE, "--raw-shape may have -1 only on the slowest axis, which is %d",
                 slowest_axis(&source->raw));
    if (in->is_seekable && source->raw_offset > size)
        errx(EXIT_FAILED, "--raw-offset is %" PRId64 ", but %s has only %" PRId64 " bytes",
             source->raw_offset, in->name, size);
    if (in->is_seekable) lseek(in->descriptor, source->raw_offset, SEEK_CUR);
    static char skipped[CHUNK_BYTES];
    for (int64_t left = source->raw_offset; !in->is_seekable && left > 0; left -= CHUNK_BYTES)
        read_part(in, skipped, left < CHUNK_BYTES ? left : CHUNK_BYTES, "--raw-offset");
}

input input_open_file(const input_source *source) {
    input in = {.name = is_standard(source->path) ? "standard input" : source->path};
    in.descriptor = is_standard(source->path) ? STDIN_FILENO : open(source->path, O_RDONLY);
    if (in.descriptor < 0 || fstat(in.descriptor, &in.status) != 0)
        err(EXIT_FAILED, "cannot open %s", in.name);
    if (isatty(in.descriptor)) errx(EXIT_FAILED, "%s is a terminal", in.name);
    in.is_seekable = S_ISREG(in.status.st_mode);
    in.format = source->raw.dtype ? RAW : find_format(&in);
    if (in.format == MAT) {
        if (!in.is_seekable)
            errx(EXIT_FAILED, "%s is a .mat file, which cannot come through a pipe", in.name);
        return in;
    }
    if (in.format == NPY) read_npy_header(&in);
    if (in.format == RAW) start_raw(&in, source, in.status.st_size);
    check_size(&in.form, in.name);
    if (!in.is_seekable) return in;
    in.start = lseek(in.descriptor, 0, SEEK_CUR);
    settle_size(&in, in.status.st_size - in.start, true);
    return in;
}

input input_open(const input_source *source) {
    input in = input_open_file(source);
    if (in.format == MAT) mat_choose(&in, source->variable);
    return in;
}

/* Memory grows with what really arrives, since a damaged header may promise any amount. */
static char *read_to_the_end(input *in) {
    int64_t most = has_unknown_length(&in->form) ? INT64_MAX
                                                 : ferry_byte_count(in->form.dtype, in->form.shape);
    char *data = NULL;
    int64_t got = 0;
    for (int64_t room = 0; got == room && got <= most;) {
        room += room / 2 + CHUNK_BYTES;
        char *larger = realloc(data, (size_t)room);
        if (!larger) err(EXIT_FAILED, "cannot hold %s", in->name);
        data = larger;
        got += read_bytes(in, data + got, room - got, -1);
    }
    settle_size(in, got, got <= most);
    return data;
}

static struct {
    uintptr_t begin, bytes;
    char message[PATH_MAX];
} mapping;

/* A mapped page that the file no longer has raises SIGBUS, on any number of threads at once. */
static void stop_at_missing_page(int signal_number, siginfo_t *fault, void *context) {
    static atomic_flag has_spoken = ATOMIC_FLAG_INIT;
    if ((uintptr_t)fault->si_addr - mapping.begin >= mapping.bytes) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
        return;
    }
    while (atomic_flag_test_and_set(&has_spoken)) pause();
    const ssize_t ignored = write(STDERR_FILENO, mapping.message, strlen(mapping.message));
    (void)ignored;
    _exit(EXIT_FAILED);
}

static const char *map_file(const input *in, size_t bytes) {
    const char *data = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, in->descriptor, 0);
    if (data == MAP_FAILED) err(EXIT_FAILED, "cannot map %s", in->name);
    mapping.begin = (uintptr_t)data;
    mapping.bytes = bytes;
    snprintf(mapping.message, sizeof mapping.message,
             "ferry: %.999s was cut short, or its disk failed, while it was being read\n",
             in->name);
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = stop_at_missing_page, .sa_flags = SA_SIGINFO},
              NULL);
    return data;
}

void input_check_unchanged(const input *in) {
    struct stat now;
    if (!in->is_seekable || fstat(in->descriptor, &now) != 0 || now.st_size > in->status.st_size)
        return;
    if (now.st_size < in->status.st_size || now.st_mtime != in->status.st_mtime ||
        now.st_mtim.tv_nsec != in->status.st_mtim.tv_nsec)
        errx(EXIT_FAILED, "%s was changed while it was being read", in->name);
}

ferry_view input_map(input *in) {
    if (in->format == MAT) return mat_read(in);
    const char *data = in->is_seekable ? NULL : read_to_the_end(in);
    int64_t bytes = ferry_byte_count(in->form.dtype, in->form.shape);
    if (in->is_seekable && bytes > 0) data = map_file(in, (size_t)(in->start + bytes)) + in->start;
    return required(ferry_wrap(data, in->form.dtype, in->form.shape, in->form.layout, FERRY_HOST));
}

ferry_view input_native(const input *in, ferry_view part) {
    if (!in->form.is_swapped) return part;
    ferry_view copy = ferry_alloc(part.dtype, part.shape, in->form.layout, FERRY_HOST);
    require(ferry_copy(copy, part, NULL));
    swap_bytes(copy.dtype, copy.data, ferry_byte_count(copy.dtype, copy.shape));
    return copy;
}

void input_read_box(input *in, ferry_view box, const int64_t *origin) {
    if (in->format == MAT) {
        mat_read_box(in, box, origin);
        return;
    }
    char *into = box.data;
    for (int64_t set = 0, sets = count_run_sets(&in->form, box.shape); set < sets; set++) {
        const runs r = runs_of_box(&in->form, box.shape, origin, set);
        for (int64_t i = 0; i < r.count; i++, into += r.bytes)
            if (read_bytes(in, into, r.bytes, in->start + r.first + i * r.step) < r.bytes)
                errx(EXIT_FAILED, "%s was cut short while it was being read", in->name);
    }
    if (in->form.is_swapped) swap_bytes(box.dtype, box.data, into - (char *)box.data);
}

/* Those that have arrived, or else one. A power of two, so that few plans are made. */
static int64_t frames_at_hand(const input *in, int64_t bytes, int64_t most) {
    int waiting = 0;
    ioctl(in->descriptor, FIONREAD, &waiting);
    int64_t frames = 1;
    while (2 * frames <= most && 2 * frames * bytes <= waiting) frames *= 2;
    return frames;
}

int64_t input_read_frames(input *in, void *into, int axis, int64_t most) {
    const bool is_endless = has_unknown_length(&in->form);
    const int64_t bytes = frame_bytes(&in->form, axis);
    const int64_t wanted = bytes * (is_endless ? frames_at_hand(in, bytes, most) : most);
    const int64_t got = read_bytes(in, into, wanted, -1);
    in->consumed += got;
    if (got < wanted) {
        input ended = *in; /* the caller still takes the length for unknown */
        settle_size(&ended, in->consumed, true);
    } else if (!is_endless && in->consumed == ferry_byte_count(in->form.dtype, in->form.shape)) {
        settle_size(in, in->consumed + read_bytes(in, &(char){0}, 1, -1), false);
    }
    if (in->form.is_swapped) swap_bytes(in->form.dtype, into, got);
    return got / bytes;
}
