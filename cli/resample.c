/* ferry resample, with the shapes and centres of SciPy's zoom, rotate and affine_transform. */
#include <math.h>

#include "commands.h"
#include "fail.h"
#include "result.h"

typedef struct {
    ferry_view dst, src;
    ferry_shape shape; /* of the result */
    double matrix[FERRY_MAX_RANK * (FERRY_MAX_RANK + 1)];
    ferry_affine_options options;
} resampling;

static double *entry(resampling *m, int row, int column) {
    return &m->matrix[row * (m->shape.rank + 1) + column];
}

/* The first and last elements stay in place. */
static void zoom(resampling *m, const request *r) {
    const int rank = m->shape.rank;
    for (int a = 0; a < rank; a++) {
        const double n = (double)m->src.shape.dim[a];
        const double length = r->zoom.count ? nearbyint(n * for_axis("--zoom", &r->zoom, a, rank))
                                            : (double)m->shape.dim[a];
        if (!(length >= 1 && length <= (double)IO_MOST_BYTES))
            errx(EXIT_FAILED, "--zoom would give axis %d the length %g", a, length);
        m->shape.dim[a] = (int64_t)length;
        const double step = length > 1 ? (n - 1) / (length - 1) : 1;
        /* A step that was rounded up would put the last element beyond the bound. */
        *entry(m, a, a) = step * (length - 1) > n - 1 ? nextafter(step, 0) : step;
    }
}

/* The result grows to hold all of the input, unless --size gives its shape. */
static void rotate(resampling *m, const request *r) {
    const int rank = m->shape.rank;
    if (r->axes.rank != 2 && (r->axes.rank || rank != 2))
        errx(EXIT_USAGE,
             "--rotate needs --axes with the two axes of its plane, such as --axes 1,2");
    const int first = r->axes.rank ? axis_from("--axes", r->axes.dim[0], rank) : 0;
    const int second = r->axes.rank ? axis_from("--axes", r->axes.dim[1], rank) : 1;
    if (first == second) errx(EXIT_FAILED, "--axes has axis %d twice", first);
    const int plane[2] = {(int)io_min(first, second), (int)io_max(first, second)};
    int quarters = 0; /* so that multiples of 90 are exact */
    const double rest = remquo(r->rotate.value[0], 90, &quarters) * M_PI / 180;
    double cosine = cos(rest), sine = sin(rest);
    for (int i = 0; i < (quarters & 3); i++) {
        const double before = cosine;
        cosine = -sine;
        sine = before;
    }
    const double turn[2][2] = {{cosine, sine}, {-sine, cosine}};
    const double n[2] = {(double)m->src.shape.dim[plane[0]], (double)m->src.shape.dim[plane[1]]};
    for (int i = 0; i < 2; i++) {
        if (!r->size.rank)
            m->shape.dim[plane[i]] =
                (int64_t)(fabs(turn[i][0]) * n[0] + fabs(turn[i][1]) * n[1] + 0.5);
        for (int j = 0; j < 2; j++) *entry(m, plane[i], plane[j]) = turn[i][j];
    }
    for (int row = 0; row < rank; row++) {
        double centre = 0;
        for (int a = 0; a < rank; a++)
            centre += *entry(m, row, a) * (double)(m->shape.dim[a] - 1) / 2;
        *entry(m, row, rank) = (double)(m->src.shape.dim[row] - 1) / 2 - centre;
    }
}

/* Row by row: the square part alone, with a column of offsets, or with a last row of 0 ... 0 1 too.
 */
static void take_matrix(resampling *m, const reals *given) {
    const int rank = m->shape.rank, columns = given->count == rank * rank ? rank : rank + 1;
    bool is_affine = given->count == rank * columns || given->count == (rank + 1) * (rank + 1);
    for (int i = rank * columns; i < given->count; i++)
        is_affine &= given->value[i] == (i == given->count - 1);
    if (!is_affine)
        errx(EXIT_FAILED,
             "--matrix has %d numbers, but an affine map of %d axes has %d rows of %d, each ending "
             "in its offset",
             given->count, rank, rank, rank + 1);
    for (int i = 0; i < rank * columns; i++) *entry(m, i / columns, i % columns) = given->value[i];
}

/* A step along one of the result's axes goes this far through the input. */
static void follow_spacing(ferry_array_info *info, resampling *m) {
    const ferry_array_info before = *info;
    for (int a = 0; a < m->shape.rank; a++) {
        double length = 0;
        for (int row = 0; row < m->shape.rank; row++)
            if (*entry(m, row, a) != 0)
                length = hypot(length,
                               before.spacing[row] ? *entry(m, row, a) * before.spacing[row] : NAN);
        info->spacing[a] = isfinite(length) ? length : 0;
    }
}

static ferry_status resample(void *user) {
    const resampling *m = user;
    return ferry_affine(m->dst, m->src, m->matrix, &m->options, NULL);
}

void resample_command(const request *r) {
    const int ways = !!r->zoom.count + !!r->rotate.count + !!r->matrix.count;
    if (ways > 1 || (!ways && !r->size.rank) || (r->zoom.count && r->size.rank))
        errx(EXIT_USAGE,
             "resample takes one of --zoom, --rotate and --matrix, or --size in place of --zoom");
    if (r->axes.rank && !r->rotate.count) errx(EXIT_USAGE, "--axes needs --rotate");
    input in = input_open(r);
    resampling m = {
        .src = in.view,
        .shape = r->size.rank ? r->size : in.view.shape,
        .options = {r->filter, r->mode, r->fill, .is_bounded = r->mode == FERRY_CONSTANT}};
    if (m.shape.rank != in.view.shape.rank)
        errx(EXIT_FAILED, "--size has %d lengths, but %s has %d axes", m.shape.rank, in.name,
             in.view.shape.rank);
    for (int a = 0; a < m.shape.rank; a++) *entry(&m, a, a) = 1;
    if (r->matrix.count)
        take_matrix(&m, &r->matrix);
    else
        (r->rotate.count ? rotate : zoom)(&m, r);
    follow_spacing(&in.info, &m);
    result out = result_create(r, &in, result_type(r, &in, in.view.dtype), m.shape);
    m.dst = out.view;
    result_work(r, &(block_work){resample, &m, input_bytes(&in),
                                 result_usual_limit(FERRY_AUTO, USUAL_MEBIBYTES)});
    result_commit(&out);
}
