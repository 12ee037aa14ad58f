/* Creating, filling and freeing textures. */
#include "filters/spline.h"
#include "runtime/allocations.h"
#include "runtime/arguments.h"
#include "system/shortage.h"
#include "verbs/verbs.h"

enum { MOST_AXES = 3 };

/* The view with exactly three axes, which ascend from the texture's fastest. */
static ferry_view in_texel_order(const ferry_texture *texture, const ferry_view *view) {
    ferry_view ordered = *view;
    int rank = view->shape.rank;
    ordered.shape.rank = MOST_AXES;
    for (int a = 0; a < MOST_AXES; a++) {
        int own = texture->private_texels.is_row_major ? rank - 1 - a : a;
        ordered.shape.dim[a] = a < rank ? view->shape.dim[own] : 1;
        ordered.stride[a] = a < rank ? view->stride[own] : 0;
    }
    return ordered;
}

static fy_needs texel_needs(const ferry_texture *texture) {
    static const fy_order ascending = {{0, 1, 2}};
    return (fy_needs){texture->dtype, &ascending, fy_size(texture->dtype)};
}

/* Only a copy engine can write a CUDA array, so each slab is first made dense in scratch. A
 * quarter of the back end's slab is ample to hide the launches. */
static ferry_status fill_in_slabs(fy_workspace *space, const ferry_texture *texture,
                                  const ferry_view *src) {
    const int64_t *n = src->shape.dim, row_bytes = n[0] * fy_size(texture->dtype);
    int64_t most_rows = fy_max(fy_slab_bytes(space) / 4 / row_bytes, 1);
    int64_t rows = fy_min(n[1], most_rows), planes = fy_min(n[2], most_rows / rows);
    char *scratch = NULL;
    FY_TRY(fy_take_scratch(space, planes * rows * row_bytes, &scratch));
    for (int64_t z = 0; z < n[2]; z += planes)
        for (int64_t y = 0; y < n[1]; y += rows) {
            const fy_texel_box box = {y, z, fy_min(rows, n[1] - y), fy_min(planes, n[2] - z)};
            ferry_view part = *src;
            fy_narrow(&part, 1, y, box.rows, 1);
            fy_narrow(&part, 2, z, box.planes, 1);
            ferry_view slab = fy_stand_in_at(space, scratch, part.shape, texel_needs(texture));
            FY_TRY(fy_copy(space->queue, &slab, &part));
            FY_TRY(fy_gpu.fill_array(space->queue, &texture->private_texels, &box, scratch));
        }
    return FERRY_OK;
}

static ferry_status fill_array(fy_workspace *space, const ferry_texture *texture,
                               const ferry_view *src) {
    /* The copy engine reads pinned memory as it does the GPU's own. */
    ferry_view reached = *src;
    if (src->place == FERRY_PINNED) reached.place = space->queue.place;
    if (!fy_is_usable(space, &reached, texel_needs(texture)))
        return fill_in_slabs(space, texture, src);
    const fy_texel_box whole = {0, 0, src->shape.dim[1], src->shape.dim[2]};
    return fy_gpu.fill_array(space->queue, &texture->private_texels, &whole, src->data);
}

/* The texels of a texture in plain memory. */
static ferry_view view_of_texels(const ferry_texture *texture) {
    const int64_t *n = texture->private_texels.length;
    return fy_dense_view(texture->private_texels.data, texture->dtype,
                         FERRY_SHAPE(n[0], n[1], n[2]), texel_needs(texture).order, texture->place);
}

static int64_t margin_of(const ferry_texture *texture) {
    const ferry_texels_ *texels = &texture->private_texels;
    if (texels->filter != FERRY_CUBIC || fy_count(&texture->shape) == 0) return 0;
    return fy_cubic_texels_margin(texels);
}

/* A cubic texture holds its spline's coefficients. */
static ferry_status fill_spline(fy_workspace *space, const ferry_texture *texture,
                                const ferry_view *src) {
    const ferry_texels_ *texels = &texture->private_texels;
    fy_filter_block block = {{view_of_texels(texture), *src}, .value = texels->value};
    const fy_needs needs = {src->dtype, texel_needs(texture).order, 1};
    if (!fy_is_within_reach(src, texture->place)) {
        FY_TRY(fy_stand_in(space, src->shape, needs, &block.view[FY_SRC]));
        FY_TRY(fy_copy(space->queue, &block.view[FY_SRC], src));
    }
    for (int a = 0; a < texture->shape.rank; a++) block.first[FY_DST][a] = -margin_of(texture);
    fy_window_filter spline = {.keeps_value = false};
    double line[FY_MOST_SPLINE_TAPS];
    fy_define_spline_window(&spline.window, line, MOST_AXES, (1U << texture->shape.rank) - 1,
                            texels->mode, fy_spline_radius(texture->dtype));
    fy_use_window(&spline);
    return fy_apply_filter(&spline.filter, space->queue, &block);
}

static ferry_status fill(fy_queue queue, const ferry_texture *texture, const ferry_view *given) {
    const ferry_view src = in_texel_order(texture, given), dst = view_of_texels(texture);
    const bool is_cubic = texture->private_texels.filter == FERRY_CUBIC;
    if (!texture->private_texels.object && !is_cubic) return fy_copy(queue, &dst, &src);
    fy_workspace space;
    FY_TRY(fy_open_workspace(&space, queue, texture->place, &given, 1));
    return fy_close_workspace(&space, (is_cubic ? fill_spline : fill_array)(&space, texture, &src));
}

static ferry_status update(const ferry_texture *texture, const ferry_view *src,
                           ferry_stream stream) {
    if (fy_count(&src->shape) == 0) return FERRY_OK;
    fy_queue queue;
    FY_TRY(
        fy_begin_verb_in_primary(&queue, (ferry_place[]){texture->place, src->place}, 2, stream));
    return fy_end_verb(queue, fill(queue, texture, src));
}

ferry_status ferry_texture_update(ferry_texture texture, ferry_view src, ferry_stream stream) {
    fy_name_call(__func__);
    FY_TRY(fy_check_texture(&texture, "texture"));
    FY_TRY(fy_check_readable(&src, "src"));
    bool is_same = src.shape.rank == texture.shape.rank;
    for (int a = 0; is_same && a < src.shape.rank; a++)
        is_same = src.shape.dim[a] == texture.shape.dim[a];
    if (!is_same)
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "the texture has shape %s but src has %s",
                       fy_shape_text(&texture.shape).text, fy_shape_text(&src.shape).text);
    if (fy_is_complex(src.dtype) && !fy_is_complex(texture.dtype))
        return FY_FAIL(FERRY_TYPE_MISMATCH, "src is %s, but the texture is real",
                       ferry_dtype_name(src.dtype));
    return update(&texture, &src, stream);
}

static ferry_status check_source(const ferry_view *src, const ferry_texture_options *options) {
    FY_TRY(fy_check_readable(src, "src"));
    FY_TRY(fy_check_reserved(options->reserved));
    FY_TRY(fy_check_mode(options->mode));
    FY_TRY(fy_check_place(options->place, "options.place"));
    if (options->filter < FERRY_LINEAR || options->filter > FERRY_CUBIC)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "options.filter %d is not a filter", options->filter);
    if (src->shape.rank < 1 || src->shape.rank > MOST_AXES)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "src %s has rank %d; a texture has rank 1 to 3",
                       fy_shape_text(&src->shape).text, src->shape.rank);
    if (fy_count(&src->shape) == 0 && options->mode != FERRY_CONSTANT)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "src %s is empty, which only FERRY_CONSTANT can extend",
                       fy_shape_text(&src->shape).text);
    return fy_check_shape(&src->shape, fy_floating_type(src->dtype), "src");
}

/* A texture keeps its source's order, since its users' threads are likely to follow that too. */
static bool is_row_major(const ferry_view *src) {
    fy_order order = fy_memory_order(src);
    bool has_two_axes = src->shape.rank > 1 && src->shape.dim[order.axis[1]] > 1;
    return has_two_axes ? order.axis[0] > order.axis[1] : order.axis[0] > 0;
}

static void release(const fy_allocation *held) {
    if (fy_was_reset(held->gpu, held->resets)) return;
    const ferry_texels_ texels = {.data = held->memory, .object = held->texture_object};
    if (texels.object)
        fy_gpu.destroy_array(held->place, &texels);
    else
        fy_backend_of(held->place)->release(held->place, texels.data);
}

static ferry_status allocate(ferry_texture *texture) {
    ferry_texels_ *texels = &texture->private_texels;
    const ferry_view plain = view_of_texels(texture);
    const int64_t bytes = fy_count(&plain.shape) * fy_size(plain.dtype);
    if (bytes == 0) return FERRY_OK;
    if (fy_is_gpu(texture->place) && !fy_is_double(texture->dtype) &&
        texels->filter != FERRY_CUBIC) {
        const ferry_status status =
            FY_RECLAIMING(fy_gpu.create_array(texture->place, texture->shape.rank, texels));
        /* A CUDA array pads short axes, so linear memory may still fit. */
        if (status != FERRY_NO_MEMORY) FY_TRY(status);
    }
    if (!texels->object) {
        char *memory = NULL;
        FY_TRY(
            FY_RECLAIMING(fy_backend_of(texture->place)->allocate(texture->place, bytes, &memory)));
        texels->data = memory;
    }
    texels->needs_one_fetch = (int16_t)(texels->object && texels->filter != FERRY_LINEAR_EXACT &&
                                        texels->mode <= FERRY_EDGE);
    return fy_register_allocation(
        (fy_allocation){release, texels->data, texels->object, .place = texture->place,
                        .gpu = fy_is_gpu(texture->place) ? texture->place : 0,
                        .resets = fy_is_gpu(texture->place) ? fy_gpu.resets(texture->place) : 0},
        &texture->private_ticket);
}

static ferry_status create(ferry_texture *texture, const ferry_view *src,
                           const ferry_texture_options *options) {
    FY_TRY(check_source(src, options));
    ferry_place place = options->place;
    if (place == FERRY_AUTO && fy_is_gpu(src->place)) place = src->place;
    FY_TRY(fy_resolve_place(&place));
    ferry_dtype dtype = fy_floating_type(src->dtype);
    bool is_single = dtype == FERRY_F32 || dtype == FERRY_C64;
    *texture = (ferry_texture){
        .shape = src->shape,
        .dtype = dtype,
        .place = fy_processor_of(place),
        .private_texels = {.value = is_single ? (float)options->value : options->value,
                           .dtype = dtype,
                           .filter = options->filter,
                           .mode = options->mode,
                           .is_row_major = is_row_major(src)}};
    ferry_view ordered = in_texel_order(texture, src);
    for (int a = 0; a < MOST_AXES; a++)
        texture->private_texels.length[a] =
            ordered.shape.dim[a] + (a < src->shape.rank ? 2 * margin_of(texture) : 0);
    FY_TRY(allocate(texture));
    return update(texture, src, NULL);
}

static void free_texture(ferry_texture *texture) {
    if (texture->status == FERRY_OK) fy_release_allocation(texture->private_ticket);
    *texture = (ferry_texture){0};
}

ferry_status ferry_texture_create(ferry_texture *texture, ferry_view src,
                                  const ferry_texture_options *options) {
    static const ferry_texture_options defaults;
    fy_name_call(__func__);
    if (!texture) return FY_FAIL(FERRY_BAD_ARGUMENT, "texture is null");
    *texture = (ferry_texture){0};
    ferry_status status = create(texture, &src, options ? options : &defaults);
    if (status == FERRY_OK) return FERRY_OK;
    ferry_view failed = fy_failed_view(status);
    free_texture(texture);
    *texture = (ferry_texture){.status = status, .private_ticket = failed.private_ticket};
    return fy_replay_failure(&failed, "src");
}

void ferry_texture_free(ferry_texture *texture) {
    fy_name_call(__func__);
    if (texture) free_texture(texture);
}
