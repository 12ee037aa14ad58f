#include "sink.h"

#include <stdio.h>

#include "fail.h"
#include "mat5_write.h"
#include "names.h"
#include "npy.h"
#include "output.h"
#include "target.h"
#include "team.h"

static file_format choose_format(const request *r, bool is_endless) {
    if (r->format) return r->format;
    if (format_of_name(r->out)) return format_of_name(r->out);
    if (is_stream(r->out)) return is_endless ? RAW : NPY;
    errx(EXIT_USAGE,
         "%s does not end in .npy, .mat, .raw, .bin or .dat; rename it, or give --format", r->out);
}

static void plan_mat(sink *s, const char *variable) {
    if (s->request->order == FERRY_ROW_MAJOR) errx(EXIT_USAGE, "a .mat file always has --order F");
    s->form.layout = FERRY_COL_MAJOR;
    s->mat = mat_sink_plan(s->request->out, variable, &s->form);
}

void refuse_to_lose_variables(const request *r, const input *in) {
    if (!in->mat || !is_rewrite(r->in.path, r->out)) return;
    const words others = mat_names_except(in->mat, in->variable);
    if (*others.text)
        errx(EXIT_FAILED, "writing over %s in another format would lose %s; choose another OUT",
             in->name, others.text);
}

sink sink_plan(const request *r, const input *in, ferry_dtype dtype, ferry_shape shape) {
    sink s = {.request = r, .form = {dtype, shape, r->order ? r->order : in->form.layout, false}};
    const bool is_endless = has_unknown_length(&s.form);
    check_size(&s.form, r->out);
    s.format = choose_format(r, is_endless);
    if (is_endless && s.format != RAW && (s.format == MAT || is_stream(r->out)))
        errx(EXIT_FAILED, "an unknown number of frames can go only to raw data, or to a .npy file");
    if (s.format == NPY && !kind_of(dtype))
        errx(EXIT_FAILED, "NumPy has no %s; give --dtype float32", ferry_dtype_name(dtype));
    if (s.format == MAT)
        plan_mat(&s, in->variable ? in->variable : r->in.variable ? r->in.variable : "data");
    else
        refuse_to_lose_variables(r, in);
    if (r->in.variable && s.format != MAT && in->format != MAT)
        errx(EXIT_USAGE, "--var needs a .mat file");
    return s;
}

void sink_check_frames(const sink *s, int axis) {
    if (!is_stream(s->request->out)) return;
    if (team_size() > 1) errx(EXIT_FAILED, "several ranks can write only to a file");
    if (s->format == MAT || runs_of_slab(&s->form, axis, 0, 1).count > 1)
        errx(EXIT_FAILED, "only .npy or raw frames on the slowest axis can be written to a pipe");
}

static void write_npy_header(const sink *s) {
    char header[NPY_HEADER_BYTES];
    npy_format(&s->form, header);
    output_write(header, sizeof header, 0);
}

void sink_open(sink *s) {
    output_open(s->request->out);
    if (s->format == NPY) s->start[0] = NPY_HEADER_BYTES;
    if (s->format == NPY && is_stream(s->request->out)) write_npy_header(s);
    if (s->format == MAT) mat_sink_open(&s->mat, &s->form, s->start);
}

static void move_runs(const form *f, int64_t base, ferry_view box, const int64_t *origin,
                      bool writes) {
    if (ferry_byte_count(box.dtype, box.shape) == 0) return;
    char *data = box.data;
    for (int64_t set = 0, sets = count_run_sets(f, box.shape); set < sets; set++) {
        const runs r = runs_of_box(f, box.shape, origin, set);
        if (writes)
            output_write_runs(data, r, base);
        else
            output_read_runs(data, r, base);
        data += r.bytes * r.count;
    }
}

static void move_planes(const sink *s, ferry_view box, const int64_t *origin, bool writes) {
    form parts = s->form;
    parts.dtype = part_type(parts.dtype);
    ferry_view plane = required(ferry_alloc(parts.dtype, box.shape, parts.layout, FERRY_HOST));
    bool is_first = writes;
    for (int a = 0; a < box.shape.rank; a++) is_first &= origin[a] == 0;
    for (int part = 0; part < 2; part++) {
        if (writes) require(ferry_copy(plane, plane_of(box, part), NULL));
        move_runs(&parts, s->start[part], plane, origin, writes);
        if (!writes) require(ferry_copy(plane_of(box, part), plane, NULL));
        if (is_first && part == 0) end_version_5_plane(&s->form, s->start[0], true);
    }
    ferry_free(&plane);
}

static void move_box(const sink *s, ferry_view box, const int64_t *origin, bool writes) {
    if (s->format == MAT && s->mat.version == MAT_5 && is_complex(box.dtype))
        move_planes(s, box, origin, writes);
    else
        move_runs(&s->form, s->start[0], box, origin, writes);
}

void sink_write(sink *s, ferry_view box, const int64_t *origin) { move_box(s, box, origin, true); }
void sink_read(sink *s, ferry_view box, const int64_t *origin) { move_box(s, box, origin, false); }

void sink_close(sink *s) {
    const request *r = s->request;
    if (s->format == NPY && !is_stream(r->out)) write_npy_header(s);
    if (s->format == MAT) mat_sink_close(&s->mat, &s->form, s->start);
    output_commit();
    if (r->is_quiet || team_rank() > 0) return;
    fprintf(stderr, "%s: %s%s%s\n", is_standard(r->out) ? "standard output" : r->out,
            form_words(&s->form).text, s->mat.kept ? "; kept " : "",
            s->mat.kept ? mat_names_except(s->mat.kept, s->mat.variable).text : "");
}

void sink_write_whole(sink *s, ferry_view array) {
    sink_open(s);
    sink_write(s, array, (int64_t[FERRY_MAX_RANK]){0});
    sink_close(s);
}
