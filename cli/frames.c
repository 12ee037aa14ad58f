/* A pipe must go in order and may not know its length, so its frames go through a pipeline, a slab
 * at a time. */
#include "frames.h"

#include <unistd.h>

#include "fail.h"
#include "progress.h"
#include "team.h"

enum { DEPTH = 3, SLAB_BYTES = 4 << 20, MOST_SLAB_BYTES = 64 << 20, RUN_BYTES = 4096 };

/* Three blocks in flight take about 12 slabs, or 12 frames if those are larger. A quarter of the
 * limit is left to the files. */
enum { SLABS_IN_MEMORY = 16 };

static int64_t larger_frame_bytes(const frames *f) {
    return io_max(frame_bytes(&f->in->info, f->axis), frame_bytes(&f->out, f->axis));
}

/* A slab is larger where its frames lie across a file's rows, so that its runs are not too short.
 */
static int64_t choose_slab_frames(const frames *f) {
    const int64_t bytes = larger_frame_bytes(f);
    int64_t count = SLAB_BYTES / bytes;
    const ferry_array_info *sides[2] = {&f->in->info, &f->out};
    for (int side = 0; side < 2; side++) {
        int64_t stride[FERRY_MAX_RANK];
        io_dense_strides(stride, sides[side]->dtype, sides[side]->shape, sides[side]->order);
        if (!has_frames_in_order(sides[side], f->axis))
            count = io_max(count, RUN_BYTES / stride[f->axis]);
    }
    return io_max(io_min(count, MOST_SLAB_BYTES / bytes), 1);
}

int64_t frames_memory_limit(const frames *f) {
    return SLABS_IN_MEMORY * io_max(choose_slab_frames(f) * larger_frame_bytes(f), SLAB_BYTES);
}

static bool can_flow_out(const frames *f) {
    const io_format *format = result_format(f->request, IO_NPY);
    return result_target(f->request).is_stream &&
           (io_is(format, IO_NPY) || io_is(format, IO_RAW)) &&
           has_frames_in_order(&f->out, f->axis);
}

bool frames_go_through_pipe(const frames *f) {
    const request *r = f->request;
    if (team_size() > 1 && (f->from || is_standard(r->in)))
        errx(EXIT_FAILED, "several ranks can read only from a file");
    if (team_size() > 1 && result_target(r).is_stream)
        errx(EXIT_FAILED, "several ranks can write only to a file");
    return f->from || can_flow_out(f);
}

/* A stage's arrays are row-major. Column-major ones pass with their axes reversed, as they lie. */
static ferry_view turned(const frames *f, ferry_view view) {
    return f->out.order == FERRY_COL_MAJOR ? ferry_permute(view, NULL) : view;
}

static ferry_status transform_slab(ferry_view dst, ferry_view src, ferry_stream stream,
                                   void *user) {
    const frames *f = user;
    ferry_fft_options options = f->options;
    options.place = dst.place;
    return ferry_fft(turned(f, dst), turned(f, src), &options, stream);
}

/* The frames from `start`, of which there are none at the end. `buffer` is for a pipe's. */
static ferry_view next_slab(const frames *f, const ferry_view *buffer, int64_t start,
                            int64_t most) {
    const int64_t total = f->in->info.shape.dim[f->axis];
    if (total != UNKNOWN) most = io_min(most, total - start);
    if (!f->from) return required(ferry_slice(f->in->view, f->axis, start, start + most, 1));
    return required(
        ferry_slice(*buffer, f->axis, 0, most ? inflow_read(f->from, buffer->data, most) : 0, 1));
}

/* Returns the number of frames. */
static int64_t run_pipeline(frames *f, ferry_view all) {
    const ferry_array_info *info = &f->in->info;
    const bool shows_progress = !f->request->is_quiet && isatty(STDERR_FILENO);
    const double start_time = seconds_now();
    const int64_t slab_frames = choose_slab_frames(f), bytes = frame_bytes(info, f->axis);
    ferry_shape shape = info->shape;
    shape.dim[f->axis] = f->from ? slab_frames : 0;
    ferry_view buffer = required(ferry_alloc(info->dtype, shape, info->order, FERRY_PINNED));
    ferry_pipeline *pipeline = NULL;
    require(ferry_pipeline_create(&pipeline, transform_slab, f,
                                  &(ferry_pipeline_options){.depth = DEPTH}));
    int64_t start = 0, pending = 0;
    for (int64_t count = 1; count > 0; start += count) {
        const ferry_view src = next_slab(f, &buffer, start, slab_frames);
        count = src.shape.dim[f->axis];
        for (; pending >= (count > 0 ? DEPTH : 1); pending--)
            require(ferry_pipeline_pop(pipeline, NULL));
        if (count == 0) break;
        const ferry_view dst = ferry_slice(all, f->axis, start, start + count, 1);
        require(ferry_pipeline_push(pipeline, turned(f, dst), turned(f, src)));
        pending++;
        if (shows_progress)
            progress_show((start + count) * bytes, info->shape.dim[f->axis] * bytes, start_time);
    }
    if (shows_progress) progress_clear();
    ferry_pipeline_free(pipeline);
    ferry_free(&buffer);
    return start;
}

void frames_stream(frames *f) {
    const ferry_array_info *info = &f->in->info;
    const int slowest = io_slowest_axis(info->order, info->shape.rank);
    if (f->from && !has_frames_in_order(info, f->axis))
        errx(EXIT_FAILED, "frames from a pipe must lie on the slowest axis, which is %d", slowest);
    if (f->from) f->from->axis = f->axis;
    require(ferry_resolve_place(&(ferry_place){FERRY_AUTO}));
    if (info->shape.dim[slowest] == UNKNOWN || can_flow_out(f)) {
        f->out.shape.dim[f->axis] = run_pipeline(f, outflow_open(f->request, f->in, &f->out));
        outflow_close(f->request, &f->out);
        return;
    }
    result out = result_create(f->request, f->in, f->out.dtype, f->out.shape);
    run_pipeline(f, out.view);
    result_commit(&out);
}
