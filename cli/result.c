#include "result.h"

#include <stdlib.h>
#include <unistd.h>

#include "fail.h"
#include "launcher.h"
#include "mat.h"
#include "progress.h"
#include "team.h"

static bool holds_lock;

static const io_address *address_of(const request *r) {
    static io_address address;
    require(io_parse_address(&address, is_standard(r->out) ? "/dev/fd/1" : r->out, NULL));
    return &address;
}

const char *result_path(const request *r) { return address_of(r)->path; }

io_target result_target(const request *r) {
    io_target target;
    require(io_find_target(&target, result_path(r)));
    return target;
}

static bool is_same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The paths count too, since another process may replace the file between two calls of stat. */
bool result_replaces(const request *r, const char *text) {
    const io_target t = result_target(r);
    io_address in;
    char path[PATH_MAX];
    struct stat read;
    if (t.is_stream || !t.status.st_mode || io_parse_address(&in, text, NULL) != FERRY_OK)
        return false;
    if (is_standard(text))
        return fstat(STDIN_FILENO, &read) == 0 && is_same_inode(&read, &t.status);
    return (realpath(in.path, path) && strcmp(path, t.path) == 0) ||
           (stat(in.path, &read) == 0 && is_same_inode(&read, &t.status));
}

void result_lock(const request *r) {
    const io_target target = result_target(r);
    holds_lock = io_lock_target(&target) >= 0;
}

const io_format *result_format(const request *r, io_format_number usual) {
    if (r->format) return r->format;
    const io_format *named = io_format_of_name(result_path(r), strlen(result_path(r)));
    return !named && result_target(r).is_stream ? &io_formats[usual] : named;
}

ferry_dtype result_type(const request *r, const input *in, ferry_dtype usual) {
    if (r->dtype && io_is_complex(in->view.dtype) && !io_is_complex(r->dtype))
        errx(EXIT_FAILED, "%s is complex, and --dtype %s would lose its imaginary parts", in->name,
             ferry_dtype_name(r->dtype));
    return r->dtype ? r->dtype : usual;
}

/* An array that is rewritten keeps its name, and so does a variable. */
static const char *choose_name(const request *r, const input *like, const io_format *format) {
    const char *given = like->has_names ? NULL : r->open.name, *own = like->info.name;
    if (format && format->holds != IO_NAMED_ARRAYS) {
        if (given)
            errx(EXIT_USAGE, "--var needs a file whose arrays have names, such as .mat or .h5");
        return NULL;
    }
    if (given || !like->has_names || address_of(r)->name) return given;
    return result_replaces(r, like->text) || (io_is(format, IO_MAT) && mat_is_variable_name(own))
               ? own
               : NULL;
}

/* The first rank has come this far alone, so that a mistake is reported once. */
static void share_with_team(void *data, size_t bytes) {
    team_admit();
    team_share(data, bytes);
}

static void watch_draft(const char *path) {
    launcher_stamp(path);
    team_watch(path);
}

static ferry_create_options choose_options(const request *r, const input *like, int rank) {
    const io_format *format = result_format(r, IO_NPY);
    ferry_create_options options = {choose_name(r, like, format),
                                    r->order ? r->order : like->info.order, .unit = like->info.unit,
                                    .format = format ? format->name : NULL};
    const ferry_layout only = io_is(format, IO_MAT) ? FERRY_COL_MAJOR : FERRY_ROW_MAJOR;
    if (format && r->order && r->order != only && !io_is(format, IO_NPY) && !io_is(format, IO_RAW))
        errx(EXIT_USAGE, "a .%s file always has --order %c", format->name,
             only == FERRY_COL_MAJOR ? 'F' : 'C');
    if (r->chunks.rank && !io_is(format, IO_HDF5) && !io_is(format, IO_ZARR))
        errx(EXIT_USAGE, "--chunks needs HDF5 or Zarr");
    const reals chunks = whole_numbers_as_reals(r->chunks);
    for (int a = 0; a < rank; a++) {
        options.chunk[a] = chunks.count ? (int64_t)for_axis("--chunks", &chunks, a, rank) : 0;
        options.spacing[a] =
            r->spacing.count ? for_axis("--spacing", &r->spacing, a, rank) : like->info.spacing[a];
    }
    if (r->unit) options.unit = r->unit;
    return options;
}

result result_create(const request *r, const input *like, ferry_dtype dtype, ferry_shape shape) {
    const ferry_create_options options = choose_options(r, like, shape.rank);
    const io_team team = {team_rank(), team_size(), share_with_team, team_meet, watch_draft};
    result out = {.request = r};
    const io_create_extras extras = {is_standard(r->out) ? "standard output" : NULL, &team,
                                     holds_lock, &out.output};
    signals_catch();
    out.view =
        io_create(is_standard(r->out) ? result_path(r) : r->out, dtype, shape, &options, &extras);
    if (out.view.status == FERRY_BAD_ARGUMENT && io_bytes_of(dtype, shape) >= 0)
        errx(EXIT_USAGE, "%s", io_cause());
    require(out.view.status);
    out.info = out.output->info;
    return out;
}

void result_summarise(const request *r, const ferry_array_info *info, const char *kept) {
    if (r->is_quiet || team_rank() > 0) return;
    io_words line;
    IO_PRINT(line.text, "%s", kept);
    fprintf(stderr, "%s: %s%s%s\n", is_standard(r->out) ? "standard output" : r->out,
            array_words(info, true).text, *kept ? "; kept " : "", printable(line.text));
}

void result_commit(result *out) {
    const io_words kept = out->output->others;
    require(ferry_commit(&out->view));
    result_summarise(out->request, &out->info, kept.text);
}

int64_t result_usual_limit(ferry_place place, int64_t mebibytes) {
    require(ferry_resolve_place(&place));
    return place == FERRY_HOST ? mebibytes << 20 : 0;
}

typedef struct {
    int64_t bytes;
    double start_time;
} bar;

static int show_progress(double done, void *user) {
    const bar *b = user;
    if (done > 0) progress_show((int64_t)(done * (double)b->bytes), b->bytes, b->start_time);
    return 0;
}

void result_work(const request *r, const block_work *job) {
    const bool is_limited = job->memory_limit && !getenv("FERRY_MEMORY_MIB");
    const bool shows_progress = !r->is_quiet && team_rank() == 0 && isatty(STDERR_FILENO);
    bar b = {job->bytes, seconds_now()};
    if (is_limited) require(ferry_set_memory_limit((size_t)job->memory_limit));
    if (shows_progress) ferry_set_progress(show_progress, &b);
    ferry_status status = team_share_blocks(job->run, job->user);
    if (status == FERRY_NO_MEMORY && is_limited && ferry_set_memory_limit(0) == FERRY_OK)
        status = team_share_blocks(job->run, job->user);
    ferry_set_progress(NULL, NULL);
    if (shows_progress) progress_clear();
    if (status != FERRY_OK && team_rank() > 0) exit(EXIT_FAILED); /* the first rank says why */
    require(status);
}
