/* One thread reads slabs, the caller pushes them through a pipeline, and another writes them. */
#include "frames.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "fail.h"
#include "progress.h"
#include "team.h"

enum { INPUTS = 2, OUTPUTS = 3, DEPTH = 2, LEAST_SLABS = 64 };
enum { SLAB_BYTES = 4 << 20, MOST_SLAB_BYTES = 64 << 20, RUN_BYTES = 4096 };

/* Buffers that one thread fills and another empties. No frames marks the end. */
typedef struct {
    ferry_view buffer[OUTPUTS];
    int64_t frames[OUTPUTS];
    form form;
    int count;
    sem_t empty, full;
} ring;

typedef struct {
    input *in;
    sink *out;
    const ferry_fft_options *options;
    ferry_pipeline *pipeline;
    int axis;
    int64_t slab_frames, total, written;
    ring read, result;
} job;

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

/* The same for any number of ranks, so that their results are the same to the bit. */
static int64_t choose_slab_frames(const job *j) {
    if (j->total == UNKNOWN) return 1;
    const runs sides[2] = {runs_of_slab(&j->in->form, j->axis, 0, 1),
                           runs_of_slab(&j->out->form, j->axis, 0, 1)};
    int64_t usual = j->total / LEAST_SLABS, most = j->total, for_long_runs = 1;
    for (const runs *side = sides; side < sides + 2; side++) {
        usual = smaller(usual, SLAB_BYTES / (side->bytes * side->count));
        most = smaller(most, MOST_SLAB_BYTES / (side->bytes * side->count));
        if (side->count > 1 && RUN_BYTES / side->bytes > for_long_runs)
            for_long_runs = RUN_BYTES / side->bytes;
    }
    int64_t frames = smaller(usual > for_long_runs ? usual : for_long_runs, most);
    return frames > 0 ? frames : 1;
}

static int64_t first_frame(const job *j, int64_t turn) {
    return (turn * team_size() + team_rank()) * j->slab_frames;
}

static void open_ring(const job *j, ring *r, const form *f, int count) {
    *r = (ring){.form = *f, .count = count};
    r->form.shape.dim[j->axis] = j->slab_frames;
    for (int i = 0; i < count; i++)
        r->buffer[i] = required(ferry_alloc(f->dtype, r->form.shape, f->layout, FERRY_PINNED));
    sem_init(&r->empty, 0, (unsigned)count);
    sem_init(&r->full, 0, 0);
}

static ferry_view slab_of(const job *j, const ring *r, int64_t turn) {
    const ferry_view *buffer = &r->buffer[turn % r->count];
    ferry_shape shape = buffer->shape;
    shape.dim[j->axis] = r->frames[turn % r->count];
    return required(ferry_wrap(buffer->data, buffer->dtype, shape, r->form.layout, buffer->place));
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) continue;
}

static void *read_slabs(void *argument) {
    job *j = argument;
    for (int64_t turn = 0, frames = 1; frames > 0; turn++) {
        await(&j->read.empty);
        int64_t start = first_frame(j, turn), *count = &j->read.frames[turn % INPUTS];
        *count = j->total == UNKNOWN ? j->slab_frames : smaller(j->slab_frames, j->total - start);
        frames = *count =
            *count > 0 ? input_read_slab(j->in, slab_of(j, &j->read, turn), j->axis, start) : 0;
        sem_post(&j->read.full);
    }
    return NULL;
}

static void *write_slabs(void *argument) {
    job *j = argument;
    const bool shows_progress =
        !j->out->request->is_quiet && team_rank() == 0 && isatty(STDERR_FILENO);
    const int64_t frame_bytes =
        ferry_byte_count(j->read.form.dtype, j->read.form.shape) / j->slab_frames;
    const double start_time = seconds_now();
    for (int64_t turn = 0;; turn++) {
        await(&j->result.full);
        if (j->result.frames[turn % OUTPUTS] == 0) break;
        require(ferry_pipeline_pop(j->pipeline, NULL));
        sink_write(j->out, slab_of(j, &j->result, turn), j->axis, first_frame(j, turn));
        j->written = first_frame(j, turn) + j->result.frames[turn % OUTPUTS];
        sem_post(&j->result.empty);
        if (shows_progress)
            progress_show(j->written * frame_bytes, j->total * frame_bytes, start_time);
    }
    if (shows_progress) progress_clear();
    return NULL;
}

/* A stage's arrays are row-major. Column-major ones pass with their axes reversed, as they lie. */
static ferry_view turned(const job *j, ferry_view view) {
    return j->result.form.layout == FERRY_COL_MAJOR ? ferry_permute(view, NULL) : view;
}

static ferry_status transform(ferry_view dst, ferry_view src, ferry_stream stream, void *user) {
    const job *j = user;
    ferry_fft_options options = *j->options;
    options.place = dst.place;
    return ferry_fft(turned(j, dst), turned(j, src), &options, stream);
}

static void push_slabs(job *j) {
    for (int64_t turn = 0, frames = 1; frames > 0; turn++) {
        await(&j->read.full);
        await(&j->result.empty);
        frames = j->result.frames[turn % OUTPUTS] = j->read.frames[turn % INPUTS];
        if (frames > 0)
            require(ferry_pipeline_push(j->pipeline, turned(j, slab_of(j, &j->result, turn)),
                                        turned(j, slab_of(j, &j->read, turn))));
        sem_post(&j->read.empty);
        sem_post(&j->result.full);
    }
}

void stream_frames(input *in, sink *out, int axis, const ferry_fft_options *options) {
    static job j; /* the other threads may still be using it while one exits */
    j = (job){in, out, options, .axis = axis, .total = in->form.shape.dim[axis]};
    if (team_size() > 1 && (!in->is_seekable || in->descriptor == STDIN_FILENO))
        errx(EXIT_FAILED, "several ranks can read only from a file");
    if (!in->is_seekable &&
        (has_unknown_length(&in->form) ? axis != slowest_axis(&in->form)
                                       : runs_of_slab(&in->form, axis, 0, 1).count > 1))
        errx(EXIT_FAILED, "frames from a pipe must lie on the slowest axis, which is %d",
             slowest_axis(&in->form));
    sink_check_frames(out, axis);
    j.slab_frames = choose_slab_frames(&j);
    open_ring(&j, &j.read, &in->form, INPUTS);
    open_ring(&j, &j.result, &out->form, OUTPUTS);
    require(ferry_pipeline_create(&j.pipeline, transform, &j,
                                  &(ferry_pipeline_options){.depth = DEPTH}));
    team_admit();
    sink_open(out);

    pthread_t reader, writer;
    if (pthread_create(&reader, NULL, read_slabs, &j) ||
        pthread_create(&writer, NULL, write_slabs, &j))
        errx(EXIT_FAILED, "cannot start a thread");
    push_slabs(&j);
    pthread_join(reader, NULL);
    pthread_join(writer, NULL);
    ferry_pipeline_free(j.pipeline);
    if (j.total == UNKNOWN) out->form.shape.dim[axis] = j.written;
    input_check_unchanged(in);
    sink_close(out);
}
