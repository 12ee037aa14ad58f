/* From file to file, the library streams the frames in its own blocks. A pipe must go in order and
 * may not know its length, so its frames go through a pipeline, a slab at a time. */
#include "frames.h"

#include <stdlib.h>
#include <unistd.h>

#include "fail.h"
#include "output.h"
#include "progress.h"
#include "stores.h"
#include "team.h"

enum { DEPTH = 3, SLAB_BYTES = 4 << 20, MOST_SLAB_BYTES = 64 << 20, RUN_BYTES = 4096 };

/* Three blocks in flight take about 12 slabs, or 12 frames if those are larger. */
enum { SLABS_IN_MEMORY = 16 };

typedef struct {
    input *in;
    sink *out;
    const ferry_fft_options *options;
    int axis;
    ferry_view src, dst; /* src is zero for a pipe */
    bool shows_progress;
    double start_time;
} job;

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static int64_t larger_frame_bytes(const job *j) {
    return larger(frame_bytes(&j->in->form, j->axis), frame_bytes(&j->out->form, j->axis));
}

/* A slab is larger where its frames lie across a file's rows, so that its runs are not too short.
 */
static int64_t choose_slab_frames(const job *j) {
    const int64_t bytes = larger_frame_bytes(j);
    int64_t frames = SLAB_BYTES / bytes;
    const form *sides[2] = {&j->in->form, &j->out->form};
    for (int side = 0; side < 2; side++) {
        const runs frame = runs_of_slab(sides[side], j->axis, 0, 1);
        if (frame.count > 1) frames = larger(frames, RUN_BYTES / frame.bytes);
    }
    return larger(smaller(frames, MOST_SLAB_BYTES / bytes), 1);
}

static void show_frames(const job *j, double frames) {
    const int64_t bytes = frame_bytes(&j->in->form, j->axis);
    if (j->shows_progress && frames > 0)
        progress_show((int64_t)(frames * (double)bytes), j->in->form.shape.dim[j->axis] * bytes,
                      j->start_time);
}

static int report(double done, void *user) {
    const job *j = user;
    show_frames(j, done * (double)j->in->form.shape.dim[j->axis]);
    return 0;
}

static ferry_status transform_file(void *user) {
    const job *j = user;
    return ferry_fft(j->dst, j->src, j->options, NULL);
}

/* The limit is the same for any number of ranks, so that their results are the same to the bit. */
static void stream_file(job *j) {
    const int64_t slab_bytes = choose_slab_frames(j) * larger_frame_bytes(j);
    if (!getenv("FERRY_MEMORY_MIB"))
        require(ferry_set_memory_limit((size_t)(SLABS_IN_MEMORY * larger(slab_bytes, SLAB_BYTES))));
    ferry_set_progress(report, j);
    const ferry_status status = team_share_blocks(transform_file, j);
    ferry_set_progress(NULL, NULL);
    if (status != FERRY_OK && team_rank() > 0) exit(EXIT_FAILED); /* the first rank says why */
    require(status);
}

/* A stage's arrays are row-major. Column-major ones pass with their axes reversed, as they lie. */
static ferry_view turned(const job *j, ferry_view view) {
    return j->out->form.layout == FERRY_COL_MAJOR ? ferry_permute(view, NULL) : view;
}

static ferry_status transform_slab(ferry_view dst, ferry_view src, ferry_stream stream,
                                   void *user) {
    const job *j = user;
    ferry_fft_options options = *j->options;
    options.place = dst.place;
    return ferry_fft(turned(j, dst), turned(j, src), &options, stream);
}

/* The frames from `start`, of which there are none at the end. `buffer` is for a pipe's. */
static ferry_view next_slab(const job *j, const ferry_view *buffer, int64_t start, int64_t most) {
    const int64_t total = j->in->form.shape.dim[j->axis];
    if (total != UNKNOWN) most = smaller(most, total - start);
    if (j->in->is_seekable) return required(ferry_slice(j->src, j->axis, start, start + most, 1));
    const int64_t frames = most ? input_read_frames(j->in, buffer->data, j->axis, most) : 0;
    return required(ferry_slice(*buffer, j->axis, 0, frames, 1));
}

/* Returns the number of frames. */
static int64_t stream_pipe(job *j) {
    const int64_t slab_frames = choose_slab_frames(j);
    ferry_shape shape = j->in->form.shape;
    shape.dim[j->axis] = j->in->is_seekable ? 0 : slab_frames;
    ferry_view buffer =
        required(ferry_alloc(j->in->form.dtype, shape, j->in->form.layout, FERRY_PINNED));
    ferry_pipeline *pipeline = NULL;
    require(ferry_pipeline_create(&pipeline, transform_slab, j,
                                  &(ferry_pipeline_options){.depth = DEPTH}));
    int64_t start = 0, pending = 0;
    for (int64_t frames = 1; frames > 0; start += frames) {
        const ferry_view src = next_slab(j, &buffer, start, slab_frames);
        frames = src.shape.dim[j->axis];
        for (; pending >= (frames > 0 ? DEPTH : 1); pending--)
            require(ferry_pipeline_pop(pipeline, NULL));
        if (frames == 0) break;
        const ferry_view dst = ferry_slice(j->dst, j->axis, start, start + frames, 1);
        require(ferry_pipeline_push(pipeline, turned(j, dst), turned(j, src)));
        pending++;
        show_frames(j, (double)(start + frames));
    }
    ferry_pipeline_free(pipeline);
    ferry_free(&buffer);
    return start;
}

void stream_frames(input *in, sink *out, int axis, const ferry_fft_options *options) {
    static job j; /* the other threads may still be using it while one exits */
    j = (job){in, out, options, axis, .start_time = seconds_now()};
    if (team_size() > 1 && (!in->is_seekable || in->descriptor == STDIN_FILENO))
        errx(EXIT_FAILED, "several ranks can read only from a file");
    if (!in->is_seekable &&
        (has_unknown_length(&in->form) ? axis != slowest_axis(&in->form)
                                       : runs_of_slab(&in->form, axis, 0, 1).count > 1))
        errx(EXIT_FAILED, "frames from a pipe must lie on the slowest axis, which is %d",
             slowest_axis(&in->form));
    sink_check_frames(out, axis);
    j.shows_progress = !out->request->is_quiet && team_rank() == 0 && isatty(STDERR_FILENO);
    require(ferry_resolve_place(&(ferry_place){FERRY_AUTO}));
    if (in->is_seekable) j.src = input_store(in);
    team_admit();
    sink_open(out);
    j.dst = sink_store(out);
    if (in->is_seekable && !is_stream(out->request->out))
        stream_file(&j);
    else
        out->form.shape.dim[axis] = stream_pipe(&j);
    if (j.shows_progress) progress_clear();
    ferry_free(&j.src);
    ferry_free(&j.dst);
    input_check_unchanged(in);
    sink_close(out);
}
