/* ferry_sample. A view that the sampler cannot use as it is passes through scratch, in chunks. */
#include "blocks/job.h"
#include "plan/grid.h"
#include "runtime/arguments.h"
#include "runtime/stores.h"
#include "verbs/verbs.h"

/* A chunk's points, as a share of the back end's slab: at 16 bytes for a value and 24 for its
 * coordinates, its scratch stays under a third of one. */
enum { SLAB_BYTES_PER_POINT = 128 };

typedef struct {
    const ferry_texture *texture;
    fy_workspace space;
    bool is_double;
    ferry_dtype type[2]; /* that the sampler writes and reads */
    char *scratch[2];
} job;

static fy_move points_of(const ferry_view *dst, const ferry_view *coordinates) {
    ferry_view first = *coordinates;
    fy_drop_axis(&first, 0);
    return fy_move_between(dst, &first);
}

static ferry_status sample_directly(const job *j, const ferry_view *dst, ferry_view coordinates) {
    int rank = j->texture->shape.rank;
    if (j->texture->private_texels.is_row_major) fy_narrow(&coordinates, 0, rank - 1, rank, -1);
    fy_sampling sampling = {.texels = j->texture->private_texels,
                            .rank = rank,
                            .is_double = j->is_double,
                            .points = points_of(dst, &coordinates),
                            .count = fy_count(&dst->shape),
                            .coordinate_stride = coordinates.stride[0]};
    sampling.texels.is_row_major = false;
    return j->space.backend->sample(j->space.queue, &sampling);
}

/* One side of a chunk, as a row-major view. The source's first axis is the coordinates'. */
static ferry_view side_of(const job *j, const fy_move *chunk, int side, int64_t coordinate_stride) {
    ferry_view view = {
        .data = chunk->data[side], .dtype = chunk->type[side], .place = chunk->place[side]};
    if (side == FY_SRC) {
        view.shape = (ferry_shape){1, {j->texture->shape.rank}};
        view.stride[0] = coordinate_stride;
    }
    for (int a = chunk->rank - 1; a >= 0; a--) {
        view.shape.dim[view.shape.rank] = chunk->axis[a].n;
        view.stride[view.shape.rank++] = chunk->axis[a].stride[side];
    }
    return view;
}

static ferry_view stand_in(const job *j, int side, const ferry_view *view) {
    if (!j->scratch[side]) return *view;
    return fy_stand_in_at(&j->space, j->scratch[side], view->shape,
                          (fy_needs){.dtype = j->type[side]});
}

static ferry_status sample_chunks(const job *j, const fy_grid *grid, int64_t coordinate_stride) {
    for (int64_t i = 0; i < grid->boxes; i++) {
        fy_move chunk = fy_box(grid, i);
        ferry_view dst = side_of(j, &chunk, FY_DST, 0), values = stand_in(j, FY_DST, &dst);
        ferry_view given = side_of(j, &chunk, FY_SRC, coordinate_stride);
        ferry_view coordinates = stand_in(j, FY_SRC, &given);
        if (j->scratch[FY_SRC]) FY_TRY(fy_copy(j->space.queue, &coordinates, &given));
        FY_TRY(sample_directly(j, &values, coordinates));
        if (j->scratch[FY_DST]) FY_TRY(fy_copy(j->space.queue, &dst, &values));
    }
    return FERRY_OK;
}

static bool is_usable(const job *j, int side, const ferry_view *view) {
    return fy_is_usable(&j->space, view, (fy_needs){.dtype = j->type[side]});
}

static ferry_status sample(job *j, const ferry_view *dst, const ferry_view *coordinates) {
    fy_move points = points_of(dst, coordinates);
    bool overlaps = fy_ranges_meet(fy_view_range(dst), fy_view_range(coordinates));
    /* Coordinates in another order than dst's are quicker to transpose than to read in place. */
    bool is_scattered = points.rank > 1 && fy_side_order(&points, FY_SRC).axis[0] != 0 &&
                        points.axis[0].stride[FY_SRC] != 0;
    const bool is_staged[2] = {[FY_DST] = !is_usable(j, FY_DST, dst),
                               [FY_SRC] =
                                   !is_usable(j, FY_SRC, coordinates) || overlaps || is_scattered};
    if (!is_staged[FY_DST] && !is_staged[FY_SRC]) return sample_directly(j, dst, *coordinates);

    int64_t count = fy_count(&dst->shape);
    if (!overlaps) count = fy_clamp(fy_slab_bytes(&j->space) / SLAB_BYTES_PER_POINT, 1, count);
    for (int side = 0; side < 2; side++) {
        int64_t values = side == FY_SRC ? count * j->texture->shape.rank : count;
        if (is_staged[side])
            FY_TRY(fy_take_scratch(&j->space, values * fy_size(j->type[side]), &j->scratch[side]));
    }
    fy_grid grid = fy_cut_in_order(&points, count);
    return sample_chunks(j, &grid, coordinates->stride[0]);
}

static ferry_status check(const ferry_view *dst, const ferry_texture *texture,
                          const ferry_view *coordinates) {
    if (dst->status == FERRY_OK && texture->status == FERRY_OK && coordinates->status != FERRY_OK)
        return fy_replay_failure(coordinates, "coordinates");
    FY_TRY(fy_check_destination(dst));
    FY_TRY(fy_check_texture(texture, "texture"));
    FY_TRY(fy_check_readable(coordinates, "coordinates"));
    const ferry_shape *given = &coordinates->shape;
    bool fits = given->rank == dst->shape.rank + 1 && given->dim[0] == texture->shape.rank;
    for (int a = 0; fits && a < dst->shape.rank; a++) fits = given->dim[a + 1] == dst->shape.dim[a];
    if (!fits)
        return FY_FAIL(FERRY_SHAPE_MISMATCH,
                       "coordinates has shape %s; it must be the texture's rank, %d, followed by "
                       "dst's shape, %s",
                       fy_shape_text(given).text, texture->shape.rank,
                       fy_shape_text(&dst->shape).text);
    if (fy_is_complex(coordinates->dtype))
        return FY_FAIL(FERRY_TYPE_MISMATCH, "coordinates is %s; it must be real",
                       ferry_dtype_name(coordinates->dtype));
    if (fy_is_complex(texture->dtype) && !fy_is_complex(dst->dtype))
        return FY_FAIL(FERRY_TYPE_MISMATCH,
                       "the texture is complex and dst is %s, which would lose the imaginary part",
                       ferry_dtype_name(dst->dtype));
    return FERRY_OK;
}

static ferry_status run(fy_queue queue, const ferry_view *dst, const ferry_texture *texture,
                        const ferry_view *coordinates) {
    job j = {.texture = texture,
             .type = {fy_floating_type(dst->dtype), fy_floating_type(coordinates->dtype)}};
    j.is_double = fy_is_double(texture->dtype) || fy_is_double(j.type[FY_DST]) ||
                  fy_is_double(j.type[FY_SRC]);
    /* A narrow integer is rounded once, from the precision of the work. */
    if (j.is_double && j.type[FY_DST] != dst->dtype) j.type[FY_DST] = FERRY_F64;
    FY_TRY(fy_open_workspace(&j.space, queue, texture->place,
                             (const ferry_view *[]){dst, coordinates}, 2));
    return fy_close_workspace(&j.space, sample(&j, dst, coordinates));
}

static ferry_status sample_block(fy_queue queue, const ferry_view *views, const fy_region *block,
                                 void *texture) {
    ferry_view dst = views[0];
    fy_drop_axis(&dst, 0);
    return run(queue, &dst, texture, &views[1]);
}

/* dst gets a first axis too, to line up with the coordinates. */
static ferry_status sample_in_blocks(fy_queue queue, const ferry_view *dst, ferry_texture *texture,
                                     const ferry_view *coordinates) {
    ferry_view lined_up = *dst;
    lined_up.shape = coordinates->shape;
    lined_up.shape.dim[0] = 1;
    for (int a = 0; a < dst->shape.rank; a++) lined_up.stride[a + 1] = dst->stride[a];
    fy_block_call *call = NULL;
    FY_TRY(fy_begin_blocks(&call, queue, &(fy_processors){1, {texture->place}}, fy_is_shared(dst)));
    fy_block_job *blocks = fy_new_job(call, &lined_up);
    blocks->view[blocks->arrays++] = *coordinates;
    blocks->is_whole[0] = true;
    blocks->work_bytes = FY_MAX_ELEMENT; /* for values and coordinates of another type */
    blocks->stage = sample_block;
    blocks->context = texture;
    return fy_end_blocks(call, fy_run_job(call, 1));
}

ferry_status ferry_sample(ferry_view dst, ferry_texture texture, ferry_view coordinates,
                          ferry_stream stream) {
    fy_name_call(__func__);
    FY_TRY(check(&dst, &texture, &coordinates));
    if (fy_count(&dst.shape) == 0) return FERRY_OK;
    fy_queue queue;
    FY_TRY(fy_begin_verb_in_primary(
        &queue, (ferry_place[]){texture.place, dst.place, coordinates.place}, 3, stream));
    if (fy_is_stored(&dst) || fy_is_stored(&coordinates))
        return fy_end_verb(queue, sample_in_blocks(queue, &dst, &texture, &coordinates));
    return fy_end_verb(queue, run(queue, &dst, &texture, &coordinates));
}
