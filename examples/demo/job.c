/* Two verbs on each block, so that the volume is read once and written once. */
#include "job.h"

#include <math.h>

/* From dst's indices to src's: a turn of the last two axes about their centre. */
static void set_rotation(double *matrix, ferry_shape shape) {
    const int rank = shape.rank, y = rank - 2, x = rank - 1, width = rank + 1;
    const double c = cos(DEGREES * M_PI / 180), s = sin(DEGREES * M_PI / 180);
    const double middle_y = (double)(shape.dim[y] - 1) / 2,
                 middle_x = (double)(shape.dim[x] - 1) / 2;
    for (int a = 0; a < y; a++) matrix[a * width + a] = 1;
    double *row_y = matrix + y * width, *row_x = matrix + x * width;
    row_y[y] = row_x[x] = c;
    row_y[x] = s;
    row_x[y] = -s;
    row_y[rank] = middle_y - c * middle_y - s * middle_x;
    row_x[rank] = middle_x + s * middle_y - c * middle_x;
}

static ferry_status stage(const ferry_block *block, ferry_stream stream, void *unused) {
    const ferry_view src = block->src[0], dst = block->dst;
    const int rank = src.shape.rank, z = rank - 3;
    double sigma[FERRY_MAX_RANK] = {0}, matrix[FERRY_MAX_RANK * (FERRY_MAX_RANK + 1)] = {0};
    for (int a = z < 0 ? 0 : z; a < rank; a++) sigma[a] = SIGMA;
    set_rotation(matrix, dst.shape);

    ferry_view smooth = ferry_alloc(FERRY_F32, src.shape, FERRY_ROW_MAJOR, src.place);
    const int64_t halo = z < 0 ? 0 : (src.shape.dim[z] - dst.shape.dim[z]) / 2;
    const ferry_view inside = halo ? ferry_slice(smooth, z, halo, -halo, 1) : smooth;
    ferry_status status =
        ferry_gaussian(smooth, src, sigma, &(ferry_gaussian_options){.mode = FERRY_EDGE}, stream);
    if (status == FERRY_OK) status = ferry_affine(dst, inside, matrix, NULL, stream);
    ferry_free_async(&smooth, stream);
    return status;
}

ferry_status smooth_and_rotate(ferry_view dst, ferry_view src) {
    const int rank = src.shape.rank;
    ferry_blocks_options options = {.mode = FERRY_EDGE, .work_bytes = 3 * sizeof(float)};
    options.is_whole[rank - 1] = options.is_whole[rank - 2] = 1;
    if (rank > 2) options.halo[rank - 3] = RADIUS;
    return ferry_blocks(dst, &src, 1, stage, NULL, &options);
}
